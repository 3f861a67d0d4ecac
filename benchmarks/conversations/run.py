"""How often a message goes to the right expert in the middle of a conversation, with no LLM.

python benchmarks/conversations/run.py            accuracy on the held-out part
python benchmarks/conversations/run.py --peer     the same, with semantic-router too
python benchmarks/conversations/run.py --time     a decision's time, beside a lone one's

ROUTING_SETS is the folder that has sgd-dev and crosswoz-val.
"""

import argparse
import sys
import time
from itertools import chain
from pathlib import Path
from statistics import mean, median

from dialogues import UNSCORED, Dialogues, as_messages, own_cases, play
from fit import Remembering

from routerchain import Catalog, Decision
from routerchain.classifier.loading import encoder_name
from routerchain.routing.local import LocalRouter

SETS = ("sgd-dev", "crosswoz-val")
OURS = "routerchain, in a session"


def strategies(catalog, routes, with_peer):
    """Each has a router of its own, so that none remembers another's decisions."""
    encoder = Remembering(encoder_name(catalog))

    def router():
        return LocalRouter.from_catalog(catalog, encoder, progress=False)

    def staying(choose):
        """Stay with the last expert, unless another is likely."""

        def decide(text, turns):
            return Decision(choose(text) or (turns[-1].destination if turns else None))

        return decide

    classifier, session, client = router().classifier, router(), router()
    found = {
        "The last message alone": lambda text, _: classifier.decide(text),
        "Stay unless another expert is likely": staying(lambda t: classifier.decide(t).destination),
    }
    if with_peer:
        choose = peer(encoder, routes)
        found["semantic-router"] = lambda text, _: Decision(choose(text))
    found[OURS] = lambda text, turns: session.decide(text, history=turns)
    found["routerchain, from a client's messages"] = lambda text, turns: client.decide(
        text, history=as_messages(turns)
    )
    return found


def peer(encoder, routes):
    """semantic-router with its default threshold, on the vectors of the encoder that we use."""
    sys.path.append(str(Path(__file__).parent.parent / "routing"))
    from peers import semantic_router

    class Ours:
        def embed_documents(self, texts):
            return encoder.encode(texts).tolist()

    router = semantic_router(routes, Ours())
    return lambda text: router(text).name


def right(results, kind=None):
    hits = [
        made.destination == said.destination for said, made in results if kind in (None, said.kind)
    ]
    return f"{100 * mean(hits):.1f}" if hits else ""


def table(title, kinds, results_by_strategy):
    print(f"\n| {title} | All | {' | '.join(kind.capitalize() for kind in kinds)} |")
    print("|---" * (len(kinds) + 2) + "|")
    for name, results in results_by_strategy.items():
        print(f"| {name} |", " | ".join(right(results, kind) for kind in (None, *kinds)), "|")
    results = results_by_strategy[OURS]
    sure = [(said, made) for said, made in results if made.sure]
    counts = ", ".join(f"{sum(said.kind == kind for said, _ in results)} {kind}" for kind in kinds)
    share = 100 * len(sure) / len(results)
    print(f"\n{counts}. {share:.1f}% are sure, and {right(sure)}% of those right.")


def accuracy(part, with_peer):
    for name in SETS:
        dialogues = Dialogues.load(name, part)
        results = {
            strategy: [
                (said, made)
                for conversation in dialogues.conversations
                for said, made in play(conversation, decide)
                if said.kind != UNSCORED
            ]
            for strategy, decide in strategies(
                dialogues.catalog, dialogues.routes, with_peer
            ).items()
        }
        table(name, ("stay", "switch", "unserved"), results)

    results = {}
    for name, cases in own_cases(part).items():
        catalog = Catalog.load(name)
        routes = [
            {"name": each.name, "description": each.description, "examples": each.examples}
            for each in catalog.values()
        ]
        for strategy, decide in strategies(catalog, routes, with_peer).items():
            results.setdefault(strategy, []).extend(
                (s, decide(s.text, turns)) for turns, s in cases
            )
    table("Our own cases", ("follow-ups", "switches", "off-topic"), results)


def timing(part):
    """Each turn is timed alone and in its conversation in turn, so a busy machine slows both."""
    print("| Milliseconds: median, mean | Alone | In a session | From a client's messages |")
    print("|---|---|---|---|")
    for name in SETS:
        dialogues = Dialogues.load(name, part)
        for label, conversations in [
            (name, dialogues.conversations[:40]),
            (f"{name}, as one long conversation", [list(chain(*dialogues.conversations[40:55]))]),
        ]:
            times = time_turns(dialogues.catalog, conversations)
            cells = [f"{1000 * median(each):.2f}, {1000 * mean(each):.2f}" for each in times]
            print(f"| {label} |", " | ".join(cells), "|")


def time_turns(catalog, conversations):
    routers = [LocalRouter.from_catalog(catalog, progress=False) for _ in range(3)]
    for router in routers:
        router.decide("Why?", history=[("user", "Warm up"), ("assistant", "Done.")])
    times = [[], [], []]

    def decide(text, turns):
        for router, history, own in zip(
            routers, (None, turns, as_messages(turns)), times, strict=True
        ):
            start = time.process_time()
            decision = router.decide(text, history=history)
            if turns:
                own.append(time.process_time() - start)
        return decision

    for conversation in conversations:
        list(play(conversation, decide))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--part", choices=["held-out", "tuning", "all"], default="held-out")
    parser.add_argument("--peer", action="store_true", help="measure semantic-router too")
    parser.add_argument("--time", action="store_true", help="measure time, and not accuracy")
    arguments = parser.parse_args()
    if arguments.time:
        timing(arguments.part)
    else:
        accuracy(arguments.part, arguments.peer)


if __name__ == "__main__":
    main()
