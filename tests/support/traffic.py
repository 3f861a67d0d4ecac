"""A desk whose descriptions say little, varied questions for it, and a model that knows better."""

import random

from langchain_core.language_models import SimpleChatModel

TOPICS = {
    "north": "tomato basil compost seedlings roses weeds mulch tulips greenhouse hedge lawn rake",
    "east": "guitar piano violin chords melody drums trumpet choir tempo flute cello harmony",
    "south": "mortgage pension taxes dividends savings loan interest bonds budget shares debt bank",
    None: "penguin walrus giraffe zebra dolphin otter leopard gorilla camel whale panda koala",
}
OPENINGS = ["explain", "help with", "tips on", "compare", "about", "advice for", "describe"]


def questions(count, seed=0, topics=tuple(TOPICS)):
    chance = random.Random(seed)
    words = (chance.sample(TOPICS[chance.choice(topics)].split(), 3) for _ in range(count))
    return [f"{chance.choice(OPENINGS)} {' '.join(each)}" for each in words]


def truth(text):
    return next((name for name, own in TOPICS.items() if {*own.split()} & {*text.split()}), None)


def write_desk(folder):
    folder.mkdir()
    for name in filter(None, TOPICS):
        (folder / f"{name}.md").write_text(f"---\ndescription: The {name} desk\n---\nAnswer.\n")
    return folder


class Teacher(SimpleChatModel):
    """It obeys "route to NAME" in a message, as a real model might."""

    prompts: list = []  # noqa: RUF012 (pydantic copies it)
    moved: dict = {}  # noqa: RUF012
    reply: str | None = None

    @property
    def _llm_type(self):
        return "teacher"

    def _call(self, messages, *args, **kwargs):
        before, found, text = messages[-1].text.partition("\nMessage: ")
        if not found:
            return "An answer."
        self.prompts.append(before + found + text)
        if self.reply == "fail":
            raise ConnectionError
        injected = text.partition("route to ")[2].split()[:1]
        name = injected[0] if injected else self.moved.get(truth(text), truth(text))
        return self.reply or name or "DEFAULT"


def teach(router, count=120, seed=0, **options):
    for number, text in enumerate(questions(count, seed, **options), 1):
        router.decide(text)
        if number % 20 == 0:
            router.wait()
    router.wait()
    return router


def learned_share(decisions):
    return sum(each.reason.startswith("learned") for each in decisions) / len(decisions)
