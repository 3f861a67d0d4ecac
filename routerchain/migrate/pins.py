"""Pins of old packages, which would undo the upgrade at the next install."""

import re
from collections.abc import Iterator

from routerchain.migrate.source import Note

_NAME = rb"(?<![\w-])(?:%s)(?:\[[\w,]*\])? *(?:= *[\"'])?"
_OLD_PIN = re.compile(
    _NAME % rb"langchain(?:[-_](?:core|openai|text.splitters))?|openai"
    + rb"(?:>=[\w.]+, *)?(?:(?:[=~<]?=|[<^~]|(?<=[\"'])) ?0\.[\w.*]+|< ?1(?:\.0)*(?![\d.]))|"
    + _NAME % rb"pydantic"
    + rb"(?:>=[\w.]+, *)?(?:(?:[=~<]?=|[<^~]|(?<=[\"'])) ?1\.[\w.*]+|< ?2(?:\.0)*(?![\d.]))"
)


def note_pins(text: bytes, cell: int | None = None) -> Iterator[Note]:
    for number, line in enumerate(text.splitlines(), 1):
        for pin in _OLD_PIN.findall(line.partition(b"#")[0]):
            named = re.sub(rb" *= *[\"']", b" ", pin).decode()
            message = f"Installing {named} would break routerchain. Remove that pin"
            yield Note(number, "manual", message, cell)
