"""Whether texts are mostly in a language other than English."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import regex

from routerchain.classifier import cache
from routerchain.classifier.spelling import dictionary

# How far another language leads English, in log odds. A piece of jargon looks a little like one
# language and the next like another, so a small lead counts only where the texts agree on it.
PLAIN_LEAD, SMALL_LEAD, AGREED_LEAD = 20.0, 3.0, 8.0
_LIKE_ENGLISH = {"la", "pcm", "zxx"}  # Latin, as in law and medicine; Nigerian Pidgin; no language
_TEXTS_READ = 200
_CHARACTERS_READ = 300
_WORD = regex.compile(r"[\p{L}\p{M}]+")
# Letters that Chinese or Russian is written in, and that English borrows only as symbols.
_OTHER_SCRIPT = regex.compile(r"[[\p{L}\p{M}]--[\p{Latin}\p{Common}\p{Inherited}]]{2,}", regex.V1)
# Common in English, and rare in every other language.
_ENGLISH_WORD = regex.compile(
    r"\b(?:the|and|you|your|what|how|why|when|where|which|who|this|that|with|from|about|have|does"
    r"|could|would|should|please|there|they|need)\b",
    regex.IGNORECASE,
)
_SHORT_WORD = regex.compile(r"(?<!\S)(?:to|of|in|is|for|mean|means)(?!\S)")
_NAME = regex.compile(r"\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)+")
_TELLING_LETTERS = 5


def is_foreign(texts: Sequence[str]) -> bool:
    """Whether at least half of the texts are plainly in other languages."""
    count = min(len(texts), _TEXTS_READ)
    sample = [texts[i * len(texts) // count][:_CHARACTERS_READ] for i in range(count)]
    sample = [text for text in sample if _WORD.search(text)]
    unmarked = [text for text in sample if not _is_marked_english(text)]
    latin = [text for text in unmarked if not _OTHER_SCRIPT.search(text)]
    half, foreign = max(len(sample), 1) / 2, len(unmarked) - len(latin)
    if foreign < half <= len(unmarked):
        foreign += _count_foreign(latin)
    return foreign >= half


def _is_marked_english(text: str) -> bool:
    """Beside another script, as in "meaning of 谢谢", even a short word can only be English."""
    return bool(
        _ENGLISH_WORD.search(text) or (_SHORT_WORD.search(text) and _OTHER_SCRIPT.search(text))
    )


def _is_english_around_a_name(text: str) -> bool:
    """The identifier would take "Giuseppe Verdi biography" for Italian."""
    rest, names = _NAME.subn(" ", text)
    words = _WORD.findall(rest.lower())
    is_telling = names and max(map(len, words), default=0) >= _TELLING_LETTERS
    return bool(is_telling) and all(word in dictionary() for word in words)


def _count_foreign(texts: list[str]) -> int:
    """The identifier takes half a second to load, so its answer is kept."""
    key = cache.digest(cache.code_digest(), texts)
    if stored := cache.load_arrays("languages", key):
        return int(stored["count"])
    import py3langid

    scores = [dict(py3langid.rank(text)) for text in texts]
    languages = sorted(scores[0].keys() - _LIKE_ENGLISH)
    leads = np.array([[each[language] - each["en"] for language in languages] for each in scores])
    likeliest = leads[:, leads.sum(axis=0).argmax()]
    agreed = (likeliest >= SMALL_LEAD) & (likeliest.mean() >= AGREED_LEAD)
    foreign = compress(texts, agreed | (leads.max(axis=1) >= PLAIN_LEAD))
    count = sum(not _is_english_around_a_name(text) for text in foreign)
    cache.save_arrays("languages", key, {"count": np.array(count)})
    return count
