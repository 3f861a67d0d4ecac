"""A score for each label: near 1 for its own examples and 0 for others, by ridge regression."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from routerchain.classifier.arrays import Bools, Doubles, Floats, Ints, dots
from routerchain.classifier.features import Point, PointIndex
from routerchain.classifier.landmarks import choose_landmarks
from routerchain.classifier.ridge import NystromRidge

LANDMARKS = 2048
SHARPNESS = 2.25
RIDGE = 0.1
SMALL_LABEL_BOOST = 0.35
MOST_BOOST = 6.0
_BATCH = 1024


def kernel(similarities: Floats) -> Floats:
    """1 for the same text and 0 for an unrelated one, with close matches counting extra."""
    values: Floats = np.expm1(SHARPNESS * similarities) / math.expm1(SHARPNESS)
    return values


@dataclass(frozen=True)
class Shard:
    """The fit for a run of labels. A catalog has one, unless its labels outnumber `LANDMARKS`."""

    landmarks: PointIndex
    weights: Floats
    """Labels by landmarks."""
    starts: Ints
    """Each label's first landmark."""

    def scores(self, similarities: Floats) -> Floats:
        return dots(self.weights, kernel(similarities))

    def nearest(self, similarities: Floats) -> Floats:
        """The greatest of each label's similarities."""
        return np.maximum.reduceat(similarities, self.starts)


class Regression:
    """Fitted to the first `len(labels)` points, which are in order of label.

    Each label needs a landmark, and a fit's memory is the square of its landmarks. So the labels of
    a very large catalog are divided among shards, each fitted to its own labels' points.
    The `unseen` points are fitted, but are kept out of any cluster that makes a landmark.
    """

    def __init__(
        self,
        points: Sequence[Point],
        labels: Ints,
        vocabulary_size: int,
        unseen: Ints | None = None,
    ) -> None:
        self._points, self._labels = points, labels
        self._unseen = np.isin(np.arange(len(labels)), [] if unseen is None else unseen)
        sizes = np.bincount(labels)
        # New questions land further from a label that has few examples, so it would seldom win.
        self._boost = np.minimum((sizes.max() / sizes) ** SMALL_LABEL_BOOST, MOST_BOOST)
        self._runs = np.array_split(np.arange(len(sizes)), math.ceil(len(sizes) / LANDMARKS))
        self._fits, self.shards = zip(
            *(self._fit(run, vocabulary_size) for run in self._runs), strict=True
        )

    def held_out_scores(self, rows: Ints) -> Iterator[Floats]:
        """The scores of each of these points, as if the fit had not included it."""
        for batch in _batches(rows):
            parts = []
            for run, fit, shard in zip(self._runs, self._fits, self.shards, strict=True):
                values = self._kernel(shard.landmarks, batch)
                scores = values @ fit.weights
                fitted = np.isin(batch, self._rows(run))
                scores[fitted] = fit.leave_one_out(
                    values[fitted], self._one_hot(batch[fitted], run)
                )
                parts.append((scores * self._boost[run]).astype(np.float32))
            yield from np.hstack(parts)

    def scores_without(self, label: int) -> Floats:
        """The scores of a label's points, as if the catalog lacked that label. Not boosted."""
        return self._left_out(np.flatnonzero(self._labels == label))[0]

    def own_score_without(self, row: int, others: Ints) -> float:
        """A point's score for its label, as if the fit lacked it and these others of that label."""
        label = self._labels[row]
        scores, run = self._left_out(np.append(row, others))
        return float(scores[0, label - run[0]] * self._boost[label])

    def _left_out(self, rows: Ints) -> tuple[Floats, Ints]:
        """The scores of some of one label's points if none were fitted, and for which labels."""
        at = next(i for i, run in enumerate(self._runs) if self._labels[rows[0]] <= run[-1])
        values = self._kernel(self.shards[at].landmarks, rows)
        scores = self._fits[at].leave_out(values, self._one_hot(rows, self._runs[at]))
        return np.asarray(scores, np.float32), self._runs[at]

    def _fit(self, run: Ints, vocabulary_size: int) -> tuple[NystromRidge, Shard]:
        rows = self._rows(run)
        points = [self._points[row] for row in rows]
        groups = choose_landmarks(
            points, self._labels[rows] - run[0], LANDMARKS, self._unseen[rows]
        )
        landmarks = list(chain(*groups))
        index = PointIndex.build(landmarks, vocabulary_size)
        batches = ((self._kernel(index, each), self._one_hot(each, run)) for each in _batches(rows))
        fit = NystromRidge(kernel(index.similarity_table(landmarks)), batches, RIDGE)
        weights = (fit.weights * self._boost[run]).T.astype(np.float32, order="C")
        return fit, Shard(index, weights, np.cumsum([0, *map(len, groups[:-1])]))

    def _rows(self, run: Ints) -> Ints:
        return np.flatnonzero(np.isin(self._labels, run))

    def _one_hot(self, rows: Ints, run: Ints) -> Bools:
        return np.equal.outer(self._labels[rows], run)

    def _kernel(self, landmarks: PointIndex, rows: Ints) -> Doubles:
        table = landmarks.similarity_table([self._points[row] for row in rows])
        return kernel(table).astype(np.float64)


def _batches(rows: Ints) -> Iterator[Ints]:
    return (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
