"""A fitted classifier, as plain arrays that can be stored."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from routerchain.classifier.arrays import Floats
from routerchain.classifier.cache import Arrays
from routerchain.classifier.calibration import Calibration
from routerchain.classifier.certainty import Estimate, Evidence
from routerchain.classifier.features import Features, Space
from routerchain.classifier.foreign import Languages
from routerchain.classifier.lexical import Vocabulary
from routerchain.classifier.scoring import Shard

LEAST_PROBABILITY = 0.6


@dataclass(frozen=True)
class Tier:
    space: Space
    shards: tuple[Shard, ...]
    calibration: Calibration
    languages: tuple[Languages, ...] = ()
    """One, if the encoder is multilingual."""

    def probabilities(self, features: Features) -> Floats:
        return self._probabilities(self._compare(features), features.coverage)

    def estimate(self, features: Features) -> Estimate:
        """The probabilities, and the evidence by which to tell whether they are sure."""
        compared = self._compare(features)
        chances = self._probabilities(compared, features.coverage)
        nearest = np.concatenate([shard.nearest(each) for shard, each in compared]).tolist()
        own = nearest.pop(chances.argmax())
        return Estimate(chances, Evidence(own, max([0.0, *nearest]), features.terms.coverage))

    def _compare(self, features: Features) -> list[tuple[Shard, Floats]]:
        point = self.space.place(features)
        for languages in self.languages:
            point = languages.adjusted(point, features, self.space.lexical_share)
        return [(shard, shard.landmarks.similarities(point)) for shard in self.shards]

    def _probabilities(self, compared: list[tuple[Shard, Floats]], coverage: float) -> Floats:
        scores = np.concatenate([shard.scores(similarities) for shard, similarities in compared])
        return self.calibration.probabilities(scores, coverage)


@dataclass(frozen=True)
class EarlyExit:
    """A tier that needs no run of the encoder, and the `margin` over which it is believed."""

    tier: Tier
    least_margin: float


def margin(probabilities: Floats) -> float:
    """How far the likeliest label is ahead of the next, in log odds; 0 if it is in doubt itself."""
    second, first = [0.0, *np.sort(probabilities)[-2:].tolist()][-2:]
    return math.log(first / max(second, 1e-12)) if first >= LEAST_PROBABILITY else 0.0


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    full: Tier
    early_exits: tuple[EarlyExit, ...]

    def to_arrays(self) -> Arrays:
        return _flatten(self, "model")

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Model":
        model: Model = _assemble(cls, arrays, "model")
        return model


def _flatten(value: Any, name: str) -> dict[str, Any]:
    """The arrays and numbers in nested dataclasses. A tuple also gives its count."""
    parts: Iterable[tuple[object, Any]]
    if is_dataclass(value):
        arrays, parts = {}, vars(value).items()
    elif isinstance(value, tuple):
        arrays, parts = {name: np.array(len(value))}, enumerate(value)
    else:
        return {name: np.asarray(value)}
    for key, part in parts:
        arrays |= _flatten(part, f"{name}.{key}")
    return arrays


def _assemble(kind: Any, arrays: Arrays, name: str) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        fields = get_type_hints(kind).items()
        return kind(*(_assemble(each, arrays, f"{name}.{field}") for field, each in fields))
    if get_origin(kind) is tuple:
        each = get_args(kind)[0]
        return tuple(_assemble(each, arrays, f"{name}.{i}") for i in range(arrays[name]))
    return float(arrays[name]) if kind is float else arrays[name]
