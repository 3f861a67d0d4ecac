"""Why a confident local decision may still be wrong.

A classifier reads what a text is about. It can't tell that the user is declining that thing, is
only quoting it, or wants something else as well. A language model can.
"""

import re
import tomllib
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import chain

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.core.decision import Decision

REFUSAL = "it may decline what it names"
QUOTATION = "it quotes other text"
TWO_REQUESTS = "it may hold two requests"
NEAR_MISS = "the fixed response may not answer it"

# A mail's quoted lines, or two labelled lines, as in its headers or a pasted conversation.
_PASTED = re.compile(r"^[ \t]*>|^[^\n:：]{1,20}[:：].*\n+[^\n:：]{1,20}[:：]", re.M)


def reason_to_doubt(
    text: str, decision: Decision, catalog: Catalog, classifier: Classifier
) -> str | None:
    """Why a decision needs a second opinion however confident it is, or None if it doesn't.

    The decision may be any router's. `classifier` is the one fitted to `catalog`.
    """
    if classifier.is_example(text):
        return None
    lowered = text.lower().replace("’", "'")
    if _PASTED.search(text) or _wording("quotation").search(lowered):
        return QUOTATION
    if decision.destination and _wording("refusal").search(lowered):
        return REFUSAL
    if _wording("addition").search(lowered, 10):
        return TWO_REQUESTS
    return None


def doubted(text: str, decision: Decision, catalog: Catalog, classifier: Classifier) -> Decision:
    """The decision, but not `sure` if there is reason to doubt it."""
    reason = reason_to_doubt(text, decision, catalog, classifier)
    if reason is None:
        return decision
    return replace(decision, reason=f"{decision.reason}, but {reason}", sure=False)


@cache
def _wording(kind: str) -> re.Pattern[str]:
    kinds = tomllib.loads(files(__package__).joinpath("doubts.toml").read_text("utf-8"))
    return re.compile(rf"(?<![a-zà-ÿа-я])(?:{'|'.join(chain(*kinds[kind].values()))})")
