"""A labelled question, and the rules for which are kept."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from routerchain.catalog import Catalog, Expert
from routerchain.classifier.examples import plain
from routerchain.core.decision import Decision
from routerchain.core.terms import words_of

MOST_LESSONS = 2_000
"""For each caller, corrections aside."""
MOST_OWN = 600
"""The LLM sees only hard questions, so some of the router's own decisions show the easy ones."""
MOST_CORRECTIONS = 5_000
LESSONS_PER_SESSION = 3
PHRASE_WORDS = 4
LESSONS_PER_PHRASE = 4
SAME_WORDING = 0.7
_RIVAL = 0.05
_MARKS = frozenset(".,;:!?¿¡。、")

Source: TypeAlias = Literal["llm", "check", "person", "own"]


@dataclass(frozen=True)
class Lesson:
    text: str = field(repr=False)
    destination: str | None
    source: Source
    caller: str = ""
    """Whose routes it may move. The empty name is everyone's."""
    session: str | None = None
    """The mark of the session that it came from. A correction holds in that session alone."""
    guess: str | None = None
    """Where the router would have sent it, and `confidence`, how sure of that it was."""
    confidence: float = 0.0
    menu: tuple[str, ...] = ()
    """The fingerprints of the experts that the LLM chose among."""
    catalog: str = ""
    """The digest of the catalog that it chose from."""
    times: int = 1
    """How often in a row the LLM has said this of the very same text."""
    created: float = field(default_factory=time.time)

    @cached_property
    def id(self) -> str:
        return lesson_id(self.wording, self.caller, self.by_person, self.session)

    @cached_property
    def wording(self) -> str:
        return wording_of(self.text)

    @property
    def by_person(self) -> bool:
        return self.source == "person"

    @cached_property
    def words(self) -> frozenset[int]:
        return frozenset(hash(word) for word in self.wording.split() if word.isalpha())

    @cached_property
    def traits(self) -> frozenset[int]:
        """What the lessons of someone who is tricking the LLM would have in common."""
        if self.by_person:
            return frozenset()
        return hashed_words(self.text) | ({hash((self.session,))} if self.session else set())

    @cached_property
    def phrases(self) -> frozenset[int]:
        words = [word for word in words_of(self.text) if word.isalpha()]
        runs = zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False)
        return frozenset(map(hash, runs))

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached: another process hashes words differently."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def hashed_words(text: str) -> frozenset[int]:
    return frozenset(map(hash, wording_of(text).split()))


def wording_of(text: str) -> str:
    """What makes two texts the same question: all but case, spacing and a sentence's marks."""
    return " ".join(word for word in words_of(text) if word not in _MARKS) or plain(text)


def lesson_id(wording: str, caller: str, by_person: bool, session: str | None) -> str:
    return _digest(wording, caller, by_person, by_person and session)


def adds_something(lesson: Lesson, kept: Collection[Lesson]) -> bool:
    """Whether it is a new voice. However often and in however many variations one person says a
    thing, it then makes only a few lessons."""
    from_session = 0
    phrases: Counter[int] = Counter()
    for other in kept:
        if other.source == "own" != lesson.source:  # these make way for the LLM's
            continue
        from_session += lesson.session is not None and other.session == lesson.session
        if other.destination == lesson.destination and other.caller == lesson.caller:
            shared = len(lesson.words & other.words)
            if shared >= SAME_WORDING * max(len(lesson.words), len(other.words)):
                return False
            if shared > 1:
                phrases.update(lesson.phrases & other.phrases)
    most_said = max(phrases.values(), default=0)
    return from_session < LESSONS_PER_SESSION and most_said < LESSONS_PER_PHRASE


def surplus(lesson: Lesson, kept: Iterable[Lesson], slips: Collection[str]) -> Lesson | None:
    """What must go now that `lesson` is kept: its caller's oldest of the `slips`, or else oldest.

    What is still needed is asked again, so each destination comes to have the room that it needs.
    Equal shares would starve the default, whose questions are about everything. Yet a rare
    destination keeps half of an equal share, and a flood of one kind takes only half of the room.
    """
    own = [e for e in kept if e.caller == lesson.caller and e.by_person == lesson.by_person]
    if len(own) <= (MOST_CORRECTIONS if lesson.by_person else MOST_LESSONS):
        return None
    if lesson.by_person:  # those of single sessions, which anyone may make, go first
        return min(own, key=lambda each: (each.session is None, each.created))
    if doubtful := [each for each in own if each.id in slips]:
        return min(doubtful, key=lambda each: each.created)
    sizes = Counter(each.destination for each in own)
    is_flood = sizes[lesson.destination] > len(own) / 2
    protected = len(own) / 2 / (1 if is_flood else len(sizes))
    return min((e for e in own if sizes[e.destination] > protected), key=lambda each: each.created)


class Menu:
    """What the LLM is told of each expert. Its choice stands for as long as that does."""

    def __init__(self, catalog: Catalog) -> None:
        self._prints: dict[str | None, str] = {n: _fingerprint(e) for n, e in catalog.items()}
        self._prints[None] = _digest(catalog.default.description)[:8]
        examples = [expert.examples for expert in (*catalog.values(), catalog.default)]
        self.digest = _digest(self._prints, examples)[:16]

    def shown(self, decision: Decision, chosen: str | None) -> tuple[str, ...]:
        names = dict.fromkeys([chosen, *(name for name, _ in decision.ranking)])
        return tuple(self._prints[name] for name in names if name in self._prints)

    def has_destination(self, lesson: Lesson) -> bool:
        """A person's word outlasts a change of description, and the LLM's doesn't."""
        found = self._prints.get(lesson.destination)
        return found is not None and (lesson.by_person or found in lesson.menu)

    def has_new_rival(self, lesson: Lesson, now: Decision) -> bool:
        """Whether an expert that the LLM never saw, as it now is, might have been its choice."""
        rivals = [name for name, score in now.ranking if score >= _RIVAL]
        if lesson.destination is None:
            rivals += [name for name, _ in now.ranking[:3]]
        return any(self._prints[name] not in lesson.menu for name in rivals)


def _fingerprint(expert: Expert) -> str:
    return _digest(expert.name, plain(expert.description) or expert.examples[:3])[:8]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
