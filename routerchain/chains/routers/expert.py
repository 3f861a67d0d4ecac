"""An expert of a catalog as a chain, for a `MultiPromptChain`'s `destination_chains`."""

from typing import Any

from routerchain.answering.request import Request
from routerchain.chains.base import Chain, Values
from routerchain.core.history import History
from routerchain.core.steps import Steps
from routerchain.models.run import Run


class ExpertChain(Chain):
    answerer: Any
    """An `ExpertAnswerer`, whose lazily imported annotations pydantic 2.12 would try to read."""

    @property
    def input_keys(self) -> list[str]:
        return ["input", *sorted(self.answerer.expert.inputs)]

    @property
    def optional_keys(self) -> list[str]:
        return ["history", "context"]

    @property
    def output_keys(self) -> list[str]:
        return ["text"]

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        request = Request(inputs["input"], None, History.of(inputs.get("history")), inputs)
        return (yield from self.answerer.answer(request, run)).to_dict()
