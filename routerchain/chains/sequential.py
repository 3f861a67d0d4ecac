"""Chains that run other chains in order, and `TransformChain`, which makes a function a chain."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Self

from langchain_core.utils.input import get_color_mapping
from pydantic import ConfigDict, Field, model_validator

from routerchain.chains.base import Chain, Values, memory_keys, own_input_keys
from routerchain.chains.nested import answer_of, outputs_of
from routerchain.core.errors import InputError
from routerchain.core.steps import Call, Steps, threaded
from routerchain.models.run import Run, within


class SequentialChain(Chain):
    """Runs chains in order, giving each the inputs and the outputs of all those before it.

    Args:
        chains: The chains to run.
        input_variables: The inputs that the caller gives.
        output_variables: The outputs to return. The default is the last chain's.
        return_all: Whether the default is every chain's outputs.

    Example:
        ```python
        from routerchain import LLMChain, SequentialChain, load_model

        llm = load_model("openai:gpt-5.5")
        name = LLMChain.from_string(llm, "Name a shop for {product}.")
        name.output_key = "shop"
        slogan = LLMChain.from_string(llm, "Write a slogan for {shop}, which sells {product}.")
        chain = SequentialChain(chains=[name, slogan], input_variables=["product"])
        print(chain.invoke({"product": "socks"})["text"])
        ```
    """

    model_config = ConfigDict(extra="forbid")

    chains: list[Chain] = Field(min_length=1)
    input_variables: list[str]
    output_variables: list[str] = Field(default_factory=list)
    """By default the last chain's outputs or, with `return_all`, everything but the inputs."""
    return_all: bool = False

    @model_validator(mode="after")
    def _check_variables(self) -> Self:
        if both := set(self.input_variables).intersection(memory_keys(self)):
            raise InputError(f"{both} is both an input key and a memory key. Rename one.")
        known = [*self.input_variables, *memory_keys(self)]
        for chain in self.chains:
            if missing := set(own_input_keys(chain)).difference(known):
                raise InputError(f"Missing required input keys: {missing}, only had {known}")
            if twice := set(chain.output_keys).intersection(known):
                raise InputError(f"Chain returned keys that already exist: {twice}")
            known += chain.output_keys
        if "output_variables" not in self.model_fields_set:
            made = known[len(self.input_variables) :]
            self.output_variables = made if self.return_all else self.chains[-1].output_keys
        if missing := set(self.output_variables).difference(known):
            raise InputError(f"Expected output variables that were not found: {missing}.")
        return self

    @property
    def input_keys(self) -> list[str]:
        return self.input_variables

    @property
    def output_keys(self) -> list[str]:
        return self.output_variables

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        known = dict(inputs)
        for chain in self.chains:
            streamed = {key: key for key in chain.output_keys if key in self.output_variables}
            known |= yield from outputs_of(chain, known, run, streamed)
        return {key: known[key] for key in self.output_variables}


class SimpleSequentialChain(Chain):
    """Runs chains in order, giving each one's only output to the next as its only input.

    Args:
        chains: The chains to run.
        strip_outputs: Whether to remove the space around each output.
        input_key: The name of the first input.
        output_key: The name of the last output in the result.

    Example:
        ```python
        from routerchain import LLMChain, SimpleSequentialChain, load_model

        llm = load_model("openai:gpt-5.5")
        name = LLMChain.from_string(llm, "Name a shop for {product}.")
        slogan = LLMChain.from_string(llm, "Write a slogan for {shop}.")
        print(SimpleSequentialChain(chains=[name, slogan]).run("socks"))
        ```
    """

    model_config = ConfigDict(extra="forbid")

    chains: list[Chain]
    strip_outputs: bool = False
    input_key: str = "input"
    output_key: str = "output"

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for number, chain in enumerate(self.chains, 1):
            for kind, keys in ("input", own_input_keys(chain)), ("output", chain.output_keys):
                if len(keys) != 1:
                    raise InputError(
                        f"Chains in a SimpleSequentialChain should all have one {kind}, but chain "
                        f"{number} has {keys}. Use a SequentialChain."
                    )
        return self

    @property
    def input_keys(self) -> list[str]:
        return [self.input_key]

    @property
    def output_keys(self) -> list[str]:
        return [self.output_key]

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        value = inputs[self.input_key]
        colors = get_color_mapping([f"step_{n + 1}" for n in range(len(self.chains))])
        for number, (chain, tag) in enumerate(zip(self.chains, colors, strict=True), 1):
            is_answer = number == len(self.chains) and not self.strip_outputs
            streamed_as = self.output_key if is_answer else None
            value = yield from answer_of(chain, value, run, streamed_as, tag)
            if self.strip_outputs:
                value = value.strip()
            yield from run.report(value, color=colors[tag], end="\n", verbose=self.verbose)
        return {self.output_key: value}


class TransformChain(Chain):
    """A chain made of a function from one dict to another.

    Args:
        input_variables: The keys that the function needs.
        output_variables: The keys that it returns.
        transform: The function.
        atransform: Its async form. Without one, async calls run `transform` in a thread.

    Example:
        ```python
        from routerchain import TransformChain

        count = TransformChain(
            input_variables=["text"],
            output_variables=["words"],
            transform=lambda inputs: {"words": len(inputs["text"].split())},
        )
        assert count.invoke({"text": "two words"})["words"] == 2
        ```
    """

    input_variables: list[str]
    output_variables: list[str]
    # Runnable has methods called `transform` and `atransform`.
    transform_cb: Callable[[Values], Values] = Field(alias="transform")
    atransform_cb: Callable[[Values], Awaitable[Any]] | None = Field(None, alias="atransform")

    @property
    def input_keys(self) -> list[str]:
        return self.input_variables

    @property
    def output_keys(self) -> list[str]:
        return self.output_variables

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        step = threaded(partial(self.transform_cb, inputs))
        if self.atransform_cb:
            step = Call(step.blocking, partial(self.atransform_cb, inputs))
        outputs: Values = yield from within(run.config, step)
        return outputs
