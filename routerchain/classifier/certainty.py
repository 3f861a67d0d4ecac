"""When a decision needs no second opinion.

Confidence alone won't do. It is calibrated on the catalog's examples, and real questions are less
tidy. Confident mistakes on them have three marks: another expert has an example just as near, much
of the wording is new to the catalog, or the question is too short to say what it wants.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from routerchain.classifier.arrays import Floats
from routerchain.classifier.examples import Examples
from routerchain.core.terms import terms_of

SURE = 0.82
"""The confidence that is enough where there is no other evidence."""
SURE_OF_NONE = 0.97
LEAST_WITH_EXAMPLES, LEAST_WITHOUT_EXAMPLES = 0.6, 0.97
ENOUGH_EXAMPLES = 5

# The weights of the evidence, set on catalogs drawn from HINT3, BANKING77 and CLINC150.
PER_LOG_ODDS, PER_LEAD, PER_OVERLAP, PER_MISSING_WORD = 0.82, 7.7, 3.0, 0.12
MOST_LEAD, USUAL_LEAD = 0.2, 0.1
ENOUGH_WORDS = 9
ENOUGH_EVIDENCE = 4.35

UNLIKE = 0.4
KNOWN_WORDING = 0.5
WORDS_TO_RULE_OUT = 5


class Evidence(NamedTuple):
    """What the catalog's texts say of a question, apart from its scores."""

    own: float
    """Its similarity to the nearest text of its likeliest label."""
    rival: float
    """Its similarity to the nearest text of any other label."""
    overlap: float
    """The share of its wording that the catalog has."""


class Estimate(NamedTuple):
    chances: Floats
    evidence: Evidence | None = None
    is_early: bool = False
    """Whether it comes from an early exit."""


@dataclass(frozen=True)
class Certainty:
    least_confidence: float
    examples: Examples

    @classmethod
    def of(cls, examples: Examples) -> Self:
        """The less a catalog shows by example, the less its confidence is to be relied on."""
        counts = Counter(row.label for row in examples.rows if row.kind == "example")
        experts = sum(name is not None for name in examples.destinations)
        shown = sum(min(counts[label] / ENOUGH_EXAMPLES, 1) for label in range(experts)) / experts
        return cls(shown * LEAST_WITH_EXAMPLES + (1 - shown) * LEAST_WITHOUT_EXAMPLES, examples)

    def quick_evidence(self, text: str) -> Evidence:
        """For an early exit, which has no time for more than looking up words and their pairs."""
        wording = _wording(text)
        overlap = sum(map(self._known.__contains__, wording)) / len(wording)
        return Evidence(USUAL_LEAD, 0.0, overlap)

    def of_label(self, text: str, confidence: float, evidence: Evidence | None) -> bool:
        """Whether the likeliest label, an expert or the default's examples, is surely right."""
        if confidence < self.least_confidence:
            return False
        if evidence is None:
            return confidence >= SURE
        lead = min(evidence.own - evidence.rival, MOST_LEAD)
        log_odds = math.log(confidence / max(1 - confidence, 1e-6))
        weighed = PER_LOG_ODDS * log_odds + PER_LEAD * lead + PER_OVERLAP * evidence.overlap
        return weighed - PER_MISSING_WORD * max(ENOUGH_WORDS - _words(text), 0) >= ENOUGH_EVIDENCE

    def of_none(self, text: str, confidence: float, evidence: Evidence | None) -> bool:
        """Whether surely no label fits. Being like nothing in the catalog proves little unless the
        text is in the catalog's words: it may be in a language or a jargon that an LLM follows."""
        return (
            confidence >= SURE_OF_NONE
            and evidence is not None
            and evidence.overlap >= KNOWN_WORDING
            and max(evidence.own, evidence.rival) < UNLIKE
            and _words(text) >= WORDS_TO_RULE_OUT
        )

    @cached_property
    def _known(self) -> frozenset[object]:
        return frozenset(part for row in self.examples.rows for part in _wording(row.text))


def _words(text: str) -> int:
    """How many there are, as far as it matters."""
    return len(terms_of(text[:100]))


def _wording(text: str) -> list[object]:
    terms = terms_of(text)
    return [*terms, *pairwise(["", *terms, ""])]
