"""How near a text is to an expert's subject.

A probability says which expert a question is for, and is next to nothing for "Is smoking allowed?".
That is nevertheless nearer to hotels than "What is photosynthesis?" is.
"""

from collections.abc import Sequence

import numpy as np

from routerchain.classifier.arrays import Floats, unit
from routerchain.classifier.features import Features
from routerchain.classifier.lexical import NO_TERMS
from routerchain.classifier.model import Tier


class Subjects:
    def __init__(self, tier: Tier, names: Sequence[str]) -> None:
        self._space = tier.space
        sums = [np.add.reduceat(shard.landmarks.dense, shard.starts) for shard in tier.shards]
        self.centres = dict(zip(names, unit(np.concatenate(sums)), strict=False))
        """Each expert's average text. Its dot product with a `vector` is their nearness."""

    def vector(self, poolings: Floats, coverage: float) -> Floats:
        return unit(self._space.place(Features(poolings, 1.0, NO_TERMS)).dense) * coverage
