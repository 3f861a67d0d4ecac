"""Making people's text fit to send on."""

import re

_GAP = "\n[…]\n"
_SURROGATES = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which a str can hold and no tokenizer or HTTP client accepts."""
    try:
        text.encode()  # several times quicker than a search
    except UnicodeEncodeError:
        return _SURROGATES.sub("\ufffd", text)
    return text


def clip(text: str, length: int) -> str:
    """Drop the middle: what matters in a long message is usually at one end."""
    if len(text) <= length:
        return text
    half = max(length - len(_GAP), 2) // 2
    return text[:half] + _GAP + text[-half:]
