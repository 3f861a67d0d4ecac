"""How often a message goes to the right expert in the middle of a conversation, with no LLM.

python benchmarks/conversations/run.py            accuracy on the held-out part
python benchmarks/conversations/run.py --peer     the same, with semantic-router too

ROUTING_SETS is the folder that has sgd-dev and crosswoz-val.
"""

import argparse
import sys
from itertools import count
from pathlib import Path
from statistics import mean

from dialogues import CASE_FILES, ENGLISH_CATALOG, UNSCORED, Dialogues, as_messages, own_cases, play
from fit import Remembering

from routerchain import Catalog, Decision
from routerchain.classifier.loading import encoder_name
from routerchain.routing.local import LocalRouter

SETS = {"sgd-dev": None, "crosswoz-val": None, f"crosswoz-val, {ENGLISH_CATALOG}": "multilingual"}
"""Each with its encoder, if that isn't the default."""
OURS = "routerchain, in a session"


def strategies(catalog, routes, with_peer, encoder=None):
    """Each has a router of its own, so that none remembers another's decisions."""
    encoder = Remembering(encoder or encoder_name(catalog))

    def router():
        return LocalRouter.from_catalog(catalog, encoder, progress=False)

    def staying(choose):
        """Stay with the last expert, unless another is likely."""

        def decide(text, turns):
            return Decision(choose(text) or (turns[-1].destination if turns else None))

        return decide

    classifier, session, client, replica = router().classifier, router(), router(), router()
    prompts = (("system", str(number)) for number in count())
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
    # With a new system prompt, a conversation is one that the router has never seen.
    found["routerchain, from unseen messages"] = lambda text, turns: replica.decide(
        text, history=[next(prompts), *as_messages(turns)]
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
    print("\n" + ", ".join(f"{sum(s.kind == kind for s, _ in results)} {kind}" for kind in kinds))
    for name, results in results_by_strategy.items():
        if name.startswith("routerchain"):
            sure = [(said, made) for said, made in results if made.sure]
            print(
                f"{name}: {100 * len(sure) / len(results):.1f}% sure, {right(sure)}% of those right"
            )


def on_conversations(part, with_peer):
    for name, encoder in SETS.items():
        dialogues = Dialogues.load(name, part)
        results = {
            strategy: [
                (said, made)
                for conversation in dialogues.conversations
                for said, made in play(conversation, decide)
                if said.kind != UNSCORED
            ]
            for strategy, decide in strategies(
                dialogues.catalog, dialogues.routes, with_peer, encoder
            ).items()
        }
        table(name, ("stay", "switch", "unserved"), results)


def on_own_cases(file, part, with_peer):
    results = {}
    for name, cases in own_cases(file, part).items():
        catalog = Catalog.load(name)
        routes = [
            {"name": each.name, "description": each.description, "examples": each.examples}
            for each in catalog.values()
        ]
        for strategy, decide in strategies(catalog, routes, with_peer).items():
            results.setdefault(strategy, []).extend(
                (s, decide(s.text, turns)) for turns, s in cases
            )
    table(file, ("follow-ups", "switches", "off-topic"), results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--part", choices=["held-out", "tuning", "all"], default="held-out")
    parser.add_argument("--peer", action="store_true", help="measure semantic-router too")
    arguments = parser.parse_args()
    on_conversations(arguments.part, arguments.peer)
    for file in CASE_FILES:
        on_own_cases(file, arguments.part, arguments.peer)


if __name__ == "__main__":
    main()
