"""How far ahead the student's best label must be for it to decide alone.

Each lesson is first put to the student as a question, which shows how often the LLM agrees at each
lead. An LLM makes mistakes of its own, so agreement levels off below 1, at a ceiling. Measured
against that ceiling, agreement estimates how often the student is right.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from routerchain.classifier.arrays import Bools, Floats

LEAST_TRIALS = 30
RECENT_TRIALS = 250
NEED = 0.5
"""At the bar itself. Most questions are far above it."""
FIRST_NEED, SETTLING_TRIALS = 0.9, 500
"""The need starts here, and falls to `NEED` over so many trials. A few can't tell the student's
errors from the LLM's, and a student with few lessons has most to gain by asking."""
TRUST = 8
"""How many agreeing trials the LLM is credited with, so that it is held good until shown poor."""
LEAST_AGREEMENT = 0.42
"""Below this, the LLM is guessing, and its errors excuse nothing."""
LEAST_LEAD = 0.07
"""A smaller lead is less than one near neighbour's vote."""

_CEILINGS = np.array([0.25, 0.4, 0.55, 0.65, 0.75, 0.82, 0.88, 0.92, 0.95, 0.98], np.float32)[
    :, None, None
]
_MIDPOINTS = np.linspace(-0.2, 0.6, 21, dtype=np.float32)[:, None]
_WIDTHS = np.array([0.015, 0.025, 0.04, 0.06, 0.09, 0.14, 0.22], np.float32)
_LEADS = np.linspace(0, 1, 101, dtype=np.float32)
_RIGHT = 1 / (1 + np.exp((_MIDPOINTS - _LEADS[:, None, None, None]) / _WIDTHS))
"""Leads by ceilings by midpoints by widths: every curve that is considered."""
_AGREES = _CEILINGS * _RIGHT


@dataclass(frozen=True)
class Bar:
    lead: float
    chances: Floats
    """For each lead, the chance that the student is right."""

    @classmethod
    def fit(cls, leads: Floats, agreed: Bools) -> Self:
        """By the mean of the curves, each weighted by its likelihood."""
        need = np.interp(len(leads), [0, SETTLING_TRIALS], [FIRST_NEED, NEED])
        leads, agreed = leads[-RECENT_TRIALS:], agreed[-RECENT_TRIALS:]
        steps = np.rint(leads.clip(0, 1) * 100).astype(int)
        yes, no = (np.bincount(steps[each], minlength=len(_LEADS)) for each in (agreed, ~agreed))
        fits = np.einsum("l,lcmw->cmw", yes, np.log(_AGREES + 1e-9))
        fits += np.einsum("l,lcmw->cmw", no, np.log1p(-_AGREES)) + TRUST * np.log(_CEILINGS)
        belief = np.exp(fits - fits.max())
        belief /= belief.sum()
        agrees = (_AGREES * belief).sum(axis=(1, 2, 3))
        right = (_RIGHT * belief).sum(axis=(1, 2, 3))
        cleared = _LEADS[(right >= need) & (agrees >= LEAST_AGREEMENT)]
        is_open = len(leads) >= LEAST_TRIALS and len(cleared)
        return cls(
            max(float(cleared[0]), LEAST_LEAD) if is_open else np.inf,
            right.clip(0, 0.99).astype(np.float32),
        )

    @property
    def is_open(self) -> bool:
        return self.lead < np.inf

    def confidence(self, lead: float) -> float:
        return float(np.interp(lead, _LEADS, self.chances))
