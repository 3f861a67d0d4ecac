"""The tools that a program supplies, and how one call of a tool is made and recorded."""

import asyncio
import json
import logging
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any, get_type_hints

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException, tool
from langgraph.errors import GraphBubbleUp

from routerchain import limits
from routerchain.answering.request import Request
from routerchain.catalog import Catalog, CatalogError
from routerchain.catalog.consistency import unknown_tools
from routerchain.core.deadline import seconds_in
from routerchain.core.errors import InputError
from routerchain.core.loop import on_shared_loop
from routerchain.core.steps import Call, Steps, in_time, single
from routerchain.core.text import clip, well_formed
from routerchain.core.tracing import traced
from routerchain.core.workers import in_background
from routerchain.models.run import session_of

logger = logging.getLogger("routerchain.tools")

UNFINISHED = "The turn ended before this call did. It may have had its effect."
OVER_THE_LIMIT = "Not run: this turn has reached its limit of tool calls. Answer without more."


def tools_for(catalog: Catalog, supplied: Iterable[Any]) -> dict[str, Any]:
    """The tools that the catalog's experts name, each of which must be supplied once."""
    if isinstance(supplied, str | Mapping | BaseTool) or not isinstance(supplied, Iterable):
        raise InputError("tools must be a list of functions and LangChain tools.")
    wanted = {name for expert in catalog.with_default() for name in expert.tools}
    found: dict[str, Any] = {}
    for each in supplied:
        if found.setdefault(name := name_of(each), each) is not each and name in wanted:
            raise InputError(f"Two of the tools are named {name!r}. Rename one, or leave it out.")
    if problems := list(unknown_tools(catalog.with_default(), found)):
        raise CatalogError(problems)
    for name in sorted(wanted):
        if not (isinstance(found[name], BaseTool) or found[name].__doc__):
            raise InputError(f"Give the tool {name} a docstring: the model reads it.")
    return {name: found[name] for name in wanted}


def name_of(given: Any) -> str:
    if isinstance(given, BaseTool):
        return given.name
    if not (callable(given) and hasattr(given, "__name__")):
        kind = type(given).__name__
        raise InputError(f"A tool must be a function or a LangChain tool, not a {kind}.")
    return str(given.__name__)


def known_to_tools(request: Request, config: Any) -> dict[str, Any]:
    """What a tool reads in its config's `configurable`, and no model supplies or sees."""
    given = config.get("configurable", {})
    return {
        "session_id": request.session or session_of(config),
        "caller": request.owner.removesuffix("/") or request.caller or given.get("caller"),
        "user": request.user or given.get("user"),
        "variables": dict(request.variables),
    }


def tool_seconds(request_seconds: float | None = None) -> float:
    """$ROUTERCHAIN_TOOL_TIMEOUT, else 30; at most half of the time that a request has."""
    seconds = seconds_in("ROUTERCHAIN_TOOL_TIMEOUT", limits.TOOL_SECONDS)
    return min(seconds, request_seconds / 2) if request_seconds else seconds


def guarded(request: Any, handler: Callable[[Any], Any], seconds: float) -> Steps[Any]:
    """An agent's tool call, whose failure or silence becomes a result that the model can read.

    An exception's text may quote a password or a query, so only a `ToolException`'s is told.
    """
    call, name = request.tool_call, request.tool_call["name"]
    calling = single(Call(partial(handler, request), partial(handler, request)))
    known = name if request.tool else None  # any other name is the model's own text
    try:
        result = yield from traced("tool", in_time(calling, seconds), _outcome, tool=known)
    except GraphBubbleUp:  # an interrupt is the graph's to handle
        raise
    except ToolException as error:
        return failed(call, str(error))
    except (Exception, SystemExit) as error:
        frames = "".join(traceback.format_tb(error.__traceback__)[-3:])
        logger.error("The tool %s raised %s:\n%s", name, type(error).__name__, frames)
        return failed(call, f"The tool {name} failed ({type(error).__name__}).")
    if result is None:
        logger.error("The tool %s gave no result within %g s.", name, seconds)
        late = f"The tool {name} gave no result within {seconds:g} s. It may still have its effect."
        return failed(call, late)
    if isinstance(result, ToolMessage) and _is_text(result.content):
        text = clip(well_formed(result.text), limits.TOOL_RESULT_CHARACTERS)
        return result.model_copy(update={"content": text})
    return result


def failed(call: Mapping[str, Any], why: str) -> ToolMessage:
    why = clip(well_formed(why), limits.TOOL_RESULT_CHARACTERS)
    return ToolMessage(why, name=call["name"], tool_call_id=call["id"], status="error")


def tool_run(call: Mapping[str, Any], result: Any = None, used: Any = None) -> dict[str, Any]:
    """A call and its outcome as JSON types, as results, responses and stored turns have it."""
    text, error = None, UNFINISHED
    if isinstance(result, ToolMessage):
        text, error = clip(result.text, limits.TOOL_RESULT_CHARACTERS), ""
        if result.status == "error":
            text, error = None, text or "The tool failed."
    # An MCP server's error is for the model, and is often the text of an exception.
    is_mcp = "mcp" in (getattr(used, "metadata", None) or {})
    if is_mcp and result and error and not error.startswith(("MCP ", f"The tool {call['name']} ")):
        error = f"The tool {call['name']} reported an error."
    # No JSON parser need take the NaN that Python's did.
    arguments = json.loads(json.dumps(call["args"], default=str), parse_constant=str)
    names = {"id": call["id"], "name": call["name"]}
    return {**names, "args": arguments, "result": text, "error": error or None}


def _outcome(result: Any) -> dict[str, Any]:
    return {"status": "timeout" if result is None else getattr(result, "status", "success")}


def _is_text(content: Any) -> bool:
    parts = [] if isinstance(content, str) else content
    return all(isinstance(part, str) or part.get("type") == "text" for part in parts)


def callable_both_ways(given: Any) -> BaseTool:
    """An async tool gains a blocking form. A blocking one gains an async form whose thread, unlike
    those of asyncio's pool, can hang without holding up other work or the program's exit."""
    if not isinstance(given, BaseTool):
        given = tool(given)
    function, coroutine = getattr(given, "func", None), getattr(given, "coroutine", None)
    added: dict[str, Any] = {}
    if coroutine and not function:
        added["func"] = wraps(coroutine)(
            lambda *a, **k: on_shared_loop(coroutine(*a, **k)).result()
        )
    elif function and not coroutine:

        @wraps(function)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await asyncio.wrap_future(
                in_background(partial(_contained, function, args, kwargs))
            )

        added["coroutine"] = awaited
    both: BaseTool = given.model_copy(update=added)
    clashes = type(both) is StructuredTool and both.args.keys() & {"config", "run_manager"}
    if clashes and RunnableConfig not in get_type_hints(function or coroutine).values():
        return _WithAnyArguments(**dict(both))
    return both


class _WithAnyArguments(StructuredTool):
    """Its parent takes an argument named `config` or `run_manager` for its own, and drops it."""

    def _run(self, /, *args: Any, **kwargs: Any) -> Any:
        assert self.func
        return self.func(*args, **kwargs)

    async def _arun(self, /, *args: Any, **kwargs: Any) -> Any:
        assert self.coroutine
        return await self.coroutine(*args, **kwargs)


def _contained(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except (SystemExit, StopIteration) as error:  # one would stop an event loop, and one hang it
        raise RuntimeError(type(error).__name__) from error
