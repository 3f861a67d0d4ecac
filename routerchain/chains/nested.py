"""Calling one chain from another, whether it is ours or langchain-classic's."""

import operator
from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables import RunnableConfig

from routerchain.chains.base import Chain, Values
from routerchain.core.steps import Call, Steps, call, threaded
from routerchain.models.run import Run, within

_OLD_CALLS = {"__call__": "acall", "run": "arun", "predict": "apredict"}


def is_ours(chain: object) -> bool:
    """`isinstance` can't tell: it counts a classic chain as a `Chain`."""
    return issubclass(type(chain), Chain)


def overrides(chain: object, *methods: str) -> bool:
    """Whether the program's own class has one of these old calls, or its async form."""
    return any(_has_own(chain, name) or _has_own(chain, _OLD_CALLS[name]) for name in methods)


def old_call(
    chain: Any, method: str, config: RunnableConfig, /, *args: Any, **kwargs: Any
) -> Steps[Any]:
    """Call a chain as LangChain did, so that a subclass's override applies."""
    callbacks = config.get("callbacks")
    if isinstance(callbacks, BaseCallbackManager):
        callbacks.add_tags(config.get("tags", []), inherit=False)
    step = threaded(partial(getattr(chain, method), *args, callbacks=callbacks, **kwargs))
    if _has_own(chain, twin := _OLD_CALLS[method]) or _has_own(chain, "acall"):
        awaitable = partial(getattr(chain, twin), *args, callbacks=callbacks, **kwargs)
        step = Call(step.blocking, awaitable)
    return (yield from within(config, step))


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
    config = _child(run, tag)
    if overrides(chain, "__call__"):
        options = {} if with_inputs else {"return_only_outputs": True}
        return dict((yield from old_call(chain, "__call__", config, inputs, **options)))
    if is_ours(chain) and run.streaming and streamed:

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
    if overrides(chain, "run"):
        args, kwargs = ((), inputs) if isinstance(inputs, dict) else ((inputs,), {})
        return (yield from old_call(chain, "run", _child(run, tag), *args, **kwargs))
    key = chain._run_output_key
    streamed = {key: streamed_as} if streamed_as else None
    return (yield from outputs_of(chain, inputs, run, streamed, tag))[key]


def prediction_of(chain: Any, inputs: Values, run: Run, streamed_as: str | None) -> Steps[Any]:
    """What an LLMChain's `predict` would give."""
    if overrides(chain, "predict"):
        return (yield from old_call(chain, "predict", run.child(), **inputs))
    streamed = {chain.output_key: streamed_as} if streamed_as else None
    return (yield from outputs_of(chain, inputs, run, streamed))[chain.output_key]


def _child(run: Run, tag: str | None) -> RunnableConfig:
    config = run.child()
    if tag and isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        callbacks.add_tags([tag], inherit=False)
    return config


def _has_own(chain: object, method: str) -> bool:
    home = next((cls for cls in type(chain).__mro__ if method in vars(cls)), Chain)
    return not home.__module__.startswith(("routerchain.", "langchain_classic."))
