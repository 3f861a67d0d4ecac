"""The `routerchain` command. Each subcommand is a module here with a Typer `app`.

Those modules import the library inside their functions, so that `--help` stays quick.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import typer

from routerchain.cli.output import explain, fail

COMMANDS = {
    "route": "route",
    "ask": "ask",
    "chat": "chat",
    "init": "init",
    "check": "check",
    "eval": "evaluate",
    "diff": "diff",
    "suggest": "suggest",
    "review": "review",
    "import": "import_",
    "export": "export",
    "migrate": "migrate",
    "convert-index": "convert_index",
    "run": "run",
    "serve": "serve",
    "sessions": "sessions",
}
_OBJECTS_AT_START = 500_000
"""The first collection of garbage waits for this many objects. `ask` makes about 300,000."""


def main(args: Sequence[str] | None = None) -> None:
    if args is None and sys.argv[1:2] != ["run"]:
        _start_and_end_quickly()
    args = sys.argv[1:] if args is None else list(args)
    if args[:1] != ["run"]:  # an old program keeps the streams that Python gave it
        sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115 (it was closed)
        for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8")):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=encoding)
    try:
        _app_for(args)(args, prog_name="routerchain")
    except KeyboardInterrupt:  # before Typer is there to see to it
        sys.exit(130)
    except Exception as error:
        fail(explain(error))


def _start_and_end_quickly() -> None:
    """Spare the process from searching its imports for garbage: a third of the time of `ask`."""
    usual = gc.get_threshold()

    def end_of_start(phase: str, info: object) -> None:
        gc.set_threshold(*usual)
        gc.callbacks.remove(end_of_start)

    gc.set_threshold(_OBJECTS_AT_START)
    gc.callbacks.append(end_of_start)
    atexit.register(gc.freeze)  # or Python searches them several times more as it exits
    # numpy's threads otherwise spin for a tenth of a second when they start, and after each job.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")


def _app_for(args: list[str]) -> typer.Typer:
    app = typer.Typer(
        help="Send each question to the right expert in a prompt catalog.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    named = [COMMANDS[args[0]]] if args and args[0] in COMMANDS else COMMANDS.values()
    for module in named:
        app.add_typer(import_module(f"routerchain.cli.{module}").app)
    return app
