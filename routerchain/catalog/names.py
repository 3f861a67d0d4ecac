"""When two names, or two questions, count as the same."""

import re
import unicodedata

from routerchain.catalog.expert import DEFAULT

_NOT_IN_A_NAME = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def name_key(name: str) -> str:
    """Equal for names that a person, or a file system, takes to be the same."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def usable_name(text: str) -> str | None:
    """The name that some text gives an expert, if it can be one."""
    name = DEFAULT if name_key(text) == DEFAULT else unicodedata.normalize("NFC", text).strip()
    return name if name and not _NOT_IN_A_NAME.search(name) else None


def text_key(text: str) -> str:
    """Equal for questions that differ only in case, spacing or the mark at the end."""
    return (
        " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(" .!?。")
        or text.strip()
    )
