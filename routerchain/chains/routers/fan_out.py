"""`FanOutChain`: several experts answer a question that spans them."""

from typing import Any

from pydantic import Field

from routerchain.answering.assistant import Assistant
from routerchain.answering.fan_out import FanOut
from routerchain.chains.routers.multi_prompt import MultiPromptChain


class FanOutChain(MultiPromptChain):
    """A `MultiPromptChain` that asks each expert whom a question spans, and merges their answers.

    The decision's `ranking` lists those experts, and the result has their `answers` by name.

    Args:
        max_experts: The most experts that are asked.
        merge_llm: Merges the answers, in place of the chain's model. With neither, they are joined.

    Example:
        ```python
        from routerchain import FanOutChain

        chain = FanOutChain.from_catalog("tutor", "openai:gpt-5.5", max_experts=2)
        result = chain.invoke("Why did the Roman Empire fall? And what is the derivative of x^3?")
        print(list(result["answers"]), result["text"])
        ```
    """

    max_experts: int = Field(default=3, ge=1)
    merge_llm: Any = None

    @property
    def assistant(self) -> Assistant:
        llm = self.summary_llm if self.merge_llm is None else self.merge_llm
        return FanOut(**vars(super().assistant), max_experts=self.max_experts, merge_llm=llm)
