"""The words of a text, also in scripts that put no spaces between them."""

import re
import unicodedata

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]+)")
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")


def terms_of(text: str) -> list[str]:
    """Lower-case words, and every pair of characters in Chinese, Japanese, Korean and Thai."""
    found = _TERM.findall(unicodedata.normalize("NFKC", text).casefold())
    return [pair or word for pair, word in found]


def is_unspaced(term: str) -> bool:
    return bool(_UNSPACED_CHARACTER.match(term))
