"""The conversations, their split into a tuning part and a held-out part, and playing them."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import yaml

from routerchain import Catalog, Decision, Turn

HELD_OUT_TOPICS = {"Flights", "Homes", "Music", "出租"}
"""No conversation that touches one of these is tuned on, nor is any fourth conversation."""
CASE_FILES = ("cases.yaml", "untidy.yaml")
UNSCORED = "unscored"
# A set's name may be followed by a comma and one of these, for another catalog than its own.
NO_EXAMPLES, ENGLISH_CATALOG = "descriptions only", "with sgd-dev's catalog"
IN_ENGLISH = {
    "景点": "Travel",
    "餐馆": "Restaurants",
    "酒店": "Hotels",
    "地铁": UNSCORED,
    "出租": UNSCORED,
}


class Said(NamedTuple):
    text: str
    answer: str
    destination: str | None
    kind: str


@dataclass
class Dialogues:
    catalog: Catalog
    routes: list
    conversations: list

    @classmethod
    def load(cls, name, part, without=()):
        """`part` is tuning, held-out or all. The topics in `without` lose their experts."""
        name, _, twist = name.partition(", ")
        routes = _read("sgd-dev" if twist == ENGLISH_CATALOG else name, "routes.json")
        routes = [route for route in json.loads(routes) if route["name"] not in without]
        if twist == NO_EXAMPLES:
            routes = [route | {"examples": []} for route in routes]
        renamed = (IN_ENGLISH if twist == ENGLISH_CATALOG else {}) | dict.fromkeys(without)
        lines = _read(name, "conversations.jsonl").split("\n")
        conversations = []
        for index, turns in enumerate(json.loads(line)["turns"] for line in lines if line):
            topics = {turn.get("destination") for turn in turns}
            is_tuning = index % 4 != 3 and not topics & HELD_OUT_TOPICS
            if part == "all" or is_tuning == (part == "tuning"):
                conversations.append(list(_labelled(turns, renamed)))
        return cls(Catalog.from_prompt_infos(routes), routes, conversations)


def _read(folder, file):
    return Path(os.environ["ROUTING_SETS"], folder, file).read_text("utf-8")


def _labelled(turns, renamed):
    last = UNSCORED
    for turn in turns:
        name = turn.get("destination", UNSCORED)
        name = renamed.get(name, name)
        if name == UNSCORED:
            kind = UNSCORED
        else:
            kind = "unserved" if name is None else "stay" if name == last else "switch"
            last = name
        yield Said(turn["input"], turn["answer"], name, kind)


def play(conversation, decide):
    """Each turn's decision, given the router's own earlier ones."""
    turns = []
    for said in conversation:
        decision = decide(said.text, turns)
        yield said, decision
        turns = [*turns, Turn(said.text, said.answer, decision)]


def as_messages(turns):
    return [replace(turn, decision=None) for turn in turns]


class Case(NamedTuple):
    turns: list
    said: Said


def own_cases(file, part):
    """The cases of one of the files, by bundled catalog. Earlier turns have their right experts."""
    halves = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}
    catalogs = yaml.safe_load(Path(__file__).with_name(file).read_text("utf-8"))
    return {
        name: [
            case for conversation in conversations[halves[part]] for case in _cases(conversation)
        ]
        for name, conversations in catalogs.items()
    }


def _cases(conversation):
    def named(expert):
        return None if expert == "default" else expert

    turns = [
        Turn(question, answer, Decision(named(expert), reason="labelled"))
        for question, expert, answer in conversation["turns"]
    ]
    stays = named(conversation.get("stays", conversation["turns"][-1][1]))
    for text in conversation["follow-ups"]:
        yield Case(turns, Said(text, "", stays, "follow-ups"))
    for text, expert in conversation["switches"].items():
        yield Case(turns, Said(text, "", expert, "switches"))
    for text in conversation["off-topic"]:
        yield Case(turns, Said(text, "", None, "off-topic"))
