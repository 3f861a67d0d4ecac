"""What a decision costs in a conversation, as a multiple of the same message's cost alone.

    ROUTING_SETS=DATA python benchmarks/conversations/speed.py

Each message is timed alone and in its conversation in turn, so a busy machine slows both.
"""

import json
import os
import sys
import time
from itertools import chain
from pathlib import Path

from dialogues import Dialogues, Said, play

from routerchain import Catalog
from routerchain.routing.local import LocalRouter

CONVERSATIONS = 40
LONG_ANSWER = 2000
LONG_CONVERSATION = 200
TIMED_TURNS = 100


def with_long_answers(conversations):
    """Each answer becomes a Markdown list, with a link, of itself over and over."""

    def long(said):
        item = f"\n- {said.answer} — see [the page](https://example.org)"
        return said._replace(answer=said.answer + item * (LONG_ANSWER // len(item)))

    return [list(map(long, conversation)) for conversation in conversations]


def joined(conversations):
    return [list(chain(*conversations))[: LONG_CONVERSATION + TIMED_TURNS]]


def large_catalog():
    """CLINC150 has no conversations, so its questions are strung together, five at a time."""
    folder = Path(os.environ["ROUTING_SETS"], "clinc150-full")
    routes = json.loads((folder / "routes.json").read_text("utf-8"))
    lines = (folder / "cases.jsonl").read_text("utf-8").splitlines()[::11]
    turns = [
        Said(json.loads(line)["input"], f"Done ({n}).", None, "") for n, line in enumerate(lines)
    ]
    turns = turns[::2] + turns[1::2]
    return Catalog.from_prompt_infos(routes), [turns[i : i + 5] for i in range(0, len(turns), 5)]


def shapes():
    """A label, a catalog, conversations, and how many turns come before the first that is timed."""
    sgd, crosswoz = (Dialogues.load(name, "held-out") for name in ("sgd-dev", "crosswoz-val"))
    some, rest = sgd.conversations[:CONVERSATIONS], joined(sgd.conversations[CONVERSATIONS:])
    large, strung = large_catalog()
    yield "sgd-dev", sgd.catalog, some, 1
    yield "crosswoz-val", crosswoz.catalog, crosswoz.conversations[:CONVERSATIONS], 1
    yield "Answers of 2,000 characters", sgd.catalog, with_long_answers(some), 1
    yield "After 200 turns", sgd.catalog, rest, LONG_CONVERSATION
    yield (
        "After 200 turns with such answers",
        sgd.catalog,
        with_long_answers(rest),
        LONG_CONVERSATION,
    )
    yield "15,000 examples, with sgd-dev's messages", large, some, 1
    yield "15,000 examples, with a new request each turn", large, strung, 1


def as_sent(turns):
    """New strings each time, as a server gets them."""
    pairs = [pair for turn in turns for pair in [("user", turn.input), ("assistant", turn.text)]]
    return json.loads(json.dumps([{"role": role, "content": text} for role, text in pairs]))


def seconds(catalog, conversations, untimed):
    """Each message's processor time alone, in a session and from a client's messages."""
    routers = [LocalRouter.from_catalog(catalog, progress=False) for _ in range(3)]
    for router in routers:
        router.decide("Why?", history=[("user", "Warm up"), ("assistant", "Done.")])
    times = [[], [], []]

    def decide(text, turns):
        for router, history, own in zip(routers, (None, turns, as_sent(turns)), times, strict=True):
            forget_tokens(router)
            start = time.process_time()
            decision = router.decide(text, history=history)
            if len(turns) >= untimed:
                own.append(time.process_time() - start)
        return decision

    for conversation in conversations:
        list(play(conversation, decide))
    return times


def forget_tokens(router):
    """The routers share an encoder, and none may gain from another's having read the message."""
    router.classifier._encoder._tokens.cache_clear()


def main(only=""):
    print("| Conversations | Alone, in ms | In a session | From a client's messages |")
    print("|---|--:|--:|--:|")
    for label, *shape in shapes():
        if only in label:
            alone, *others = times = seconds(*shape)
            ratios = " | ".join(f"{sum(each) / sum(alone):.2f}" for each in others)
            print(f"| {label} | {1000 * sum(alone) / len(times[0]):.2f} | {ratios} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
