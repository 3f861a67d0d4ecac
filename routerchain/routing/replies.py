"""Finding the decision in a routing model's reply, and refusing to guess when there isn't one."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from routerchain.core.errors import LimitError, excerpt
from routerchain.core.names import match_name
from routerchain.limits import REPLY_CHARACTERS
from routerchain.routing.loose_json import OBJECT_START, Members, ObjectReader, Text

_TAG = r"(?:\w{1,9}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratchpad)"
_THINKING = rf"[<◁]{_TAG}[>▷]|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)"
_THOUGHT = (
    rf"[<◁]/{_TAG}[>▷]|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final|<channel\|>"
    "|assistantfinal"
)
_NEW_INPUT = r"<<\s?INPUT\s?>>|^[#* ]{0,5}(?:input|question|user|human|q|问题|输入)\**[:：]"
_LANDMARK = re.compile(
    rf"(?P<thinking>{_THINKING})|(?P<thought>{_THOUGHT})|(?P<input>{_NEW_INPUT})|{OBJECT_START}",
    re.I | re.M,
)
_END_OF_THOUGHT = re.compile(_THOUGHT, re.I)
_EXAMPLE = re.compile(r"example|e\.g\.|例", re.I)

_PASTED_NAME = re.compile(
    r"""["'“‘{,] ?destination[\\"'”’]*\s*[:：][\s\\"'“‘]*([^"'”’,}\\\n]*)""", re.I
)
_BLANK = r"<+[^<>]*>+|\[[\w ']*\]|\$?\{+ ?\w* ?\}+|[.…-]*|string"
_NO_NAME = re.compile(rf"{_BLANK}|(?:the )?name of .*|.* or \W?DEFAULT\W?", re.I)
_NO_REWRITE = re.compile(
    rf"{_BLANK}|n/a|none|null|default|unchanged|same"
    r"|(?:.*version of |same as )?(?:the )?(?:original |user's |user )?(?:input|question)\.?",
    re.I,
)

_ANSWER = "(?:expert|destination|route|answer|name|category|choice|output|专家|答案)"
_LABEL = re.compile(
    rf"\W{{0,6}}(?:(?:the|best|final|chosen|selected) ){{0,3}}{_ANSWER}"
    r"(?: name| for th[\w ]{1,20}?)?\W{0,2}(?:[:：]| is:? )",
    re.I,
)
_MARKUP = re.compile(
    rf"```(?:[a-z]+\r?\n(?!```))?|<\|\w+\|>|</?(?:s|{_ANSWER})>|[\ufeff\u200b]", re.I
)
_WORDS = re.compile(r"\w\W++\w")
_LINES_CHECKED = 100


class UnreadableReply(ValueError):
    """The reply doesn't say which destination to use, or says several things."""


class _NoDecision(Exception):
    """Carries the cause up to `read_reply`, which adds the excerpt."""


class _Choice(NamedTuple):
    name: Any
    rewrite: Any
    others: dict[str, Any]


def read_reply(
    reply: str,
    *,
    question: str | None = None,
    names: Collection[str] = (),
    cut_off: bool = False,
    unwrap: bool = True,
) -> dict[str, Any]:
    """Return the reply's `destination`, its `next_inputs` and any other keys it has.

    `destination` is the name as written, which may not be one of `names`, or None for a JSON null.
    `next_inputs` is None unless the reply has a complete, usable rewrite of `question`. A reply
    with no JSON may be just one of `names`, or DEFAULT, and then comes back in that spelling.
    `cut_off` says that the model was stopped before its end. With `unwrap`, a
    `next_inputs` of `{"input": "text"}` is read as "text".
    """
    try:
        return _Reading(reply, question or "", tuple(names), cut_off, unwrap).decision()
    except (_NoDecision, LimitError) as cause:
        raise UnreadableReply(
            f"The router's reply can't be read, because {cause}: {excerpt(reply)}"
        ) from None


class _Reading:
    """One reply, and what is known about the request that it answers."""

    def __init__(
        self, reply: str, question: str, names: Collection[str], cut_off: bool, unwrap: bool
    ) -> None:
        if len(reply) > REPLY_CHARACTERS:
            raise LimitError(f"it is longer than {REPLY_CHARACTERS:,} characters")
        self.reply = reply
        self.question = question
        self.names = names
        self.cut_off = cut_off
        self.unwrap = unwrap
        self.pasted_names = {name.strip().lower() for name in _PASTED_NAME.findall(question)}
        self.typed_tags = set(re.findall(f"{_THINKING}|{_THOUGHT}", question, re.I))

    def decision(self) -> dict[str, Any]:
        choices, prose = self._scan()
        if not choices:
            return {"destination": self._bare_name("\n".join(prose)), "next_inputs": None}
        if self.cut_off and _WORDS.search(prose[0]) and _WORDS.search(prose[-1]):
            raise _NoDecision("it was cut off in what may be reasoning")
        return self._agreed(choices)

    def _scan(self) -> tuple[list[_Choice], list[str]]:
        """Split the reply, less its reasoning, into the model's own choices and other prose."""
        reader = ObjectReader(self.reply, self.question)
        choices: list[_Choice] = []
        prose: list[str] = []
        at = start = 0
        while found := _LANDMARK.search(self.reply, at):
            at = found.end()
            if found["input"] and self._is_invented(found, choices, prose):
                return choices, [*prose, self.reply[start : found.start()], ""]
            if found["input"] or self._is_mention(found):
                continue
            prose.append(self.reply[start : found.start()])
            if found["thinking"]:
                at = self._after_reasoning(found)
            elif found["thought"]:  # the opening tag was in the prompt: all so far was reasoning
                choices, prose = [], [""]
            else:
                members, at = reader.read(at)
                choices += filter(self._is_own, _choices(members))
            start = at
        return choices, [*prose, self.reply[start:]]

    def _is_mention(self, tag: re.Match[str]) -> bool:
        """Whether a tag from the question is being talked about in the middle of a line."""
        return tag[0] in self.typed_tags and tag.start() > 0 and self.reply[tag.start() - 1] != "\n"

    def _after_reasoning(self, opening: re.Match[str]) -> int:
        for tag in _END_OF_THOUGHT.finditer(self.reply, opening.end()):
            closes_another = "/" in tag[0] and tag[0][2:6].lower() != opening[0][1:5].lower()
            if not closes_another and not self._is_mention(tag):
                return tag.end()
        raise _NoDecision("its reasoning never ends")

    def _is_invented(
        self, heading: re.Match[str], choices: list[_Choice], prose: list[str]
    ) -> bool:
        """Whether the model goes on to make up another question to answer."""
        following = self.reply[heading.end() : heading.end() + 100]
        if self.question and self.question[:80].strip() in following:
            return False
        if choices:
            return not _EXAMPLE.search(prose[0][-100:])
        # At the start of a reply, "Question:" is more likely the real one in other words.
        return bool(self.question and (prose or heading[0].startswith("<<")))

    def _is_own(self, choice: _Choice) -> bool:
        """False for a copy of the prompt's format example, or of JSON that the user sent."""
        name = choice.name.value.strip() if isinstance(choice.name, Text) else "null"
        if _NO_NAME.fullmatch(name) and match_name(name, self.names) is None:
            return False
        if name.lower() not in self.pasted_names:
            return True
        rewrite = self._rewrite(choice.rewrite)
        return isinstance(rewrite, str) and (
            rewrite == self.question or rewrite not in self.question
        )

    def _agreed(self, choices: list[_Choice]) -> dict[str, Any]:
        """Merge the choices into one, if they are all the same choice."""
        first, last = choices[0], choices[-1].name
        name = _name(first.name)
        if isinstance(last, Text) and not last.ended and (name or "").startswith(last.value):
            choices = choices[:-1]  # a repeat, cut off
        written = {_name(choice.name) or "DEFAULT" for choice in choices}
        if len(written) > 1 and len({self._known(each) or each for each in written}) > 1:
            raise _NoDecision("it gives more than one destination")
        rewrite = self._rewrite(first.rewrite)
        if any(self._rewrite(choice.rewrite) not in (None, rewrite) for choice in choices[1:]):
            rewrite = None
        others = {key: _plain(value) for key, value in first.others.items() if key}
        return {"destination": name, "next_inputs": rewrite, **others}

    def _rewrite(self, value: Any) -> Any:
        """What to send on, if it is certain to be all that the model meant."""
        value = _unwrapped(value) if self.unwrap else value
        if isinstance(value, Members):
            return _plain(value) if value and _is_certain(value) else None
        if not isinstance(value, Text):
            return None
        if value.value == self.question:
            return self.question or None
        text = value.value.strip()
        abridged = text.endswith(("...", "…")) and len(text) < len(self.question)
        useless = abridged or text in self.names or _NO_REWRITE.fullmatch(text)
        return value.value if value.certain and not useless else None

    def _bare_name(self, prose: str) -> str:
        """Read a reply without JSON: a name first, or a labelled one last, and no other name."""
        first, newline, rest = _MARKUP.sub("", prose).lstrip().partition("\n")
        if name := self._name_on(first):
            rest = re.split(_NEW_INPUT, rest, maxsplit=1, flags=re.I | re.M)[0]
        elif not self.cut_off:
            last = rest.strip().rpartition("\n")[2]
            name = self._name_on(last) if _LABEL.match(last) and last not in self.question else None
        if name is None:
            raise _NoDecision("it names no destination")
        # A name is known to be complete only if more text after it would leave it the same.
        if self.cut_off and not newline and self._name_on(first + "x") != name:
            raise _NoDecision("the destination's name may be cut off")
        lines = rest.split("\n", _LINES_CHECKED)[:_LINES_CHECKED]
        if any(self._name_on(line) not in (None, name) for line in lines):
            raise _NoDecision("it gives more than one destination")
        return name

    def _name_on(self, line: str) -> str | None:
        line = line.strip().lstrip("#->• ")
        label = _LABEL.match(line)
        return (self._known(line[label.end() :]) if label else None) or self._known(line)

    def _known(self, name: str) -> str | None:
        if name.strip(" \"'`*.") == "DEFAULT":  # even beside a destination named "default"
            return "DEFAULT"
        return match_name(name, self.names) or match_name(name, ["DEFAULT"])


def _choices(value: Any) -> Iterator[_Choice]:
    """Every destination given in `value`, or in the objects that it wraps."""
    if isinstance(value, Members):
        names = [item for key, item in value if _role(key) == "destination"]
        rewrites = [item for key, item in value if _role(key) == "nextinput"]
        others = {k: item for k, item in value if _role(k) not in ("destination", "nextinput")}
        rewrite = rewrites[0] if len(rewrites) == 1 else None
        yield from (_Choice(_unwrapped(name), rewrite, others) for name in names)
        value = [] if names else list(others.values())
    if isinstance(value, list):
        for item in value:
            yield from _choices(item)


def _role(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower().removesuffix("s")


def _unwrapped(value: Any) -> Any:
    """The string in `["text"]` or `{"input": "text"}`; any other value as it is."""
    if isinstance(value, list) and len(value) == 1:
        item = value[0][1] if isinstance(value, Members) else value[0]
        if isinstance(item, Text):
            return item
    return value


def _name(value: Any) -> str | None:
    if value is None:
        return None
    if type(value) is int:
        return str(value)
    if not isinstance(value, Text):
        raise _NoDecision("its destination is not one name")
    if not value.ended:
        raise _NoDecision("the destination's name is cut off or badly quoted")
    return value.value.strip()


def _is_certain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_certain, value))
    return not isinstance(value, Text) or value.certain


def _plain(value: Any) -> Any:
    """Turn what was read into ordinary JSON values. A string that was cut off becomes None."""
    if isinstance(value, Members):
        return {key: _plain(item) for key, item in value}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Text):
        return value.value if value.ended else None
    return value
