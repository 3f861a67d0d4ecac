"""`--tools` and `--mcp`, and loading the user's own modules."""

import importlib
import inspect
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from routerchain.core.errors import InputError, RouterChainError

ToolsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--tools", metavar="MODULE", help="A Python file or module of experts' tools; repeatable."
    ),
]
McpOption = Annotated[
    list[str] | None,
    typer.Option("--mcp", metavar="FILE", help="A JSON file of MCP servers; repeatable."),
]


def load_tools(modules: list[str] | None, mcp_files: list[str] | None) -> list[Any]:
    tools = [each for name in modules or () for each in _tools_in(load_module(name), name)]
    for file in mcp_files or ():
        from routerchain.answering.mcp import mcp_tools

        tools += mcp_tools(file)
    return tools


def load_chain(given: str) -> Any:
    """What `MODULE:NAME` stands for: a chain, or a function of no arguments that builds one."""
    name, _, attribute = given.rpartition(":")
    if not (name and attribute.isidentifier()):
        raise InputError(
            f"Name a chain as MODULE:NAME, such as app:chain. For a catalog: -c {given}"
        )
    module = load_module(name)
    if (chain := getattr(module, attribute, None)) is None:
        chains = [key for key, each in vars(module).items() if hasattr(type(each), "input_keys")]
        advice = (
            f"Its chains are: {', '.join(chains)}." if chains else "Build one at its top level."
        )
        raise InputError(f"{name} has no {attribute!r}. {advice}")
    if inspect.isfunction(chain) and all(
        each.default is not each.empty for each in inspect.signature(chain).parameters.values()
    ):
        chain = chain()
    if isinstance(chain, str):
        raise InputError(f"{given} is text, not a chain.")
    return chain


def load_module(name: str) -> ModuleType:
    """A file, or a module from the working folder. It can import its neighbours."""
    path, module = Path(name).expanduser().absolute(), name
    is_file = name.endswith(".py") or len(Path(name).parts) > 1
    if is_file:
        if not path.is_file() or path.suffix != ".py":
            raise InputError(f"There is no Python file at {name}.")
        module = path.stem
    if (folder := str(path.parent if is_file else Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        loaded = importlib.import_module(module)
    except RouterChainError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(f"There is no module {name!r} in {folder}.") from error
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith(folder)]
        place = f" at {own[-1].filename}:{own[-1].lineno}" if own else ""
        raise InputError(
            f"Importing {name} failed{place}. {type(error).__name__}: {error}"
        ) from error
    if is_file and Path(getattr(loaded, "__file__", None) or "").resolve() != path.resolve():
        raise InputError(f"Another module is already named {module!r}. Rename {name}.")
    return loaded


def _tools_in(module: ModuleType, given: str) -> list[Any]:
    """What `__all__` lists; or else LangChain tools, and the public functions that are defined
    here. A catalog can so never reach a function that the module has only imported."""
    from langchain_core.tools import BaseTool

    if hasattr(module, "__all__"):
        return [getattr(module, name) for name in module.__all__]
    tools = [
        value
        for name, value in vars(module).items()
        if not name.startswith("_")
        and (
            isinstance(value, BaseTool)
            or (inspect.isfunction(value) and value.__module__ == module.__name__)
        )
    ]
    if not tools:
        raise InputError(f"{given} has no tools. Define functions in it, or list them in __all__.")
    return tools
