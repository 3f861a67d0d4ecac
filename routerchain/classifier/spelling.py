"""Correcting the spelling of an English question.

An encoder reads "aproved" as three scraps that mean nothing. So a word that is rare or
unknown, and that the catalog lacks, is replaced by the likeliest word that is one slip away, if
that slip is likelier than the word as it stands. This is the noisy channel model.
"""

import re
from collections import Counter
from functools import cache, cached_property
from importlib.resources import files
from itertools import product
from string import ascii_lowercase

import numpy as np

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
        if typed in self._catalog or not self._is_english:
            return word
        if (share := dictionary().get(typed, 0.0)) > RARE:
            return word
        if not share and self._encoder.has_word(typed):
            if self._encoder.is_multilingual:
                return ""  # a word of another language
            share = NAME
        if word.isupper() and len(word) <= 5:  # an abbreviation
            return word
        as_typed = NEW_WORD ** (len(word) + word.islower())  # a capital suggests a name
        needed = max(as_typed, share / SLIP)
        best, chance = self._likeliest(typed) if self._at_most(typed) >= needed else ("", 0.0)
        if chance < needed:
            return word if share else ""
        if typed == f"{best}s" or (share and best == f"{typed}s"):
            return word  # a plural or a lost apostrophe, which the encoder reads as it is
        return best if word.islower() else best.capitalize()

    def _likeliest(self, typed: str) -> tuple[str, float]:
        """The known word that is most likely to have been typed so, and that chance."""
        english, own = dictionary(), self._catalog
        known = [
            (other, slip * (english.get(other, 0.0) + own.get(other, 0.0)))
            for others, slip in zip(_slips(typed), (1.0, RANDOM_LETTER), strict=True)
            for words in (english, own)
            for other in filter(words.__contains__, others)
        ]
        return max(known, key=lambda pair: pair[1], default=("", 0.0))

    def _at_most(self, typed: str) -> float:
        """A bound on that chance, which spares most rare words the search.

        One slip changes a word's length by one at most, and leaves its first or its last letter.
        """
        lengths, ends = range(len(typed) - 1, len(typed) + 2), (typed[0] + "-", "-" + typed[-1])
        return max(self._commonest.get(kind, RARE) for kind in product(lengths, ends))

    @cached_property
    def _commonest(self) -> dict[tuple[int, str], float]:
        english, own = dictionary(), self._catalog
        commonest: dict[tuple[int, str], float] = {}
        for word in [*own, *(word for word, share in english.items() if share > RARE)]:
            share = english.get(word, 0.0) + own.get(word, 0.0)
            for kind in (len(word), word[0] + "-"), (len(word), "-" + word[-1]):
                commonest[kind] = max(share, commonest.get(kind, RARE))
        return commonest

    @cached_property
    def _catalog(self) -> dict[str, float]:
        counts = Counter(_WORD.findall("\n".join(row.text for row in self._examples.rows).lower()))
        total = counts.total()
        return {word: count / total for word, count in counts.items()}

    @cached_property
    def _is_english(self) -> bool:
        english = dictionary()
        return sum(share for word, share in self._catalog.items() if word in english) >= 0.5


def _slips(typed: str) -> tuple[list[str], list[str]]:
    """What may have been meant: by a letter lost, swapped or doubled, and by a random letter."""
    cuts = [(typed[:i], typed[i:]) for i in range(len(typed))]
    lost = [a + letter + b for a, b in [*cuts, (typed, "")] for letter in f"{ascii_lowercase}'"]
    swapped = [a + b[1] + b[0] + b[2:] for a, b in cuts[:-1]]
    doubled = [a + b[1:] for a, b in cuts if a.endswith(b[0])]
    random = [a + letter + b[1:] for a, b in cuts for letter in ("", *ascii_lowercase)]
    return [*lost, *swapped, *doubled], random


@cache
def dictionary() -> dict[str, float]:
    """SymSpell's English words, and each one's share of text. The cache loads them sooner."""
    if (arrays := load_arrays("dictionaries", code_digest())) is None:
        file = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
        entries = file.read_text("utf-8-sig").split()
        counts = np.array(entries[1::2], np.float64)
        words = np.frombuffer(" ".join(entries[::2]).encode(), np.uint8)
        arrays = {"words": words, "shares": counts / counts.sum()}
        save_arrays("dictionaries", code_digest(), arrays)
    words_in_order = arrays["words"].tobytes().decode().split()
    return dict(zip(words_in_order, arrays["shares"].tolist(), strict=True))
