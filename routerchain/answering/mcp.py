"""The tools of MCP servers, each on one session that all calls share."""

import asyncio
import atexit
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import wait
from contextlib import AsyncExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from langchain_core._api import suppress_langchain_beta_warning
from langchain_core.tools import BaseTool, ToolException
from pydantic import ValidationError

from routerchain import limits
from routerchain.answering.tools import tool_seconds
from routerchain.catalog.formats.nodes import parse_json
from routerchain.catalog.problems import CatalogError
from routerchain.core.errors import InputError, SetupError, excerpt, needs_extra
from routerchain.core.files import read_text
from routerchain.core.loop import on_shared_loop

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_END_SECONDS = 10
_SHAPE = '{"mcpServers": {"NAME": {"command": "...", "args": [...]}}}, or with a "url"'


def mcp_tools(config: str | PathLike[str] | Mapping[str, Any]) -> list[BaseTool]:
    """Connect to MCP servers, and return their tools, for sync and async callers alike.

    A server is started once, started again if it dies, and ended with this process. A tool keeps
    its own name, unless two servers have it: each is then `SERVER_TOOL`.

    Args:
        config: A JSON file with the usual `mcpServers`, or the same as a dict. `${NAME}` in it is
            read from the environment.

    Example:
        ```python
        from routerchain import MultiPromptChain, mcp_tools

        tools = mcp_tools({"mcpServers": {}})  # or mcp_tools("mcp.json")
        chain = MultiPromptChain.from_catalog("support", "openai:gpt-5.5", tools=tools)
        ```
    """
    servers = [_Server(name, entry) for name, entry in _entries(config).items()]
    starting = [on_shared_loop(server.tools()) for server in servers]
    wait(starting)
    try:
        found = [
            (s, t) for s, f in zip(servers, starting, strict=True) for t in f.result().values()
        ]
    except ToolException as error:
        end_servers(servers)
        raise SetupError(f"{error} Check its entry, or remove it.") from error
    uses = Counter(each.name for _, each in found)
    return [server.shared(each, prefixed=uses[each.name] > 1) for server, each in found]


_servers: set["_Server"] = set()


@atexit.register
def end_servers(servers: Iterable["_Server"] = _servers) -> None:
    ours = [server for server in servers if server._process == os.getpid()]
    _servers.difference_update(ours)
    wait([on_shared_loop(server._close()) for server in ours], _END_SECONDS)


class _Server:
    """Its coroutines run on the shared loop alone."""

    _tools: dict[str, Any] | None

    def __init__(self, name: str, entry: Any) -> None:
        with needs_extra("mcp"):
            from fastmcp.mcp_config import RemoteMCPServer, StdioMCPServer

        if not isinstance(entry, Mapping) or ("command" in entry) == ("url" in entry):
            raise InputError(f'Give the MCP server {excerpt(name)} a "command" or a "url".')
        try:
            self._entry = (RemoteMCPServer if "url" in entry else StdioMCPServer)(**entry)
        except ValidationError as error:  # its own message would quote the values
            place, cause = error.errors()[0]["loc"][0], error.errors()[0]["msg"]
            raise InputError(
                f"The MCP server {excerpt(name)} has a wrong {place!r}. {cause}."
            ) from None
        self.name = name
        self._forget()
        _servers.add(self)

    def shared(self, tool: BaseTool, *, prefixed: bool) -> BaseTool:
        """The tool, for any thread or loop to call."""

        def blocking(**arguments: Any) -> Any:
            return on_shared_loop(self._call(tool.name, arguments)).result()

        async def awaited(**arguments: Any) -> Any:
            return await asyncio.wrap_future(on_shared_loop(self._call(tool.name, arguments)))

        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{self.name}_{tool.name}" if prefixed else tool.name)
        changes = {"name": name, "func": blocking, "coroutine": awaited, "handle_tool_error": True}
        return tool.model_copy(update=changes | {"metadata": {"mcp": {}, **(tool.metadata or {})}})

    async def tools(self) -> dict[str, Any]:
        if self._process != os.getpid():  # the session is the parent's
            self._forget()
        async with self._lock:
            if self._tools is None:
                try:
                    self._tools = await asyncio.wait_for(self._open(), limits.MCP_START_SECONDS)
                except Exception as error:  # its text may quote an address or a header
                    await self._close()
                    cause = type(error.__cause__ or error).__name__
                    message = f"MCP server {excerpt(self.name)} can't be reached ({cause})."
                    raise ToolException(message) from error
            return self._tools

    def _forget(self) -> None:
        self._process, self._lock, self._held = os.getpid(), asyncio.Lock(), AsyncExitStack()
        self._tools = None

    async def _open(self) -> dict[str, Any]:
        from fastmcp import Client

        with suppress_langchain_beta_warning():
            from langchain.mcp import as_langchain_tool

        seconds = tool_seconds(), limits.MCP_START_SECONDS
        client = Client(self._entry.to_transport(), timeout=max(seconds), init_timeout=seconds[1])
        self._held.push_async_callback(client.close)
        await self._held.enter_async_context(client)
        return {
            each.name: await as_langchain_tool(each, client) for each in await client.list_tools()
        }

    async def _close(self) -> None:
        held, self._held, self._tools = self._held, AsyncExitStack(), None
        with suppress(Exception):  # it may be dead already
            await held.aclose()

    async def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        """A call that failed is never made again: the server may have carried it out."""
        tools = await self.tools()
        if name not in tools:
            raise ToolException(f"MCP server {excerpt(self.name)} no longer has the tool {name}.")
        try:
            return await tools[name].coroutine(**arguments)
        except Exception as error:
            if _ends_the_session(error) and self._tools is tools:
                await self._close()
            raise


def _ends_the_session(error: Exception) -> bool:
    from mcp.types import INVALID_PARAMS, REQUEST_TIMEOUT

    if isinstance(error, ToolException) and error.__cause__ is None:  # the tool's own failure
        return False
    return getattr(error.__cause__, "code", None) not in (INVALID_PARAMS, REQUEST_TIMEOUT)


def _entries(config: str | PathLike[str] | Mapping[str, Any]) -> dict[str, Any]:
    place, data = "The MCP configuration", config
    if not isinstance(config, Mapping):
        place, path = str(config), Path(config).expanduser()
        if not path.is_file():
            raise InputError(f"There is no MCP file at {place}.")
        try:
            parse_json(text := read_text(path))  # names a fault's line, and finds a repeated key
        except CatalogError as error:
            fault = error.problems[0]
            raise InputError(f"{place}:{fault.line}: {fault.message} {fault.fix}") from None
        data = json.loads(text)
    servers = data.get("mcpServers", data.get("servers")) if isinstance(data, Mapping) else None
    if not isinstance(servers, Mapping):
        raise InputError(f"{place} lists no servers. Write {_SHAPE}.")
    return {
        name: _expanded(entry)
        for name, entry in servers.items()
        if not (isinstance(entry, Mapping) and entry.get("disabled") is True)
    }


def _expanded(value: Any) -> Any:
    def variable(match: re.Match[str]) -> str:
        if (text := os.environ.get(match[1], match[2])) is None:
            raise InputError(f"An MCP server needs the environment variable {match[1]}. Set it.")
        return text

    if isinstance(value, Mapping):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value
