"""Chatbots' intents, with their questions and set replies: intents.json, and Rasa's files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from routerchain.catalog.expert import DEFAULT, Expert, Lines
from routerchain.catalog.formats.nodes import Node, refuse
from routerchain.catalog.formats.syntax import reporting
from routerchain.catalog.importers.draft import Draft, Keys, has_value, texts_of
from routerchain.catalog.importers.prompts import as_text
from routerchain.catalog.problems import Report
from routerchain.catalog.template import BUILT_IN, variables_of
from routerchain.core.errors import excerpt

QUESTION_KEYS = ("patterns", "examples", "utterances", "questions", "training_phrases", "text")
RASA_KEYS = ("nlu", "responses", "rules", "stories", "rasa_nlu_data")

_HEADING = re.compile(r"^## *+(intent|synonym|regex|lookup): *+(.+)$", re.MULTILINE)
_FALLBACK = re.compile(r"no[_ -]?(?:answer|match|response)|fallback|unknown|", re.IGNORECASE)
_ENTITY = re.compile(r"\[([^\[\]]++)\](?:\([^()]++\)|\{[^{}]++\}|\[ *+\{[^\[\]]*+\])")
_BULLET = re.compile(r"^[-*+] *+")


def import_intents(node: Node, path: Path, draft: Draft) -> None:
    """A list of intents, or a mapping by name, alone or under `intents`."""
    left_out = []
    if isinstance(node.value, dict):
        left_out = [key for key in node.value if key != "intents"]
        node = node.value["intents"]
    intents = node.value if isinstance(node.value, list | dict) else []
    for key, intent in intents.items() if isinstance(intents, dict) else enumerate(intents):
        keys = Keys(intent if isinstance(intent.value, dict) else Node({"patterns": intent}))
        name = "/".join(keys.texts("tag", "intent", "name", "label"))
        name = name or (key if isinstance(key, str) else "")
        questions = keys.texts(*QUESTION_KEYS)
        replies = keys.texts("responses", "response", "answers", "answer")
        if not questions and _FALLBACK.fullmatch(name) and DEFAULT not in draft.experts:
            draft.note(path, f"{excerpt(name)} has no questions, and became the default expert.")
            name = DEFAULT
        response = _first(name, replies, path, draft)
        draft.add(
            Expert(
                name,
                keys.text("description"),
                tuple(dict.fromkeys(questions)),
                response=response and as_text(response),
                path=path,
                lines=Lines(intent.line),
            )
        )
        left_out += keys.unread()
    draft.note_left_out(path, "Keys", left_out)


def _first(name: str, replies: list[str], path: Path, draft: Draft) -> str | None:
    """A bot picks one of its replies at random, and an expert has one fixed response."""
    others = (excerpt(each) for each in replies[1:] if each != replies[0])
    draft.note_left_out(path, f"Other responses of {excerpt(name)}", others)
    return replies[0] if replies else None


def rasa_markdown(text: str) -> dict[str, Any] | None:
    """Rasa 1's nlu.md in the form of nlu.yml, or None for any other text."""
    before, *pieces = _HEADING.split(re.sub(r"<!--[^<]*?-->", "", text))
    if before.strip() or not pieces:
        return None
    sections = zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    return {"nlu": [{kind: name.strip(), "examples": lines} for kind, name, lines in sections]}


def import_rasa(draft: Draft) -> None:
    """Read all of Rasa's files at once: intents, responses and the rules that join them."""
    responses = {
        name: (path, variations)
        for path, data in draft.rasa.items()
        if isinstance(data.get("responses"), dict)
        for name, variations in data["responses"].items()
    }
    actions, unused = _actions(draft), dict(responses)
    for path, data in draft.rasa.items():
        with reporting(Report(path, draft.problems)):
            for name, examples in _intents(data, path, draft).items():
                names = actions.get(name, (f"utter_{name}",))
                if not responses.keys() >= set(names):  # some action is code
                    names = ()
                said = (_said(each, *responses[each], draft) for each in names if each in responses)
                response = "\n\n".join(filter(None, said)) or None
                draft.add(Expert(name, "", tuple(examples), response=response, path=path))
                for each in names:
                    unused.pop(each, None)
    for path, data in draft.rasa.items():
        own = (name for name, (file, _) in unused.items() if file == path)
        draft.note_left_out(path, "Responses that no one intent leads to, and are", own)
        if data.get("rules") or data.get("stories"):
            draft.note(path, "Of rules and stories, only the reply to an opening intent is taken.")
        rest = (key for key in data if key not in ("version", *RASA_KEYS) and has_value(data[key]))
        draft.note_left_out(path, "Sections", rest)


def _intents(data: dict[str, Any], path: Path, draft: Draft) -> dict[str, dict[str, None]]:
    items = data.get("nlu") or []
    left_out = []
    if isinstance(old := data.get("rasa_nlu_data"), dict):
        items = [{**each, "examples": [each]} for each in _mappings(old.get("common_examples"))]
        left_out = [key for key in old if key != "common_examples" and old[key]]
    if _mappings(items) != items:
        refuse(None, "'nlu' is not a list of intents.", "Start each with '- intent: NAME'.")
    intents: dict[str, dict[str, None]] = defaultdict(dict)
    for item in items:
        if not isinstance(item.get("intent"), str):
            left_out += [f"{key} {excerpt(str(item[key]))}" for key in list(item)[:1]]
            continue
        texts = list(_examples(item.get("examples")))
        plain = [_ENTITY.sub(r"\1", text) for text in texts]
        intents[item["intent"]].update(dict.fromkeys(plain))
        left_out += ["entity annotations (their words stay)"] * (plain != texts)
        left_out += ["metadata"] * ("metadata" in item)
    draft.note_left_out(path, "Training data", left_out)
    return intents


def _examples(examples: Any) -> Iterator[str]:
    if isinstance(examples, str):
        lines = (line.strip() for line in examples.split("\n"))
        examples = [_BULLET.sub("", line) for line in lines if not line.startswith("#")]
    for each in examples if isinstance(examples, list) else ():
        yield from map(str.strip, texts_of(each.get("text") if isinstance(each, dict) else each))


def _actions(draft: Draft) -> dict[str, tuple[str, ...]]:
    """What follows an intent: by a rule, or else in every story that opens with it."""
    actions: dict[str, tuple[str, ...]] = {}
    for section in ("stories", "rules"):
        found = defaultdict(set)
        for data in draft.rasa.values():
            for flow in _mappings(data.get(section)):
                first, *rest = _mappings(flow.get("steps")) or [{}]
                steps = takewhile(lambda step: not step.keys() & {"intent", "user", "or"}, rest)
                names = tuple(str(step["action"]) for step in steps if "action" in step)
                for opening in () if flow.get("condition") else _mappings(first.get("or", [first])):
                    found[str(opening.get("intent"))].add(names)
        actions |= {intent: each.pop() if len(each) == 1 else () for intent, each in found.items()}
    return actions


def _said(name: str, path: Path, variations: Any, draft: Draft) -> str | None:
    """A response's text. Its `{slots}` are variables."""
    variations = _mappings(variations)
    extras = (key for each in variations for key in each if key != "text")
    draft.note_left_out(path, f"Parts of {excerpt(name)}", extras)
    variations.sort(key=lambda each: bool(each.keys() & {"condition", "channel"}))
    text = _first(name, texts_of([each.get("text") for each in variations]), path, draft)
    return text and (as_text(text) if variables_of(text) & BUILT_IN else text).strip()


def _mappings(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
