"""Kernel ridge regression that takes in and gives up a few points at a time.

It keeps the inverse of the kernel matrix, so that a change costs the square of the number of
points and not the cube. Its products are made by `dots`: they let go of the GIL and use one core,
where a matrix product would take every core from the decisions that are being made meanwhile.
"""

import mmap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from routerchain.classifier.arrays import Floats, Ints, dots
from routerchain.classifier.features import Point, PointIndex
from routerchain.classifier.scoring import kernel

TERM_BUCKETS = 2**16
BLOCK = 48
"""The most points to add or remove at once."""
_BAND = 128


@dataclass(frozen=True)
class Regression:
    labels: int
    points: tuple[Point, ...] = ()
    inverse: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    weights: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """Labels by points."""

    @cached_property
    def index(self) -> PointIndex:
        return PointIndex.build(self.points, TERM_BUCKETS)

    def kernel(self, points: Sequence[Point]) -> Floats:
        """These points by the regression's own."""
        if not self.points:
            return np.zeros((len(points), 0), np.float32)
        return kernel(np.array([self.index.similarities(point) for point in points]))

    def scores(self, between: Floats) -> Floats:
        """Points by labels, given their `kernel`."""
        if not self.points:
            return np.zeros((len(between), self.labels), np.float32)
        return _product(between, self.weights)

    def extended(
        self, points: Sequence[Point], between: Floats, labels: Ints, ridges: Floats
    ) -> Self:
        """With more points, by the inverse of a block matrix. `between` is their `kernel`."""
        own = type(self)(self.labels, tuple(points)).kernel(points) + np.diag(ridges)
        solved = _product(self.inverse, between)
        across = np.ascontiguousarray(solved.T)
        corner = _inverted(own - _product(across, between))
        side = _product(solved, corner)

        old = len(self.points)
        inverse = _square(old + len(points))
        for band in _bands(old):
            np.add(self.inverse[band], _product(side[band], solved), out=inverse[band, :old])
        inverse[:old, old:], inverse[old:, :old], inverse[old:, old:] = -side, -side.T, corner

        errors = np.eye(self.labels, dtype=np.float32)[labels] - self.scores(between)
        added = _product(errors.T, corner)
        kept = self.weights.reshape(self.labels, old) - _product(added, solved)
        return type(self)(self.labels, (*self.points, *points), inverse, np.hstack([kept, added]))

    def without(self, rows: Ints) -> Self:
        """As if these points had never been added."""
        kept = np.setdiff1d(np.arange(len(self.points)), rows)
        between = self.inverse.take(rows, axis=1).take(kept, axis=0)
        side = _product(between, _inverted(self.inverse[np.ix_(rows, rows)]))
        inverse = _square(len(kept))
        for band in _bands(len(kept)):
            others = self.inverse.take(kept[band], axis=0).take(kept, axis=1)
            np.subtract(others, _product(side[band], between), out=inverse[band])
        weights = self.weights.take(kept, axis=1) - _product(self.weights.take(rows, axis=1), side)
        return type(self)(self.labels, tuple(self.points[i] for i in kept), inverse, weights)


def _square(size: int) -> Floats:
    """Memory straight from the system, to which it returns. malloc would keep freed matrices."""
    memory = mmap.mmap(-1, max(4 * size * size, 1), access=mmap.ACCESS_COPY)
    return np.ndarray((size, size), np.float32, memory)


def _bands(rows: int) -> list[slice]:
    """A few rows at a time, so that no intermediate result is large."""
    return [slice(start, min(start + _BAND, rows)) for start in range(0, rows, _BAND)]


def _product(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`."""
    return dots(np.ascontiguousarray(left)[:, np.newaxis], np.ascontiguousarray(right))


def _inverted(small: Floats) -> Floats:
    return np.linalg.inv((small + small.T) / 2).astype(np.float32)
