"""An expert of a catalog as a chain, for a `MultiPromptChain`'s `destination_chains`."""

from typing import Annotated, Any

from pydantic import GetPydanticSchema

from routerchain.answering.expert import ExpertAnswerer
from routerchain.answering.request import Request
from routerchain.chains.base import Chain, Values
from routerchain.core.history import History
from routerchain.core.steps import Steps
from routerchain.models.run import Run


class ExpertChain(Chain):
    # pydantic 2.12 would try to read the class's annotations, which are imported lazily.
    answerer: Annotated[ExpertAnswerer, GetPydanticSchema(lambda _, handler: handler(Any))]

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
