"""Calling one chain from another, whether it is ours or langchain-classic's."""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

from langchain_core.callbacks import BaseCallbackManager

from routerchain.chains.base import Chain, Values
from routerchain.chains.session_memory import chain_for
from routerchain.core.steps import Steps, call
from routerchain.models.run import Run, session_of, within


def is_ours(chain: object) -> bool:
    """`isinstance` can't tell: it counts a classic chain as a `Chain`."""
    return issubclass(type(chain), Chain)


def outputs_of(
    chain: Any,
    inputs: Any,
    run: Run,
    streamed: Mapping[str, str] | None = None,
    tag: str | None = None,
    *,
    with_inputs: bool = False,
) -> Steps[Values]:
    """Call `chain` for `run`. `streamed` maps its outputs to the keys that they stream under."""
    config = run.child()
    if tag and isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        callbacks.add_tags([tag], inherit=False)
    if not is_ours(chain):
        chain = chain_for(chain, session_of(config))
    elif run.streaming and streamed:

        def show(chunk: Values) -> Values:
            return {shown: chunk[key] for key, shown in streamed.items() if key in chunk}

        chunks = yield from run.relay(
            chain, inputs, show, config, return_only_outputs=not with_inputs
        )
        return dict(reduce(operator.add, chunks))
    step = call(chain, "invoke", inputs, config, return_only_outputs=not with_inputs)
    outputs: Values = yield from within(config, step)
    return outputs


def answer_of(
    chain: Any, inputs: Any, run: Run, streamed_as: str | None = None, tag: str | None = None
) -> Steps[Any]:
    """The one output that `chain.run` would give."""
    key = chain._run_output_key
    streamed = {key: streamed_as} if streamed_as else None
    return (yield from outputs_of(chain, inputs, run, streamed, tag))[key]
