"""What a decision costs in a conversation, as a multiple of the same message's cost alone.

    ROUTING_SETS=DATA python benchmarks/conversations/speed.py

Each message is timed alone and in its conversation in turn, so a busy machine slows both.
A cell has the ratio of the medians, and then of the means.
"""

import json
import os
import sys
import time
from functools import partial
from itertools import chain, product
from pathlib import Path
from statistics import median

from dialogues import Dialogues, Said, play

from routerchain import Catalog, EmbeddingRouterChain
from routerchain.classifier import load_encoder

CONVERSATIONS = 60
LONG_ANSWER = 2000
LONG_CONVERSATION = 200
TIMED_TURNS = 200
UNSEEN_EVERY = 11
"""A replica gets so few of the messages that it has seen none of the turns that it reads."""
WARM_UP = [
    "Why?",
    "Please set a timer for twelve minutes",
    "No, I don't want that, and also 'thsi'",
]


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
    """For each way of asking, pairs of a message's processor time and its time alone."""
    alone, session, client, *replicas = routers = [
        EmbeddingRouterChain.from_catalog(catalog) for _ in range(5)
    ]
    for router, text in product(routers, WARM_UP):
        router.decide(text, history=[("user", "Warm up"), ("assistant", "Done.")])
    encoder, pairs = load_encoder(None, catalog), ([], [], [], [])

    def timed(router, text, history):
        encoder._tokens.cache_clear()  # no router may gain from another's having read the text
        start = time.process_time()
        decision = router.decide(text, history=history)
        return time.process_time() - start, decision

    def decide(number, text, turns):
        lone, _ = timed(alone, text, None)
        taken, decision = timed(session, text, turns)
        times = [taken, timed(client, text, as_sent(turns))[0]]
        if len(turns) % UNSEEN_EVERY == number % UNSEEN_EVERY:
            for replica, history in zip(replicas, (turns, as_sent(turns)), strict=True):
                times.append(timed(replica, text, history)[0])
        if len(turns) >= untimed:
            for own, each in zip(pairs, times, strict=False):
                own.append((each, lone))
        return decision

    for number, conversation in enumerate(conversations):
        list(play(conversation, partial(decide, number)))
    return pairs


def ratios(pairs):
    times, alone = zip(*pairs, strict=True)
    return f"{median(times) / median(alone):.1f}, {sum(times) / sum(alone):.1f}"


def main(only=""):
    columns = "Alone, in ms | Session | `messages` | Unseen session | Unseen `messages`"
    print(f"| Conversations | {columns} |\n|---{'|--:' * 5}|")
    for label, *shape in shapes():
        if only in label:
            pairs = seconds(*shape)
            alone = 1000 * median(lone for _, lone in pairs[0])
            print(f"| {label} | {alone:.2f} |", " | ".join(map(ratios, pairs)), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
