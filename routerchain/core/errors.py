"""The errors that routerchain raises. Each message names the cause and what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager


class RouterChainError(Exception):
    """The base of routerchain's own errors. A provider's errors are raised as they are.

    Example:
        ```python
        from routerchain import Catalog, RouterChainError

        try:
            Catalog.load("./no-such-folder")
        except RouterChainError as error:
            print(error)  # the cause, and what to do about it
        ```
    """


class InputError(RouterChainError, ValueError):
    """A question, file or argument can't be used as given. It is also a `ValueError`.

    Example:
        ```python
        from routerchain import InputError, Request

        try:
            Request("Hello", settings={"temprature": 0})
        except InputError as error:
            print(error)  # names the settings that there are
        ```
    """


class LimitError(InputError):
    """Input is past one of the bounds in `routerchain.limits`. It is an `InputError`.

    Example:
        ```python
        from routerchain import LimitError, Request

        try:
            Request("word " * 1_000_000)
        except LimitError as error:
            print(error)  # names the limit
        ```
    """


class SetupError(RouterChainError, RuntimeError):
    """Something is missing from the machine: an extra, a model, a key, a writable folder.

    Example:
        ```python
        from routerchain import SetupError, load_model

        try:
            llm = load_model()
        except SetupError as error:
            print(error)  # says what to install or set
        ```
    """


class StorageError(SetupError):
    """A database of sessions or lessons can't be opened, read or written. It is a `SetupError`.

    Example:
        ```python
        from routerchain.sessions import Sessions, StorageError

        try:
            Sessions("chat.db").list()
        except StorageError as error:
            print(error)
        ```
    """


class OutputError(RouterChainError):
    """An expert's model wrote an answer that doesn't fit its `output` schema, twice.

    Args:
        expert: The expert's name.
        cause: How the second answer failed.

    Example:
        ```python
        from routerchain import OutputError

        print(OutputError("ticket", "$: 'summary' is a required property").cause)
        ```
    """

    def __init__(self, expert: str, cause: str) -> None:
        super().__init__(expert, cause)
        self.expert, self.cause = expert, cause

    def __str__(self) -> str:
        return f"The answer of {self.expert!r} doesn't fit its output schema: {self.cause}."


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
