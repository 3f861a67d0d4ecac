"""Printing for people and for programs."""

import json
import re
import sys
from typing import Any, NoReturn

from routerchain.core.errors import RouterChainError
from routerchain.models.failures import explain_failure

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape control characters, so that users' and models' text can't drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str = "", *, end: str = "\n", err: bool = False) -> None:
    print(printable(text), end=end, file=sys.stderr if err else sys.stdout, flush=True)


def say_json(value: Any) -> None:
    """Print one line of JSON."""
    line = json.dumps(value, ensure_ascii=False, default=str)
    print(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", line), flush=True)


def fail(message: str) -> NoReturn:
    say(f"Error: {message}", err=True)
    sys.exit(2)


def explain(error: Exception) -> str:
    """The message for a failure that the user can mend. Any other is a bug, and is raised."""
    if isinstance(error, UnicodeError):
        return f"Some of the text isn't UTF-8 ({error}). Convert it to UTF-8."
    if isinstance(error, RouterChainError):
        return str(error)
    if message := explain_failure(error):
        return message
    if isinstance(error, OSError):
        return str(error)
    raise error
