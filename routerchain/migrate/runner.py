"""Running an old program as it is."""

import builtins
import runpy
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import SourceFileLoader
from multiprocessing import spawn
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from routerchain.core.errors import InputError
from routerchain.migrate import hooks
from routerchain.migrate.notebooks import is_notebook


@cache
def enable_legacy() -> None:
    """Make old LangChain imports and calls work from here on, in this process.

    Call it above the old imports. It is what `routerchain run` does before it starts a program.

    Example:
        ```python
        import routerchain

        routerchain.enable_legacy()

        from langchain.chains.router import MultiPromptChain

        assert MultiPromptChain is routerchain.MultiPromptChain
        ```
    """
    from routerchain.migrate import restored

    hooks.install()
    restored.install()
    preparation_data = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: {**preparation_data(name), "legacy": _InChild()}


class _InChild:
    """Unpickled by a spawned process before it imports the program again."""

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return enable_legacy, ()


def run_script(script: str, arguments: Sequence[str]) -> None:
    """Do what `python script arguments` does."""
    path = Path(script).absolute()
    if is_notebook(path):
        raise InputError(
            f"{script} is a notebook. Put this line in its first cell: "
            "import routerchain; routerchain.enable_legacy()"
        )
    if path.is_dir():
        path /= "__main__.py"
    source = path.read_bytes()
    # runpy would take __main__ and argv away when the script ends, while its threads still run.
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(
        __file__=str(path),
        __builtins__=builtins,
        __loader__=SourceFileLoader("__main__", str(path)),
    )
    _run(
        lambda: exec(compile(source, path, "exec"), vars(main)),
        [script, *arguments],
        path.resolve().parent,
    )


def run_module(module: str, arguments: Sequence[str]) -> None:
    """Do what `python -m module arguments` does."""
    _run(
        lambda: runpy.run_module(module, run_name="__main__", alter_sys=True),
        [module, *arguments],
        Path.cwd(),
    )


def _run(program: Callable[[], Any], argv: list[str], folder: Path) -> None:
    enable_legacy()
    sys.argv = argv
    if not sys.flags.safe_path:
        sys.path[0] = str(folder)
    try:
        program()
    except (Exception, KeyboardInterrupt) as error:
        cause: BaseException | None = error
        while cause:
            cause.__traceback__ = _without_our_frames(cause.__traceback__)
            cause = cause.__context__
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = []
    while traceback:
        if traceback.tb_frame.f_globals.get("__package__") not in (__package__, "importlib"):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        entry.tb_next, traceback = traceback, entry
    return traceback
