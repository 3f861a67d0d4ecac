"""What a routing model is shown."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from routerchain.catalog import Catalog, Expert
from routerchain.classifier.lexical import InvertedIndex, Vocabulary, count_terms
from routerchain.core.history import History
from routerchain.core.router import Question

# The message comes last: small models then route better, and servers can cache what precedes it.
NAME_ONLY_TEMPLATE = """\
Choose the expert who should answer the message. \
Go by what its writer wants, not by what they decline or quote.

{experts}

{reply_format}

{examples}{conversation}Message: {input}"""

_RECENT_TURNS = 2
_TURN_CHARACTERS = 300
_EXAMPLES_SHOWN = 6
_EXAMPLES_OF_ONE_EXPERT = 2
_CHARACTERS_COMPARED = 2000


def shortlist(question: Question, experts: Collection[str]) -> list[str]:
    """The earlier router's candidates and the last turn's expert; without those, every expert."""
    ranked = [name for name, _ in question.earlier.ranking] if question.earlier else []
    last = [turn.destination for turn in question.history.latest(1) if turn.destination]
    names = [name for name in dict.fromkeys(ranked + last) if name in experts]
    return names if len(ranked) > 1 and names else list(experts)  # one name is no shortlist


def menu(catalog: Catalog, names: Sequence[str], default_name: str) -> str:
    """A line for each of these experts, and one for the default."""
    lines = [f"- {name}: {_about(catalog[name])}" for name in names]
    described = " ".join(catalog.default.description.split()).rstrip(".")
    rest = f"{described}; anything else" if described else "anything else"
    return "\n".join([*lines, f"- {default_name}: {rest}"])


class CatalogExamples:
    """Finds the catalog's examples that are worded most like a question.

    It reads only the catalog, so nothing that one user wrote can reach another's prompt. It needs
    no encoder, which a router that has only a language model would have to download.
    """

    def __init__(self, catalog: Catalog, default_name: str) -> None:
        self._default_name = default_name
        owners = {**catalog, default_name: catalog.default}
        self._rows = [(text, name) for name, expert in owners.items() for text in expert.examples]

    def shown_for(self, text: str, names: Collection[str], leaders: Sequence[str]) -> str:
        """The nearest of these experts' and the default's examples, and one for each leader."""
        if not self._rows:
            return ""
        vocabulary, index = self._index
        terms = vocabulary.tfidf(count_terms(text[:_CHARACTERS_COMPARED]))
        likeness = index.products(terms, len(self._rows))
        nearest: dict[str, list[int]] = {name: [] for name in (*names, self._default_name)}
        for row in np.argsort(-likeness, kind="stable").tolist():
            own = nearest.get(self._rows[row][1])
            if own is not None and len(own) < _EXAMPLES_OF_ONE_EXPERT:
                own.append(row)
        first = [row for name in leaders for row in nearest.get(name, [])[:1]]
        alike = [row for own in nearest.values() for row in own if likeness[row] > 0]
        rows = list(dict.fromkeys(first + sorted(alike, key=lambda row: -likeness[row])))
        shown = (self._rows[row] for row in rows[:_EXAMPLES_SHOWN])
        lines = "".join(f'"{_clipped(example)}" -> {name}\n' for example, name in shown)
        return lines and f"Examples:\n{lines}\n"

    @cached_property
    def _index(self) -> tuple[Vocabulary, InvertedIndex]:
        counted = [count_terms(text) for text, _ in self._rows]
        vocabulary = Vocabulary.fit(counted)
        vectors = [vocabulary.tfidf(terms) for terms in counted]
        return vocabulary, InvertedIndex.build(vectors, len(vocabulary.hashes))


def recent_conversation(history: History) -> str:
    """A little context, so that a follow-up can be told from a new topic."""
    lines = []
    for turn in history.latest(_RECENT_TURNS):
        speaker = f"Expert {turn.destination}" if turn.destination else "Assistant"
        lines += [f"User: {_clipped(turn.input)}", f"{speaker}: {_clipped(turn.text)}"]
    recent = "\n".join(lines) or history.summary[-2 * _RECENT_TURNS * _TURN_CHARACTERS :]
    return f"The conversation so far, for context only:\n{recent}\n\n" if recent else ""


def _about(expert: Expert) -> str:
    about = expert.description or "questions like " + " / ".join(expert.examples[:3])
    fixed = " (has one fixed reply, for exactly this)" * (expert.response is not None)
    return " ".join(about.split()) + fixed


def _clipped(text: str) -> str:
    return " ".join(text[:_TURN_CHARACTERS].split()) + "…" * (len(text) > _TURN_CHARACTERS)
