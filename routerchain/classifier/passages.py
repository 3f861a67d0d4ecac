"""Long questions. One vector for pages of text would drown the sentence that says what is wanted,
so each passage is classified alone and the clearest ones decide."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np

from routerchain.classifier.arrays import Floats, unit
from routerchain.classifier.certainty import Estimate
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import Examples, background
from routerchain.classifier.tokens import TokenMatcher
from routerchain.core.terms import terms_of
from routerchain.core.workers import stop_if_caller_left

WHOLE_CHARACTERS = 600
PASSAGE_CHARACTERS = 300
ENCODED_PASSAGES = 16
"""Of a question with more, only the most promising are encoded."""
_PASSAGES_SPLIT = 50
_EXTRA_SENTENCES = 4
_PROBE_CHARACTERS = 12
_STATIC_BYTES = 1_100_000
"""Tokenising costs by the byte. This is all of the longest English question, and of a Chinese one
the third that shares most words with the catalog."""

_END = r"(?:[.!?](?=\s)|[。！？]|(?=\n)|\Z)"
_SENTENCE = re.compile(rf"\S.*?{_END}", re.S)
# As many whole sentences as fit; failing that, whole words; failing that, characters.
_PASSAGE = re.compile(
    rf"\S(?:.{{0,{PASSAGE_CHARACTERS}}}{_END}|.{{0,{PASSAGE_CHARACTERS}}}(?=\s)"
    rf"|.{{{PASSAGE_CHARACTERS}}})",
    re.S,
)


def split_passages(text: str) -> list[str]:
    text = _said_once(text)
    if len(text) <= WHOLE_CHARACTERS:
        return [text]
    passages = [passage.strip() for passage in _PASSAGE.findall(text)]
    # The request itself is most often the first or the last sentence, so these also stand alone.
    first, last = _SENTENCE.findall(passages[0])[0], _SENTENCE.findall(passages[-1])[-1]
    return list(dict.fromkeys([first, *passages, last]))


def _said_once(text: str) -> str:
    """Repeating a sentence adds nothing to it, but the encoder would take it for a refrain."""
    at = len(text) // 3
    period = text.find(text[at : at + _PROBE_CHARACTERS], at + 1, at + PASSAGE_CHARACTERS) - at
    if period < _PROBE_CHARACTERS or text[at : at + period] * 2 not in text:
        return text
    start = text.index(text[at : at + period] * 2)
    while start and text[start - 1] == text[start - 1 + period]:
        start -= 1
    sentence = text[start : start + period]
    text += sentence[len(sentence.rstrip()) :]  # the last may lack the space after it
    while sentence * 2 in text:
        text = text.replace(sentence * 2, sentence)
    return text.strip()


class PassageSelector:
    """Finds the passages that are most like the catalog, without running the encoder."""

    def __init__(self, examples: Examples, encoder: Encoder) -> None:
        self._encoder = encoder
        texts = [row.text for row in examples.rows]
        self._terms = set(chain.from_iterable(map(terms_of, texts)))
        self._terms -= {term for term, count in _frequencies(chain(*background())) if count > 2}
        self._centre = unit(
            np.array([encoder.static_embedding(text) for text in background()[0]])
        ).mean(axis=0)
        self._labels = np.zeros((len(examples.destinations), len(self._centre)), np.float32)
        np.add.at(self._labels, [row.label for row in examples.rows], self._static(texts))
        self._labels = unit(self._labels)
        self._measures: list[Callable[[Sequence[str]], Floats]] = [self._static_scores]
        if encoder.is_multilingual:
            self._measures.insert(0, TokenMatcher(texts, encoder).scores)

    def select(self, passages: list[str]) -> list[str]:
        """Both ends, the best passages, and the best sentences of the better passages.

        If there is room for all of the passages, a few of the best sentences join them.
        """
        if len(passages) + _EXTRA_SENTENCES <= ENCODED_PASSAGES:
            extra = self._best(_sentences(passages), _EXTRA_SENTENCES)
            return list(dict.fromkeys([*passages, *extra]))
        better = self._best(passages, _PASSAGES_SPLIT)
        sentences = _sentences(better)
        count = (ENCODED_PASSAGES - 4) // 2
        chosen = [*passages[:2], *passages[-2:], *better[:count], *self._best(sentences, count)]
        return list(dict.fromkeys(chosen))

    def _best(self, passages: list[str], count: int) -> list[str]:
        """In turn, the best by each measure of meaning and the best by shared words."""
        shared = [self._terms.intersection(terms_of(passage)) for passage in passages]
        # A word that runs through the whole text is its filler, not its request.
        counts = Counter(chain.from_iterable(shared))
        idf = {term: math.log(len(passages) / count) for term, count in counts.items()}
        lexical = np.array([math.fsum(idf[term] ** 2 for term in terms) for terms in shared])
        by_words = np.argsort(-lexical, kind="stable")
        stop_if_caller_left()
        sizes = np.cumsum([len(passages[i].encode(errors="replace")) for i in by_words])
        read = np.sort(by_words[sizes <= _STATIC_BYTES])
        texts = [passages[i] for i in read]
        by_meaning = [read[np.argsort(-each(texts), kind="stable")] for each in self._measures]
        best = chain(*zip(*by_meaning, by_words[:count], strict=False))
        return list(dict.fromkeys(passages[i] for i in best))[:count]

    def _static_scores(self, texts: Sequence[str]) -> Floats:
        scores: Floats = (self._static(texts) @ self._labels.T).max(axis=1)
        return scores

    def _static(self, texts: Sequence[str]) -> Floats:
        return unit(
            unit(np.array([self._encoder.static_embedding(text) for text in texts])) - self._centre
        )


def _sentences(passages: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(map(_SENTENCE.findall, passages))))


def _frequencies(texts: Iterable[str]) -> Iterable[tuple[str, int]]:
    return Counter(term for text in texts for term in set(terms_of(text))).items()


def combine(estimates: Sequence[Estimate], experts: int) -> Estimate:
    """The mean of passages' probabilities, weighted steeply towards those that fit an expert."""
    if len(estimates) == 1:
        return estimates[0]
    table = np.array([estimate.chances for estimate in estimates])
    weights = table[:, :experts].max(axis=1).astype(np.float64) ** 4 + 1e-30
    chances = np.asarray(np.average(table, axis=0, weights=weights), np.float32)
    return Estimate(chances, estimates[weights.argmax()].evidence)
