"""One call of one chain: its callbacks, its config, and how it calls other runnables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManagerForChainRun,
    BaseCallbackHandler,
    BaseCallbackManager,
    CallbackManagerForChainRun,
    Callbacks,
)
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

from routerchain.core.errors import InputError
from routerchain.core.steps import Call, Relay, Steps, call, notify

RunManager = CallbackManagerForChainRun | AsyncCallbackManagerForChainRun


def session_of(config: RunnableConfig) -> str | None:
    """The conversation that a call belongs to: its `session_id`, or LangGraph's `thread_id`."""
    configurable = config.get("configurable", {})
    for key in ("session_id", "thread_id"):
        if (value := configurable.get(key)) == "":
            raise InputError(f"{key} is empty. Give each conversation a name, or leave it out.")
        if value is not None:
            return str(value)
    return None


@dataclass(frozen=True, slots=True)
class Run:
    config: RunnableConfig = field(default_factory=RunnableConfig)
    manager: RunManager | None = None
    streaming: bool = False
    """Whether the caller wants the answer token by token."""
    watcher: BaseCallbackHandler | None = None
    """Told of the calls made on this run's behalf, and of theirs."""
    tool_runs: list[dict[str, Any]] = field(default_factory=list)
    """The calls to experts' own tools so far, which are kept even if no answer follows."""

    def child(self, *tags: str, **configurable: Any) -> RunnableConfig:
        """The config for a call made on this run's behalf."""
        config = self.config.copy()
        if self.manager:
            # The child manager carries the tags and metadata that children inherit.
            config.update({"callbacks": self.manager.get_child(), "tags": []})
            config.pop("run_name", None)
            config.pop("run_id", None)
        config["tags"] = [*config.get("tags", ()), *tags]
        config["configurable"] = {**config.get("configurable", {}), **configurable}
        return with_callbacks(config, [self.watcher]) if self.watcher else config

    def report(self, text: str, **kwargs: Any) -> Steps[None]:
        """Tell the callbacks' `on_text`, which is what `verbose=True` prints."""
        if self.manager:
            yield notify(self.manager.on_text, text, **kwargs)

    def invoke(self, runnable: Any, input: Any, config: RunnableConfig | None = None) -> Steps[Any]:
        config = config or self.child()
        return (yield from within(config, call(runnable, "invoke", input, config)))

    def relay(
        self,
        runnable: Runnable[Any, Any],
        input: Any,
        show: Callable[[Any], dict[str, Any]],
        config: RunnableConfig | None = None,
        /,
        **kwargs: Any,
    ) -> Steps[list[Any]]:
        """Stream a runnable to the caller through `show`, and return all that it yielded."""
        config = config or self.child()
        items: list[Any] = yield Relay(
            partial(runnable.stream, input, config, **kwargs),
            partial(runnable.astream, input, config, **kwargs),
            show,
        )
        return items


def with_callbacks(config: RunnableConfig, more: Callbacks) -> RunnableConfig:
    """LangChain's `merge_configs` would also let an enclosing call's session replace this one."""
    handlers = more.handlers if isinstance(more, BaseCallbackManager) else more or []
    if not isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        return {**config, "callbacks": [*(callbacks or ()), *handlers]}
    callbacks = callbacks.copy()
    for handler in handlers:
        callbacks.add_handler(handler)
    return config | {"callbacks": callbacks}


def within(config: RunnableConfig, step: Call) -> Steps[Any]:
    """Make a call so that `configurable` reaches the chains that it calls in turn.

    Classic chains and users' `_call` methods hand down callbacks alone. Without this, a memory
    below them would not learn the session, and would mix conversations.
    """
    ambient = var_child_runnable_config.get() or {}
    configurable = config.get("configurable", {})
    token = var_child_runnable_config.set({**ambient, "configurable": configurable})
    try:
        return (yield step)
    finally:
        var_child_runnable_config.reset(token)
