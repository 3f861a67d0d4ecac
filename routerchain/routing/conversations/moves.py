"""What a message does in a conversation, judged by its wording and whatever its subject."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from routerchain.catalog import Catalog
from routerchain.classifier.arrays import Floats, dots
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import background
from routerchain.classifier.features import PointIndex, Space, extract_features
from routerchain.classifier.lexical import Vocabulary, count_terms
from routerchain.classifier.ridge import fit_ridge
from routerchain.classifier.scoring import kernel

_CATALOG_EXAMPLES = 100
_LEAST_REQUEST_CHARACTERS = 23
# An encoder's last pooling is of a middle layer, which says most about wording.
_POOLING_WEIGHTS = (0.5, 0.5, 1.0)
_LEXICAL_SHARE = 0.3
_RIDGE = 0.3


class Move(NamedTuple):
    """How much a message reads like each move of moves.toml, from about 0 to about 1."""

    opens: float
    continues: float
    chats: float
    returns: float


@cache
def lines_by_move() -> dict[str, list[str]]:
    return tomllib.loads(files(__package__).joinpath("moves.toml").read_text("utf-8"))


class Moves:
    """Kernel ridge regression from a message's features to its move."""

    def __init__(self, catalog: Catalog, encoder: Encoder) -> None:
        groups = [lines_by_move()[move] for move in Move._fields]
        groups[0] = groups[0] + _first_messages(catalog)
        texts = list(chain(*groups))
        poolings = encoder.cached_embeddings(texts)
        weights = np.array(_POOLING_WEIGHTS[-poolings.shape[1] :], np.float32)
        self._encoder = encoder
        self._vocabulary = Vocabulary.fit([count_terms(text) for text in texts])
        self._space = Space(poolings.mean(axis=0), weights, _LEXICAL_SHARE)
        points = [
            self._space.place(extract_features(text, own, encoder, self._vocabulary))
            for text, own in zip(texts, poolings, strict=True)
        ]
        self._lines = PointIndex.build(points, len(self._vocabulary.hashes))
        targets = np.eye(len(groups)).repeat([len(group) for group in groups], axis=0)
        fit = fit_ridge(kernel(self._lines.similarity_table(points)), targets, _RIDGE)
        self._weights = fit.weights.T.astype(np.float32, order="C")

    def of(self, text: str, poolings: Floats | None) -> Move:
        """A text that the encoder can't read has no `poolings`."""
        poolings = self._space.centre if poolings is None else poolings
        point = self._space.place(extract_features(text, poolings, self._encoder, self._vocabulary))
        return Move(*dots(self._weights, kernel(self._lines.similarities(point))).tolist())


def _first_messages(catalog: Catalog) -> list[str]:
    """Requests that the classifier has embedded already: the catalog's, and unrelated ones."""
    from_each_in_turn = chain(*zip_longest(*(expert.examples for expert in catalog.values())))
    unrelated = [
        text
        for text in chain(*background())
        if len(text) >= _LEAST_REQUEST_CHARACTERS or not text.isascii()
    ]
    return [*islice(filter(None, from_each_in_turn), _CATALOG_EXAMPLES), *unrelated]
