"""The errors that routerchain raises. Each message names the cause and what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager


class RouterChainError(Exception):
    """Base of the errors below."""


class InputError(RouterChainError, ValueError):
    """A question, file or argument can't be used as given."""


class LimitError(InputError):
    """Input is past one of the bounds in `routerchain.limits`."""


class SetupError(RouterChainError, RuntimeError):
    """Something is missing from the machine: an extra, a model, a key, a writable folder."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'In a clone of routerchain, run: pip install ".[{extra}]"'
        ) from error


def excerpt(text: str, length: int = 120) -> str:
    """Quote text for a message, cut short and with control characters escaped."""
    return repr(text if len(text) <= length else text[:length] + "…")
