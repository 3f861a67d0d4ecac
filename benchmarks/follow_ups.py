"""How often a message goes to the right expert in the middle of a conversation, with no LLM.

python benchmarks/follow_ups.py             the held-out half
python benchmarks/follow_ups.py --tuning    the tuning half, with its misses
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import yaml

from routerchain import EmbeddingRouterChain, RouterChain
from routerchain.core.decision import Decision
from routerchain.core.history import Turn

KINDS = ("follow-ups", "switches", "off-topic")


class Case(NamedTuple):
    router: RouterChain
    turns: list[Turn]
    text: str
    kind: str
    expected: str | None


def named(expert: str) -> str | None:
    return None if expert == "default" else expert


def read_cases(tuning: bool) -> Iterator[Case]:
    catalogs = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    for catalog, conversations in catalogs.items():
        router = EmbeddingRouterChain.from_catalog(catalog)
        for conversation in conversations[0 if tuning else 1 :: 2]:
            turns = [
                Turn(question, answer, Decision(named(expert), 1.0, (), "labelled"))
                for question, expert, answer in conversation["turns"]
            ]
            stays = conversation.get("stays", conversation["turns"][-1][1])
            for text in conversation["follow-ups"]:
                yield Case(router, turns, text, "follow-ups", named(stays))
            for text, expert in conversation["switches"].items():
                yield Case(router, turns, text, "switches", expert)
            for text in conversation["off-topic"]:
                yield Case(router, turns, text, "off-topic", None)


def last_message(case: Case) -> Decision:
    return case.router.decide(case.text)


def joined(case: Case) -> Decision:
    return case.router.decide(" ".join([*(turn.input for turn in case.turns), case.text]))


def sticky(case: Case) -> Decision:
    alone = last_message(case)
    return replace(alone, destination=alone.destination or case.turns[-1].destination)


def in_session(case: Case) -> Decision:
    return case.router.decide(case.text, history=case.turns)


def from_messages(case: Case) -> Decision:
    history = [replace(turn, decision=None) for turn in case.turns]
    return case.router.decide(case.text, history=history)


STRATEGIES: dict[str, Callable[[Case], Decision]] = {
    "The last message alone": last_message,
    "All the user's messages joined": joined,
    "The last expert instead of a fallback": sticky,
    "routerchain, in a session": in_session,
    "routerchain, from a client's messages": from_messages,
}


def report_accuracy(cases: list[Case]) -> None:
    print("| Strategy | Follow-ups | Switches | Off-topic |\n|---|---|---|---|")
    for name, decide in STRATEGIES.items():
        shares = [
            mean(decide(case).destination == case.expected for case in cases if case.kind == kind)
            for kind in KINDS
        ]
        print(f"| {name} |", " | ".join(f"{share:.0%}" for share in shares), "|")


def report_confidence(cases: list[Case]) -> None:
    decisions = [(in_session(case), case.expected) for case in cases]
    for sure in (True, False):
        group = [(made, expected) for made, expected in decisions if made.sure == sure]
        right = mean(made.destination == expected for made, expected in group)
        confidence = mean(made.confidence for made, _ in group)
        print(f"sure={sure}: {len(group)} cases, {right:.0%} right, confidence {confidence:.0%}")


def report_time(cases: list[Case]) -> None:
    """Time texts that are new to the router, since it remembers those that it has encoded."""
    padding = cycle(range(1, 20))
    for decide in (last_message, in_session, from_messages):
        times = []
        for case in cases:
            mark = " " * next(padding)
            turns = [replace(turn, input=turn.input + mark) for turn in case.turns]
            start = time.perf_counter()
            decide(case._replace(turns=turns, text=case.text + mark))
            times.append(time.perf_counter() - start)
        print(f"{decide.__name__}: {median(times) * 1000:.1f} ms a decision (median)")


def report_misses(cases: list[Case]) -> None:
    for case in cases:
        if (made := in_session(case)).destination != case.expected:
            print(f"{case.kind}: {case.text!r} went to {made.destination}, not {case.expected}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuning", action="store_true", help="use the tuning half")
    tuning = parser.parse_args().tuning
    cases = list(read_cases(tuning))
    print(f"{len(cases)} {'tuning' if tuning else 'held-out'} cases, a third of each kind")
    for report in (report_accuracy, report_confidence, report_misses if tuning else report_time):
        print()
        report(cases)


if __name__ == "__main__":
    main()
