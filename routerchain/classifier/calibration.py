"""From scores to probabilities.

Two questions are asked of a text's scores. Does any label fit? That depends on how far the best
score stands above those of questions that fit none. If one does, which? That is a softmax.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from routerchain.classifier.arrays import Floats

LEAST_TEMPERATURE = 0.013
TEMPERATURE_PER_SCALE = 0.17
STEEPNESS = 2.4
SPREADS_ABOVE_NOISE = 1.3
SHARE_OF_GAP = 0.25
LEAST_SPREAD = 0.017
LEAST_CHANCE = 0.02
PAST_NEAR_TOPICS = 1.8
MOST_EXAMPLES_REFUSED = 0.11
TEMPLATED = 1.1


@dataclass(frozen=True)
class Level:
    noise: float
    """The typical best score of a question that fits no label."""
    scale: float
    """How far above `noise` a score gives even odds that a label fits."""

    @classmethod
    def fit(cls, unrelated: Floats, held_out: Floats, near: Floats) -> Self:
        """From the best scores of unrelated questions, examples' own held-out scores, and the best
        scores that examples get when their whole expert is left out, which are `near` the topic."""
        low, noise, high = np.quantile(unrelated, [0.25, 0.5, 0.75]).tolist()
        spread = max((high - low) / 1.35, LEAST_SPREAD)  # a standard deviation, outliers aside
        gap = max(float(np.median(held_out)) - noise, 0.0) if len(held_out) else 0.0
        noise, scale = max(noise, 0.0), SPREADS_ABOVE_NOISE * spread + SHARE_OF_GAP * gap
        if len(near) and len(held_out) > 1:
            # Where experts are close to each other, so are the questions that none of them takes.
            # Even odds then lie beyond those, as far as that refuses few of the experts' own.
            wanted = noise + PAST_NEAR_TOPICS * (float(np.median(near)) - noise)
            weak = float(np.quantile(held_out, MOST_EXAMPLES_REFUSED))
            # If even weak examples score near 1, they repeat each other, and real questions won't.
            affordable = min(weak, TEMPLATED - weak)
            noise = max(noise, min(wanted, affordable) - scale)
        return cls(noise, scale)


@dataclass(frozen=True)
class Calibration:
    """Text that the encoder doesn't cover has only lexical features, and scores lower."""

    covered: Level
    uncovered: Level

    def probabilities(self, scores: Floats, coverage: float) -> Floats:
        """Each label's probability. What is left of 1 is the chance that none fits."""
        noise = coverage * self.covered.noise + (1 - coverage) * self.uncovered.noise
        scale = coverage * self.covered.scale + (1 - coverage) * self.uncovered.scale
        best = float(scores.max())
        odds = (max(best - noise, 0.0) / scale) ** STEEPNESS + LEAST_CHANCE
        shares = np.exp((scores - best) / (LEAST_TEMPERATURE + TEMPERATURE_PER_SCALE * scale))
        chances: Floats = shares * (odds / (1 + odds) / float(shares.sum()))
        return chances
