"""Streams of questions, a model that answers as recorded, and playing one to the other."""

import json
import os
import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from langchain_core.language_models import SimpleChatModel

from routerchain import CascadeRouterChain, Catalog, Expert


class Asked(NamedTuple):
    text: str
    truth: str | None
    llm: str | None


class Played(NamedTuple):
    calls: int
    """To the LLM since the question before, checks included."""
    right: bool


@dataclass
class Stream:
    routes: list
    questions: list[Asked]

    @classmethod
    def load(cls, name):
        folder = Path(os.environ["ROUTING_SETS"], name)
        lines = next(folder.glob("*.jsonl")).read_text("utf-8").split("\n")
        rows = [json.loads(line) for line in lines if line]
        questions = [Asked(r["input"], r["destination"], r.get("llm")) for r in rows]
        return cls(json.loads((folder / "routes.json").read_text("utf-8")), questions)

    def simulated(self, error, *, routes=None, examples=None, unserved=0.2, most=3000):
        """Shuffled, with some of the routes, and a teacher who errs at random at that rate."""
        chance = random.Random(1)
        kept = chance.sample(self.routes, routes or len(self.routes))
        kept = [route | {"examples": route.get("examples", [])[:examples]} for route in kept]
        names = [route["name"] for route in kept]
        shuffled = chance.sample(self.questions, len(self.questions))
        served = [each for each in shuffled if each.truth in names]
        others = [each._replace(truth=None) for each in shuffled if each.truth not in names]
        questions = served + others[: round(len(served) * unserved / (1 - unserved))]
        chance.shuffle(questions)

        def answer(truth):
            wrong = chance.choice([name for name in (*names, None) if name != truth])
            return wrong if chance.random() < error else truth

        return Stream(kept, [each._replace(llm=answer(each.truth)) for each in questions[:most]])

    def with_questions(self, questions):
        return replace(self, questions=list(questions))

    def catalog(self):
        return Catalog(
            Expert(route["name"], route.get("description", ""), tuple(route.get("examples", ())))
            for route in self.routes
        )

    def router(self, **options):
        llm = Recorded(answers={each.text: each.llm for each in self.questions})
        return CascadeRouterChain.from_catalog(self.catalog(), llm, **options), llm


class Recorded(SimpleChatModel):
    answers: Any
    calls: int = 0

    @property
    def _llm_type(self):
        return "recorded"

    def _call(self, messages, *args, **kwargs):
        self.calls += 1
        asked = messages[-1].text.partition("\nMessage: ")[2].removesuffix("\n\nExpert:")
        return self.answers[asked] or "DEFAULT"


def play(router, llm, questions, wait_every=25):
    played, calls = [], llm.calls
    for number, (text, truth, _) in enumerate(questions, 1):
        right = router.decide(text).destination == truth
        if wait_every and number % wait_every == 0:
            router.wait()
        now = llm.calls
        played.append(Played(now - calls, right))
        calls = now
    return played


def shares(played):
    """The percentages decided locally, and rightly."""
    calls, right = map(sum, zip(*played, strict=True))
    return 100 - 100 * calls / len(played), 100 * right / len(played)


def _simulated(name, error, **options):
    return lambda: Stream.load(name).simulated(error, **options)


STREAMS = {
    "banking77-gpt4": lambda: Stream.load("banking77-gpt4"),
    "clinc20-descriptions": lambda: Stream.load("clinc20-descriptions"),
    "hint3, 10% wrong": _simulated("hint3-sofmattress", 0.1, unserved=0.45),
    "clinc40, descriptions, 15% wrong": _simulated("clinc150-10shot", 0.15, routes=40, examples=0),
    # No constant was chosen by those below.
    "clinc150, 3 examples, 5% wrong": _simulated("clinc150-10shot", 0.05, examples=3, most=4000),
    "xsid, 5 examples, never wrong": _simulated("xsid-english-catalog", 0),
    "subjects in Chinese, 10% wrong": _simulated("subjects-chinese", 0.1, examples=2),
}
