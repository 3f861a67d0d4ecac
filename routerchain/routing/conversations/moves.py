"""What a message does in a conversation, judged by its wording and whatever its subject.

This is a linear model of the message's words and its embedding. `moves.npz` has its weights for the
words alone and for each built-in encoder, which `benchmarks/conversations/fit.py` fits.
"""

import math
import tomllib
from functools import cache
from importlib.resources import files
from itertools import chain, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from routerchain.classifier.arrays import Floats
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.ridge import fit_ridge
from routerchain.core.terms import words_of

SLOTS = 16384
"""Words and pairs of words are hashed to this many weights."""
_RIDGE = 0.5


class Move(NamedTuple):
    """How much a message reads like each move of moves.toml, from about 0 to about 1."""

    opens: float
    continues: float
    chats: float
    returns: float


class Linear(NamedTuple):
    """Each array has a column for each move."""

    base: Floats
    words: Floats
    dense: Floats

    def of_words(self, slots: list[int]) -> Floats:
        scores: Floats = self.base + self.words[slots].sum(axis=0) / math.sqrt(len(slots))
        return scores


class Moves:
    def __init__(self, encoder: Encoder) -> None:
        self._rough = _stored("words")
        self._fine = _stored(encoder.name) if encoder.name else _adapted(self._rough, encoder)

    def of(self, text: str, poolings: Floats | None, coverage: float) -> Move:
        """A text that hasn't been embedded has no `poolings`, and is judged by its words."""
        slots = slots_of(text)
        scores = self._rough.of_words(slots)
        if poolings is not None:
            fine = self._fine.of_words(slots) + poolings.ravel() @ self._fine.dense
            scores += coverage * (fine - scores)
        return Move(*scores.tolist())


def slots_of(text: str) -> list[int]:
    words = words_of(text)
    terms = dict.fromkeys([*words, *map(" ".join, pairwise(["", *words, ""]))])
    return [crc32(term.encode()) % SLOTS for term in terms]


@cache
def lines_by_move() -> dict[str, list[str]]:
    return tomllib.loads(files(__package__).joinpath("moves.toml").read_text("utf-8"))


@cache
def _stored(name: str) -> Linear:
    with files(__package__).joinpath("moves.npz").open("rb") as file, np.load(file) as arrays:
        return Linear(*(arrays[f"{name}.{part}"].astype(np.float32) for part in Linear._fields))


def _adapted(rough: Linear, encoder: Encoder) -> Linear:
    """For any other encoder: the mean of the words' model and one fitted here, to a few lines."""
    groups = [lines_by_move()[move] for move in Move._fields]
    targets = np.eye(len(groups), dtype=np.float32).repeat(list(map(len, groups)), axis=0)
    vectors = encoder.cached_embeddings(list(chain(*groups))).reshape(len(targets), -1)
    centre, usual = vectors.mean(axis=0), targets.mean(axis=0)
    offsets = vectors - centre
    kernel = offsets @ offsets.T
    ridge = _RIDGE * max(float(kernel.diagonal().mean()), 1e-9)
    dense = offsets.T @ fit_ridge(kernel, targets - usual, ridge).weights
    parts = rough.base + usual - centre @ dense, rough.words, dense
    return Linear(*((part / 2).astype(np.float32) for part in parts))
