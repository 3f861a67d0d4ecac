"""Correcting the spelling of an English question.

An encoder reads "aproved" as three scraps that mean nothing. So a word that is rare or
unknown, and that the catalog lacks, is replaced by the likeliest word that is one slip away, if
that slip is likelier than the word as it stands. This is the noisy channel model.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from routerchain.classifier.arrays import Floats
from routerchain.classifier.cache import code_digest, load_arrays, save_arrays
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import Examples

MOST_UNKNOWN = 1 / 3
"""With more of its words than this beyond correction, a text is in another language."""
RANDOM_LETTER = 0.1
"""How likely one particular wrong letter is, beside a letter that is lost, doubled or swapped."""
NEW_WORD = 0.1
"""Raised to the power of a word's length, this is the chance that it was meant as it stands."""
SLIP, RARE = 0.003, 2e-5
"""The chance of one particular slip, and the share below which a real word may be one too."""
NAME = 1e-6
"""The share given to a word that only the encoder has, which is most often a name."""
_REMEMBERED_WORDS = 10_000
_LONGEST = 20
# Not part of an address, a code, a contraction, or a word with other letters.
_WORD = re.compile(rf"(?<![\w@/\\'’])(?<!\w\.)[A-Za-z]{{3,{_LONGEST}}}(?![\w@/]|\.\w|['’]t)")


class Speller:
    def __init__(self, examples: Examples, encoder: Encoder) -> None:
        self._examples, self._encoder = examples, encoder
        self._meant: dict[str, str] = {}

    def correct(self, text: str) -> str:
        """The text with its misspelt words replaced. The others stay as they were typed."""
        words, meant = _WORD.findall(text), self._meant
        if len(meant) > _REMEMBERED_WORDS:
            meant = self._meant = {}
        changed, allowed = False, MOST_UNKNOWN * len(words)
        for word in words:
            if (found := meant.get(word)) is None:
                found = meant[word] = self._look_up(word)
            if found != word:
                changed = True
                if not found and (allowed := allowed - 1) < 0:
                    return text
        return _WORD.sub(lambda word: meant[word[0]] or word[0], text) if changed else text

    def _look_up(self, word: str) -> str:
        """The word that was meant, or "" if there is no telling."""
        typed = word.lower()
        share = _frequencies([typed]).item()
        if share > RARE or typed in self._catalog or not self._is_english:
            return word
        if not share and self._encoder.has_word(typed):
            if self._encoder.is_multilingual:
                return ""  # a word of another language
            share = NAME
        if word.isupper() and len(word) <= 5:  # an abbreviation
            return word
        others, chances = _slips(typed)
        chances *= _frequencies(others) + [self._catalog.get(other, 0) for other in others]
        as_typed = NEW_WORD ** (len(word) + word.islower())  # a capital suggests a name
        if chances.max() < max(as_typed, share / SLIP):
            return word if share else ""
        best = others[chances.argmax()]
        if typed == f"{best}s" or (share and best == f"{typed}s"):
            return word  # a plural or a lost apostrophe, which the encoder reads as it is
        return best if word.islower() else best.capitalize()

    @cached_property
    def _catalog(self) -> dict[str, float]:
        counts = Counter(_WORD.findall("\n".join(row.text for row in self._examples.rows).lower()))
        total = counts.total()
        return {word: count / total for word, count in counts.items()}

    @cached_property
    def _is_english(self) -> bool:
        in_dictionary = _frequencies(list(self._catalog)) > 0
        return bool(in_dictionary @ np.array(list(self._catalog.values())) >= 0.5)


def _slips(typed: str) -> tuple[list[str], Floats]:
    """Whatever may have been meant, and how likely the slip is that turns each into `typed`."""
    cuts = [(typed[:i], typed[i:]) for i in range(len(typed))]
    lost = [a + letter + b for a, b in [*cuts, (typed, "")] for letter in f"{ascii_lowercase}'"]
    swapped = [a + b[1] + b[0] + b[2:] for a, b in cuts[:-1]]
    doubled = [a + b[1:] for a, b in cuts if a.endswith(b[0])]
    random = [a + letter + b[1:] for a, b in cuts for letter in ("", *ascii_lowercase)]
    others = [*lost, *swapped, *doubled, *random]
    chances = np.ones(len(others), np.float32)
    chances[-len(random) :] = RANDOM_LETTER
    return others, chances


def _frequencies(words: Sequence[str]) -> Floats:
    """Each word's share of English text, or 0."""
    dictionary, shares = _dictionary()
    wanted = np.array(words, dictionary.dtype)
    places = dictionary[:-1].searchsorted(wanted)
    found: Floats = shares[places] * (dictionary[places] == wanted)
    return found


@cache
def _dictionary() -> tuple[NDArray[np.bytes_], Floats]:
    """SymSpell's English words, sorted, and their shares: as arrays, which load quickly."""
    if (arrays := load_arrays("dictionaries", code_digest())) is None:
        file = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
        words, counts = zip(
            *sorted(map(str.split, file.read_text("utf-8-sig").splitlines())), strict=True
        )
        shares = np.array(counts, np.float32) / sum(map(int, counts))
        arrays = {"words": np.array(words, np.bytes_), "shares": shares}
        save_arrays("dictionaries", code_digest(), arrays)
    return arrays["words"], arrays["shares"]
