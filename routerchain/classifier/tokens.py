"""Finding a catalog's words in a text in another language, without running the encoder.

A multilingual model's input vector for a token is near those for its translations.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from routerchain.classifier.arrays import Floats, Ints, unit
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import background

_CATALOG_TOKENS = 1000
_TOKENS_AT_ONCE = 4096
_BEST_TOKENS = 2


class TokenMatcher:
    def __init__(self, texts: Sequence[str], encoder: Encoder) -> None:
        self._encoder = encoder
        everyday = self._frequencies(chain(*background()))
        own = [token for token, _ in self._frequencies(texts).most_common() if everyday[token] <= 2]
        self._centre = unit(encoder.token_vectors(np.array(list(everyday)))).mean(axis=0)
        self._catalog = self._vectors(np.array(own[:_CATALOG_TOKENS], np.int64))

    def scores(self, passages: Sequence[str]) -> Floats:
        """How near each passage's best tokens are to the catalog's, less if many passages have
        them. Unlike a mean over the passage, this is not drowned by its other words."""
        tokens = [self._encoder.word_tokens(passage) for passage in passages]
        ids, counts = np.unique(np.concatenate(tokens), return_counts=True)
        batches = np.array_split(ids, len(ids) // _TOKENS_AT_ONCE + 1)
        cosines = [(self._vectors(b) @ self._catalog.T).max(axis=1, initial=0) for b in batches]
        weights = np.concatenate(cosines) ** 2 * np.log((len(passages) + 1) / counts)
        best = (np.sort(weights[ids.searchsorted(own)])[-_BEST_TOKENS:] for own in tokens)
        return np.array([each.sum() for each in best], np.float32)

    def _frequencies(self, texts: Iterable[str]) -> Counter[int]:
        return Counter(chain.from_iterable(self._encoder.word_tokens(t).tolist() for t in texts))

    def _vectors(self, ids: Ints) -> Floats:
        return unit(unit(self._encoder.token_vectors(ids)) - self._centre)
