"""`Chain`: a Runnable from a dict of inputs to a dict of outputs, with LangChain's old calls."""

import inspect
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

from langchain_core.callbacks import (
    AsyncCallbackManager,
    AsyncCallbackManagerForChainRun,
    CallbackManager,
    CallbackManagerForChainRun,
    Callbacks,
)
from langchain_core.globals import get_verbose
from langchain_core.outputs import RunInfo
from langchain_core.runnables import RunnableConfig, RunnableSerializable, ensure_config
from langchain_core.runnables.utils import AddableDict
from langchain_core.utils.pydantic import create_model_v2
from pydantic import BaseModel, ConfigDict, Field, model_validator

from routerchain.chains import saving
from routerchain.chains.async_history import off_the_loop
from routerchain.chains.legacy import Legacy
from routerchain.chains.session_memory import in_session, is_split, memory_for
from routerchain.core.errors import InputError
from routerchain.core.steps import (
    Call,
    Rest,
    Steps,
    adrive,
    adrive_stream,
    call,
    drive,
    drive_stream,
    notify,
    threaded,
    twin_of,
)
from routerchain.models.run import Run, session_of, within

logger = logging.getLogger(__name__)

Values: TypeAlias = dict[str, Any]
Managers: TypeAlias = type[CallbackManager] | type[AsyncCallbackManager]


class Chain(Legacy, RunnableSerializable[Any, Values], ABC):
    """A step from a dict of inputs to a dict of outputs, with memory and callbacks.

    It is the base of every chain here, and a LangChain Runnable. To write your own, name its
    `input_keys` and `output_keys` and define `_call`, and also `_acall` if it has an async form.

    Args:
        memory: Adds its variables to each call's inputs, and records each turn.
        callbacks: LangChain's handlers, for this chain's own events.
        verbose: Whether to print what the chain does.
        tags: Labels for callbacks and traces.
        metadata: Values for callbacks and traces.

    Example:
        ```python
        from routerchain import Chain

        class Shout(Chain):
            input_keys = ["input"]
            output_keys = ["text"]

            def _call(self, inputs):
                return {"text": inputs["input"].upper()}

        assert Shout().invoke("hello") == {"input": "hello", "text": "HELLO"}
        ```
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    memory: Any = None
    """A `BaseMemory`, ours or langchain-classic's."""
    callbacks: Callbacks = Field(default=None, exclude=True)
    verbose: bool = Field(default_factory=get_verbose)
    tags: list[str] | None = None
    metadata: Values | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_old_arguments(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        if (manager := values.pop("callback_manager", None)) is not None:
            if values.get("callbacks") is not None:
                raise InputError("Give callbacks or callback_manager, not both.")
            values["callbacks"] = manager
        if values.get("verbose") is None:
            values.pop("verbose", None)
        memory = values.get("memory")
        if memory is not None and not hasattr(memory, "load_memory_variables"):
            raise InputError(f"memory must be a BaseMemory, not {type(memory).__name__}.")
        return values

    @property
    @abstractmethod
    def input_keys(self) -> list[str]:
        """The names of the inputs that a call must have."""

    @property
    @abstractmethod
    def output_keys(self) -> list[str]:
        """The names of the outputs that a call gives."""

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        """The chain's logic, for every way of calling it. See `routerchain.core.steps`."""
        raise NotImplementedError(f"{type(self).__name__} must define _call or _steps.")

    # The Runnable interface. `batch` and `abatch` are inherited.

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Values:
        """Run the chain, and return its inputs together with its outputs.

        Args:
            input: A dict of inputs, or a bare value if the chain has only one.
            config: LangChain's config. Its `configurable` may name a `session_id`.
        """
        return drive(self._invocation(input, config, CallbackManager, **kwargs))

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Values:
        return await adrive(self._invocation(input, config, AsyncCallbackManager, **kwargs))

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[Values]:
        """Yield the answer token by token, then the rest. The chunks add up to `invoke`'s dict."""
        if self._reworks_result():
            return super().stream(input, config, **kwargs)
        steps = self._invocation(input, config, CallbackManager, streaming=True, **kwargs)
        return drive_stream(steps, AddableDict)

    def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Values]:
        if self._reworks_result():
            return super().astream(input, config, **kwargs)
        steps = self._invocation(input, config, AsyncCallbackManager, streaming=True, **kwargs)
        return adrive_stream(steps, AddableDict)

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return _schema("ChainInput", self.input_keys)

    def get_output_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return _schema("ChainOutput", self.output_keys)

    # LangChain's older calls.

    def __call__(
        self,
        inputs: Any,
        return_only_outputs: bool = False,
        callbacks: Callbacks = None,
        *,
        include_run_info: bool = False,
        **config: Any,
    ) -> Values:
        """`invoke`, with `tags`, `metadata` and `run_name` as keywords."""
        options = {"return_only_outputs": return_only_outputs, "include_run_info": include_run_info}
        return self.invoke(inputs, _config(callbacks, **config), **options)

    async def acall(
        self,
        inputs: Any,
        return_only_outputs: bool = False,
        callbacks: Callbacks = None,
        *,
        include_run_info: bool = False,
        **config: Any,
    ) -> Values:
        options = {"return_only_outputs": return_only_outputs, "include_run_info": include_run_info}
        return await self.ainvoke(inputs, _config(callbacks, **config), **options)

    def run(self, *args: Any, **kwargs: Any) -> Any:
        """Take one value or keyword inputs, and return the one output."""
        key, (inputs, config) = self._run_output_key, _run_arguments(*args, **kwargs)
        return self(inputs, **config)[key]

    async def arun(self, *args: Any, **kwargs: Any) -> Any:
        key, (inputs, config) = self._run_output_key, _run_arguments(*args, **kwargs)
        return (await self.acall(inputs, **config))[key]

    def apply(self, input_list: list[Values], callbacks: Callbacks = None) -> list[Values]:
        """Run the chain on each dict of inputs, in order."""
        return [self(inputs, callbacks=callbacks) for inputs in input_list]

    def save(self, file_path: str | Path) -> None:
        """Write the chain's settings as JSON or YAML, for langchain-classic's `load_chain`."""
        saving.save(self, Path(file_path))

    def model_dump(self, **kwargs: Any) -> Values:
        values = super().model_dump(**kwargs)
        with suppress(NotImplementedError):
            values["_type"] = self._chain_type
        return values

    @property
    def _chain_type(self) -> str:
        raise NotImplementedError(f"{type(self).__name__} does not support saving. Pickle it.")

    @property
    def _run_output_key(self) -> str:
        if len(self.output_keys) != 1:
            raise InputError(
                f"`run` not supported when there is not exactly one output key. "
                f"Got {self.output_keys}. Use `invoke`."
            )
        return self.output_keys[0]

    # The methods that subclasses written for LangChain override.

    def _call(
        self, inputs: Values, run_manager: CallbackManagerForChainRun | None = None
    ) -> Values:
        return drive(self._steps(inputs, Run(ensure_config(), run_manager)))

    async def _acall(
        self, inputs: Values, run_manager: AsyncCallbackManagerForChainRun | None = None
    ) -> Values:
        if self._overrides("_steps"):
            return await adrive(self._steps(inputs, Run(ensure_config(), run_manager)))
        manager = run_manager.get_sync() if run_manager else None
        outputs: Values = await threaded(_bind(self._call, inputs, manager)).awaitable()
        return outputs

    def prep_inputs(self, inputs: Any) -> Values:
        """Make a dict of a call's inputs, with the memory's variables."""
        return drive(self._recall(inputs))

    async def aprep_inputs(self, inputs: Any) -> Values:
        return await adrive(self._recall(inputs))

    def prep_outputs(
        self, inputs: Values, outputs: Values, return_only_outputs: bool = False
    ) -> Values:
        """Record the turn in the memory, and make the result."""
        return drive(self._record(inputs, outputs, return_only_outputs))

    async def aprep_outputs(
        self, inputs: Values, outputs: Values, return_only_outputs: bool = False
    ) -> Values:
        return await adrive(self._record(inputs, outputs, return_only_outputs))

    def _validate_inputs(self, inputs: Values) -> None:
        if missing := set(self.input_keys).difference(inputs):
            raise InputError(f"Missing some input keys: {missing}")

    def _validate_outputs(self, outputs: Values) -> None:
        if missing := set(self.output_keys).difference(outputs):
            raise InputError(f"Missing some output keys: {missing}")

    # One call, from start to end.

    def _invocation(
        self, input: Any, config: RunnableConfig | None, managers: Managers, **options: Any
    ) -> Steps[Values]:
        config = ensure_config(config)
        steps = self._start_to_end(input, config, managers, **options)
        return (yield from in_session(session_of(config), steps))

    def _start_to_end(
        self,
        input: Any,
        config: RunnableConfig,
        managers: Managers,
        *,
        streaming: bool = False,
        return_only_outputs: bool = False,
        include_run_info: bool = False,
        **unknown: Any,
    ) -> Steps[Values]:
        if unknown:
            self._reject(sorted(unknown))
        chain = self._in_session()
        inputs = yield call(chain, "prep_inputs", input)
        run = yield from chain._start(inputs, config, managers, streaming)
        assert run.manager
        try:
            chain._validate_inputs(inputs)
            outputs = yield from chain._outputs(inputs, run)
            result: Values = yield call(chain, "prep_outputs", inputs, outputs, return_only_outputs)
            if include_run_info:
                result = {**result, "__run": RunInfo(run_id=run.manager.run_id)}
            yield Rest(result)
        except BaseException as error:
            yield notify(run.manager.on_chain_error, error)
            raise
        yield notify(run.manager.on_chain_end, outputs)
        return result

    @property
    def _is_old_style(self) -> bool:
        """Whether LangChain could have built this, so that an old program may be calling."""
        return True

    def _reject(self, arguments: list[str]) -> None:
        """Old programs have unknown arguments, which LangChain ignored: they get a warning."""
        message = (
            f"{type(self).__name__} takes no argument {arguments[0]!r}. Inputs go in the first "
            'argument, and a session in the second: {"configurable": {"session_id": ...}}.'
        )
        if not self._is_old_style or {"session_id", "thread_id"}.intersection(arguments):
            raise InputError(message)
        logger.warning(message)

    def _start(
        self, inputs: Values, config: RunnableConfig, managers: Managers, streaming: bool = False
    ) -> Steps[Run]:
        callbacks = managers.configure(
            config.get("callbacks"),
            self.callbacks,
            self.verbose,
            config.get("tags"),
            self.tags,
            config.get("metadata"),
            self.metadata,
        )
        name = config.get("run_name") or self.get_name()
        # Handlers written before LangChain 0.3 read the class from this; newer ones ignore it.
        serialized = {"lc": 1, "type": "not_implemented", "id": self.lc_id(), "name": name}
        manager = yield notify(
            callbacks.on_chain_start, serialized, inputs, config.get("run_id"), name=name
        )
        return Run(config, manager, streaming)

    def _outputs(self, inputs: Values, run: Run) -> Steps[Values]:
        if not (self._overrides("_call") or self._overrides("_acall")):
            return (yield from self._steps(inputs, run))
        outputs: Values = yield from self._overridden("_call", inputs, run)
        return outputs

    def _overridden(self, method: str, argument: Any, run: Run) -> Steps[Any]:
        """Call a subclass's method, or its async twin, with the kind of manager that it expects."""
        blocking, twin, manager = getattr(self, method), twin_of(self, method), run.manager
        if twin:
            step = Call(_bind(blocking, argument, manager), _bind(twin, argument, manager))
        else:
            if isinstance(manager, AsyncCallbackManagerForChainRun):
                manager = manager.get_sync()
            step = threaded(_bind(blocking, argument, manager))
        return (yield from within(run.config, step))

    def _reworks_result(self) -> bool:
        """Whether a subclass may change an answer after the model has given it."""
        return any(map(self._overrides, ("invoke", "ainvoke", "prep_outputs", "aprep_outputs")))

    def _overrides(self, method: str, base: "type[Chain] | None" = None) -> bool:
        return getattr(type(self), method) is not getattr(base or Chain, method)

    # Memory.

    def _in_session(self) -> Self:
        """A memory that isn't a `BaseMemory` doesn't find its session's state by itself."""
        own = memory_for(self.memory)
        if own is self.memory or is_split(self.memory):
            return self
        return self.model_copy(update={"memory": own})

    def _recall(self, inputs: Any) -> Steps[Values]:
        if not isinstance(inputs, dict):
            keys = own_input_keys(self)
            if len(keys) != 1:
                raise InputError(
                    f"A single value was passed, but this chain takes {keys}. Pass a dict."
                )
            inputs = {keys[0]: inputs}
        if self.memory is None:
            return dict(inputs)
        return {**inputs, **(yield _ask_memory(self.memory, "load_memory_variables", inputs))}

    def _record(self, inputs: Values, outputs: Values, only_outputs: bool) -> Steps[Values]:
        self._validate_outputs(outputs)
        if self.memory is not None:
            yield _ask_memory(self.memory, "save_context", *self._to_remember(inputs, outputs))
        if only_outputs:
            return outputs
        # Chat pages draw a result's messages, even where the prompt got only the latest of them.
        whole: Values = getattr(self.memory, "_whole_conversation", dict)()
        return {**inputs, **outputs} | {k: v for k, v in whole.items() if k not in self.output_keys}

    def _to_remember(self, inputs: Values, outputs: Values) -> tuple[Values, Values]:
        return inputs, outputs


def memory_keys(chain: Any) -> list[str]:
    """The inputs that a chain, ours or classic, gets from its memory."""
    memory = getattr(chain, "memory", None)
    return [] if memory is None else list(memory.memory_variables)


def own_input_keys(chain: Any) -> list[str]:
    """The inputs that a chain, ours or classic, needs from its caller."""
    remembered = memory_keys(chain)
    return [key for key in chain.input_keys if key not in remembered]


def _ask_memory(memory: Any, method: str, *args: Any) -> Call:
    step = call(memory, method, *args)
    if twin_of(memory, method):
        return step
    return replace(step, awaitable=partial(off_the_loop, memory, step.blocking))


def _bind(method: Callable[..., Any], inputs: Any, manager: object) -> Callable[[], Any]:
    """The oldest `_call` methods take no `run_manager`."""
    if "run_manager" in inspect.signature(method).parameters:
        return partial(method, inputs, run_manager=manager)
    return partial(method, inputs)


def _config(
    callbacks: Callbacks, tags: Any = None, metadata: Any = None, run_name: Any = None
) -> RunnableConfig:
    return RunnableConfig(callbacks=callbacks, tags=tags, metadata=metadata, run_name=run_name)


def _run_arguments(*args: Any, **kwargs: Any) -> tuple[Any, Values]:
    config = {key: kwargs.pop(key, None) for key in ("callbacks", "tags", "metadata")}
    if len(args) + bool(kwargs) != 1:
        raise InputError("`run` takes either one positional argument or keyword arguments.")
    return args[0] if args else kwargs, config


def _schema(name: str, keys: list[str]) -> type[BaseModel]:
    return create_model_v2(name, field_definitions=dict.fromkeys(keys, (Any, None)))
