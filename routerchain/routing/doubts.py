"""Why a confident local decision may still be wrong.

A classifier reads what a text is about. It can't tell that the user is declining that thing, is
only quoting it, or wants something else as well. A language model can.
"""

import re
import tomllib
from collections import Counter
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain, islice
from typing import NamedTuple

from routerchain.catalog import Catalog, Expert
from routerchain.classifier import Classifier
from routerchain.classifier.classifier import DEFAULT_THRESHOLD
from routerchain.classifier.examples import background
from routerchain.core.decision import Decision
from routerchain.core.terms import stems_of, terms_of

QUOTATION = "it quotes other text"
NEGATION = "it may decline what it names"
TWO_REQUESTS = "it may hold two requests"
NEAR_MISS = "the fixed response may not answer it"

SURE_IN_KNOWN_WORDS = 0.85
SURE_WITH_A_NEW_WORD = 0.975
ANOTHER_REQUEST = 0.8
_RIVALS = 5
_REQUEST_WORDS = 3
_CLAUSES_CLASSIFIED = 2
_DENIED_WORDS = 3
_END_CHARACTERS = 2000
"""Of a long text, this much of each end is read."""

# A mail's quoted lines; two labelled lines, as in its headers or a transcript; a quoted sentence.
_PASTED = re.compile(
    r"""^[ \t]{0,9}>|^[^\n:：]{1,20}[:：](?!\d).{0,500}\n{1,3}[^\n:：]{1,20}[:：](?!\d)"""
    r"""|["“„«](?:[^\s"“”»]{1,30} ){4}[^"“”»]{1,999}["“”»]| '(?:\S{1,30} ){4}.{1,300}'(?!\w)""",
    re.M,
)
_MARKS_OF_PASTING = frozenset(""">:："“„«'""")


def reason_to_doubt(
    text: str, decision: Decision, catalog: Catalog, classifier: Classifier
) -> str | None:
    """Why a decision needs a second opinion however confident it is, or None if it doesn't.

    The decision may be any router's. `classifier` is the one fitted to `catalog`.
    """
    reason = _reason(_as_read(text), decision, catalog, classifier)
    return None if reason and classifier.is_example(text) else reason


def doubted(text: str, decision: Decision, catalog: Catalog, classifier: Classifier) -> Decision:
    """The decision, but not `sure` if there is reason to doubt it.

    No second opinion may come. So a fixed response that only declined or quoted words call for is
    withheld here, and the default answers in its place.
    """
    expert = catalog.get(decision.destination or "")
    is_fixed = expert is not None and expert.response is not None
    reason = (decision.sure or is_fixed) and reason_to_doubt(text, decision, catalog, classifier)
    if not reason:
        return decision
    decision = replace(decision, reason=f"{decision.reason}, but {reason}", sure=False)
    if is_fixed and reason in (QUOTATION, NEGATION):
        asked = _alone(_asked_for(_as_read(text)), classifier)
        if asked.destination != decision.destination:
            return replace(decision, destination=None, confidence=0.5)
    return decision


def _reason(text: str, decision: Decision, catalog: Catalog, classifier: Classifier) -> str | None:
    if _quotation(text):
        return QUOTATION
    expert = catalog.get(decision.destination or "")
    if expert and (_wording("refusal").search(text) or _denies(text, expert)):
        return NEGATION
    if len(clauses := _clauses(text)) > 1:
        alone = (_alone(clause, classifier) for clause in _strays(clauses, decision, catalog))
        if _adds_a_request(clauses) or any(_goes_elsewhere(each, decision) for each in alone):
            return TWO_REQUESTS
    if expert and expert.response is not None and _is_near_miss(text, expert, decision.confidence):
        return NEAR_MISS
    return None


def _alone(part: str, classifier: Classifier) -> Decision:
    """Where a part of a question points. A doubt is about wording, whatever the threshold is."""
    return classifier.with_threshold(DEFAULT_THRESHOLD).decide(part)


def _quotation(text: str) -> re.Match[str] | None:
    pasted = None if _MARKS_OF_PASTING.isdisjoint(text) else _PASTED.search(text)
    found = filter(None, [pasted, _wording("quotation").search(text)])
    return min(found, key=lambda match: match.start(), default=None)


def _denies(text: str, expert: Expert) -> bool:
    """Whether the text negates the very thing that the expert's examples all affirm."""
    for denial in _wording("denial").finditer(text):
        words, clause = _words_of(expert), _boundary().split(text[denial.end() :][:60])[0]
        if not words.has_negation and words.telling & stems_of(terms_of(clause)[:_DENIED_WORDS]):
            return True
    return False


def _adds_a_request(clauses: list[str]) -> bool:
    return any(_wording("addition").match(f" {clause}") for clause in clauses[1:])


def _strays(clauses: list[str], decision: Decision, catalog: Catalog) -> list[str]:
    """The clauses that are more in a runner-up's words than in the chosen expert's.

    Only they are worth the time that it takes to classify them alone.
    """
    names = [name for name, _ in decision.ranking[: _RIVALS + 1] if name != decision.destination]
    rivals = [_words_of(catalog[name]) for name in names if name in catalog]
    own = _words_of(catalog.get(decision.destination or "", catalog.default))

    def strays(clause: str) -> bool:
        terms = terms_of(clause)
        stems = stems_of(terms)
        ours, new = stems & own.telling, stems - own.known
        leads = (len(new & rival.telling) > len(ours - rival.known) for rival in rivals)
        return len(terms) >= _REQUEST_WORDS and any(leads)

    return list(islice(filter(strays, clauses), _CLAUSES_CLASSIFIED))


def _goes_elsewhere(clause: Decision, whole: Decision) -> bool:
    elsewhere = clause.destination not in (None, whole.destination)
    return elsewhere and clause.confidence >= ANOTHER_REQUEST


def _is_near_miss(text: str, expert: Expert, confidence: float) -> bool:
    """A prompt copes with a question that is a little off its topic. A fixed response can't."""
    new_words = len(stems_of(terms_of(text)) - _words_of(expert).known)
    return new_words > 1 or confidence < (
        SURE_WITH_A_NEW_WORD if new_words else SURE_IN_KNOWN_WORDS
    )


def _asked_for(text: str) -> str:
    """The writer's own words, less the clauses that decline or deny something."""
    own = text[: quotation.start()] if (quotation := _quotation(text)) else text
    negative = _wording("refusal"), _wording("denial")
    return ", ".join(c for c in _clauses(own) if not any(n.search(f" {c}") for n in negative))


class _Words(NamedTuple):
    known: frozenset[str]
    """The stems in an expert's name, description and examples."""
    telling: frozenset[str]
    """Those that recur there, and are rare in questions about other things."""
    has_negation: bool


def _words_of(expert: Expert) -> _Words:
    return _words(f"{expert.name.replace('_', ' ')} {expert.description}", expert.examples)


@lru_cache(4096)
def _words(about: str, examples: tuple[str, ...]) -> _Words:
    counts = Counter(chain.from_iterable(stems_of(terms_of(text)) for text in examples))
    described = stems_of(terms_of(about))
    recurring = {stem for stem, count in counts.items() if count > len(examples) / 12}
    negated = any(_wording("negation").search(_as_read(text)) for text in (about, *examples))
    return _Words(described.union(counts), (described | recurring) - _commonplace(), negated)


@cache
def _commonplace() -> frozenset[str]:
    counts = Counter(chain.from_iterable(stems_of(terms_of(t)) for t in chain(*background())))
    return frozenset(stem for stem, count in counts.items() if count > 1)


def _as_read(text: str) -> str:
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    return " " + text.lower().replace("’", "'")


def _clauses(text: str) -> list[str]:
    return [clause for part in _boundary().split(text) if (clause := part.strip(" ¿¡"))]


@cache
def _boundary() -> re.Pattern[str]:
    return re.compile(
        rf"[.?!;,](?!\S)|[\n。？！；，、]| (?:{'|'.join(_phrases()['conjunction'])})(?= )"
    )


@cache
def _wording(kind: str) -> re.Pattern[str]:
    return re.compile(rf"[^a-zß-ÿа-я](?:{'|'.join(_phrases()[kind])})")


@cache
def _phrases() -> dict[str, list[str]]:
    kinds = tomllib.loads(files(__package__).joinpath("doubts.toml").read_text("utf-8"))
    return {kind: list(chain(*languages.values())) for kind, languages in kinds.items()}
