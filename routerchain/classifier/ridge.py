"""Kernel ridge regression.

A score is a weighted sum of a text's kernel values with the landmarks. The weights have a closed
form, and so has the score that an example would get if it were left out. Those leave-one-out scores
are how a catalog chooses its own settings, with no test set.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routerchain.classifier.arrays import Doubles

_JITTER = 1e-5  # repeated texts would leave the equations singular


class RidgeFit(NamedTuple):
    weights: Doubles
    """Examples by targets. A new text's scores are its row of the kernel `@ weights`."""
    leave_one_out: Doubles
    """Each example's scores, as if the fit had not included it."""


def fit_ridge(kernel: NDArray[Any], targets: NDArray[Any], ridge: float) -> RidgeFit:
    """Fit to a square kernel matrix of the examples, and a row of `targets` for each of them."""
    kernel = kernel.astype(np.float64)
    fit = NystromRidge(kernel, [(kernel, targets)], ridge)
    return RidgeFit(fit.weights, fit.leave_one_out(kernel, targets))


class NystromRidge:
    """The general form, in which examples may outnumber the landmarks and come in batches.

    `kernel` is of the landmarks with each other. A batch is the kernel of some examples with the
    landmarks, and their targets.
    """

    def __init__(
        self, kernel: NDArray[Any], batches: Iterable[tuple[Doubles, NDArray[Any]]], ridge: float
    ) -> None:
        normal = ridge * kernel.astype(np.float64) + _JITTER * np.eye(len(kernel))
        moments: Any = 0.0
        for rows, targets in batches:
            normal += rows.T @ rows
            moments += rows.T @ targets
        self._inverse = np.linalg.inv(normal)
        self.weights: Doubles = self._inverse @ moments

    def leave_one_out(self, rows: Doubles, targets: NDArray[Any]) -> Doubles:
        """The scores of some of the examples, given their kernel with the landmarks."""
        leverage = ((rows @ self._inverse) * rows).sum(axis=1, keepdims=True)
        scores: Doubles = targets - (targets - rows @ self.weights) / (1 - leverage)
        return scores

    def leave_out(self, rows: Doubles, targets: NDArray[Any]) -> Doubles:
        """The scores of some of the examples, as if the fit had included none of them."""
        kept = np.eye(len(rows)) - rows @ self._inverse @ rows.T
        scores: Doubles = targets - np.linalg.solve(kept, targets - rows @ self.weights)
        return scores
