"""Routing on the tool or function that a model called."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypedDict

from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCall
from langchain_core.runnables import Runnable, RunnableLambda, RunnableParallel
from langchain_core.runnables.base import coerce_to_runnable
from langchain_core.tools import BaseTool
from pydantic import BaseModel, ValidationError

from routerchain.core.errors import InputError, excerpt
from routerchain.core.names import check_names, match_name
from routerchain.models.finish import early_stop

logger = logging.getLogger(__name__)

Target: TypeAlias = Runnable[Any, Any] | Callable[[Any], Any]


class OpenAIFunction(TypedDict):
    """A function as it is described to a model: a plain dict, for `OpenAIFunctionsRouter`.

    Args:
        name: What the model calls it.
        description: When the model should call it.
        parameters: The JSON Schema of its arguments.

    Example:
        ```python
        from routerchain import OpenAIFunction

        accept = OpenAIFunction(name="accept", description="Accept it", parameters={})
        assert accept["name"] == "accept"
        ```
    """

    name: str
    description: str
    parameters: dict[str, Any]


class _Call(NamedTuple):
    name: str
    arguments: Any


class _UnknownName(InputError):
    """The model called something that it wasn't offered."""


class ToolCallRouter(RunnableLambda[BaseMessage | ToolCall, Any]):
    """A Runnable that hands the arguments of a model's tool call to the destination that it names.

    Its input is the model's message, or one of that message's `tool_calls`.

    Args:
        destinations: Tools, or Runnables and functions by name, which get the arguments as one
            dict.
        default: Gets the whole message when it holds no usable call.
        parallel: Whether to make every call, at the same time. The result is then a list.

    Example:
        ```python
        from langchain_core.messages import AIMessage
        from routerchain import ToolCallRouter

        router = ToolCallRouter({"weather": lambda args: f"Rain in {args['city']}."})
        call = {"name": "weather", "args": {"city": "Oslo"}, "id": "1"}
        assert router.invoke(AIMessage("", tool_calls=[call])) == "Rain in Oslo."
        ```
    """

    def __init__(
        self,
        destinations: Mapping[str, Target] | Sequence[BaseTool],
        default: Target | None = None,
        *,
        parallel: bool = False,
    ) -> None:
        # A RunnableLambda runs the Runnable that its function returns, in the way it was called.
        super().__init__(self._dispatch, name=type(self).__name__)
        self.destinations = _by_name(destinations)
        self.default = None if default is None else coerce_to_runnable(default)
        self.parallel = parallel

    @cached_property
    def deps(self) -> list[Runnable[Any, Any]]:
        return [*self.destinations.values(), *([self.default] if self.default else [])]

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self.destinations)})"

    def _dispatch(self, message: BaseMessage | ToolCall) -> Any:
        try:
            # All are checked before any is made: a tool may do what can't be undone.
            branches = [self._branch(call) for call in self._calls_to_make(message)]
        except (OutputParserException, _UnknownName) as error:
            if self.default is None:
                raise
            logger.info("Using the default: %s", error)
            branches = [self.default]
        if not self.parallel:
            return branches[0]
        numbered = RunnableParallel({str(n): branch for n, branch in enumerate(branches)})
        return numbered | (lambda results: [results[str(n)] for n in range(len(branches))])

    def _calls_to_make(self, message: BaseMessage | ToolCall) -> list[_Call]:
        calls = _calls_in(message)
        if self.parallel:
            return calls
        if any(call != calls[0] for call in calls):
            raise OutputParserException(
                f"The model made {len(calls)} calls at once. Pass parallel=True to make them all, "
                "or bind the tools with parallel_tool_calls=False."
            )
        return calls[:1]

    def _branch(self, call: _Call) -> Runnable[Any, Any]:
        name = match_name(call.name, self.destinations)
        if name is None:
            raise _UnknownName(
                f"No runnable associated with key {excerpt(call.name)}. "
                f"The destinations are: {excerpt(', '.join(self.destinations), 400)}."
            )
        _check_arguments(self.destinations[name], call)
        return RunnableLambda(lambda _: call.arguments, name="arguments") | self.destinations[name]


class OpenAIFunctionsRouter(ToolCallRouter):
    """`ToolCallRouter` under LangChain's old name and signature.

    Args:
        runnables: Runnables and functions by name, which get a call's arguments as one dict.
        functions: The `OpenAIFunction` of each, if you want their names checked.

    Example:
        ```python
        from langchain_core.messages import AIMessage
        from routerchain import OpenAIFunctionsRouter

        router = OpenAIFunctionsRouter({"accept": lambda args: args["draft"]})
        call = {"name": "accept", "arguments": '{"draft": "Dear all"}'}
        message = AIMessage("", additional_kwargs={"function_call": call})
        assert router.invoke(message) == "Dear all"
        ```
    """

    def __init__(
        self, runnables: Mapping[str, Target], functions: list[OpenAIFunction] | None = None
    ) -> None:
        if functions is not None:
            if len(functions) != len(runnables):
                raise InputError(f"There are {len(functions)} functions for {list(runnables)}.")
            if missing := [each["name"] for each in functions if each["name"] not in runnables]:
                raise InputError(f"These functions have no runnable: {missing}.")
        super().__init__(runnables)
        self.functions = functions


def _by_name(
    destinations: Mapping[str, Target] | Sequence[BaseTool],
) -> dict[str, Runnable[Any, Any]]:
    if isinstance(destinations, Mapping):
        pairs = list(destinations.items())
    elif all(isinstance(tool, BaseTool) for tool in destinations):
        pairs = [(tool.name, tool) for tool in destinations]
    else:
        raise InputError("Give a list of tools, made with @tool, or a dict of functions by name.")
    check_names([name for name, _ in pairs])
    return {name: coerce_to_runnable(target) for name, target in pairs}


def _calls_in(message: BaseMessage | ToolCall) -> list[_Call]:
    if isinstance(message, dict) and message.keys() >= {"name", "args"}:
        return [_read(message)]
    if not isinstance(message, BaseMessage):
        raise OutputParserException(f"Expected a model's message, not {type(message).__name__}.")
    if stop := early_stop(message.response_metadata):
        cause = "ran out of tokens" if stop == "length" else f"was stopped ({stop})"
        raise OutputParserException(f"The model {cause} before it finished its call.")
    written: Sequence[Any] = ()
    if function_call := message.additional_kwargs.get("function_call"):
        written = [{"name": function_call.get("name"), "args": function_call.get("arguments")}]
    elif isinstance(message, AIMessageChunk):
        # Its `tool_calls` are parsed as if complete, even where the stream broke off.
        written = message.tool_call_chunks
    elif isinstance(message, AIMessage):
        written = [*message.tool_calls, *message.invalid_tool_calls]
    if not written:
        raise OutputParserException(f"The model called no function: {excerpt(message.text)}")
    return [_read(call) for call in written]


def _read(call: Mapping[str, Any]) -> _Call:
    name, arguments = call["name"] or "", call["args"]
    if isinstance(arguments, dict):
        return _Call(name, arguments)
    try:
        return _Call(name, json.loads(arguments or "{}", strict=False))
    except (ValueError, TypeError, RecursionError) as error:
        message = f"The call's arguments are not JSON: {excerpt(str(arguments))}"
        raise OutputParserException(message) from error


def _check_arguments(target: Runnable[Any, Any], call: _Call) -> None:
    if not isinstance(target, BaseTool) or target.handle_validation_error:
        return
    if isinstance(schema := target.args_schema, type) and issubclass(schema, BaseModel):
        try:
            schema.model_validate(call.arguments)
        except ValidationError as error:
            message = f"The arguments don't fit {call.name}: {excerpt(str(call.arguments))}"
            raise OutputParserException(message) from error
