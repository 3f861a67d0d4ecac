"""The words of a text, also in scripts that put no spaces between them."""

import operator
import unicodedata
from collections.abc import Iterable

import regex

_STEM = 5
# Chinese, Japanese and Thai put no space between words, and Korean none before a particle.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー\p{Line_Break=Complex_Context}]"
# A trailing + or # belongs to its word: c++ is not c.
_SPACED_WORD = regex.compile(rf"[\w--{_UNSPACED}]++(?:[+#]++(?!\w))?", regex.V1)
_WORD = regex.compile(rf"{_SPACED_WORD.pattern}|\S", regex.V1)
_UNSPACED_RUN = regex.compile(rf"{_UNSPACED}{{2,}}")
# NFKC takes quadratic time over a run of accents, so it is given short pieces. It is not given the
# signs that stand for whole words, each of which it would spell out in up to 18 characters.
_PIECE = regex.compile(r"[^\u3300-\u337f\ufdfa\ufdfb]{1,200}+\p{M}{0,30}+")


def words_of(text: str) -> list[str]:
    """The words and punctuation marks, in order, with no regard to case or width.

    Each character of Chinese, Japanese, Korean or Thai counts as a word.
    """
    return _WORD.findall(_fold(text))


def terms_of(text: str) -> list[str]:
    """What to search by: the words, but pairs of characters where one alone says too little."""
    text = _fold(text)
    terms = _SPACED_WORD.findall(text)
    if not text.isascii():
        for run in _UNSPACED_RUN.findall(text):
            terms += map(operator.add, run, run[1:])
    return terms


def stems_of(terms: Iterable[str]) -> frozenset[str]:
    """The terms' beginnings, which most forms of a word share."""
    return frozenset([term[:_STEM].removesuffix("s") for term in terms])


def is_unspaced(term: str) -> bool:
    return bool(regex.match(_UNSPACED, term))


def _fold(text: str) -> str:
    if not text.isascii():
        text = _PIECE.sub(lambda piece: unicodedata.normalize("NFKC", piece[0]), text)
    return text.casefold().replace("’", "'")
