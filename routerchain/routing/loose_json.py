"""Reading JSON as models write it, without changing the text inside it.

Libraries that repair JSON close a string that was cut off, move quotes in and out of values and
hide repeated keys, and each of those can change a route. Here every string has a record of how it
ended.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from routerchain.core.errors import LimitError
from routerchain.limits import NESTING_DEPTH, REPLY_VALUES

_CLOSERS = {'"': '"', "'": "'", "“": '”"', "”": '”"', "‘": "’'", "「": "」", "＂": "＂"}
_BRACKETS = {"{": "{", "｛": "{", "[": "[", "}": "}", "｝": "}", "]": "]"}

# These are tried at every quote, so their lengths are bounded to keep reading linear.
_QUOTE = "[\"'“”‘’「」＂]"
_COMMENT = r"(?<=[\s,，{])(?:(?://|\\|# )[^\n]{0,300}+|/\*[^*]{0,300}+\*/)"
_GAP = rf"[\s,，]*+(?:{_COMMENT}[\s,，]*+){{0,5}}+"
_COLON = r"\s*+[:：]"
_QUOTED_KEY = rf'(?:"(?:[^"\\\n]|\\.){{0,300}}+"|{_QUOTE}[\w\\ -]{{1,60}}+{_QUOTE})'
_KEY = rf"(?:{_QUOTED_KEY}|[^\W\d][\w\\-]{{0,60}}+)"
_OUR_KEY = rf"{_QUOTE}(?i:destination|next\\?_inputs?){_QUOTE}{_COLON}"
_CUT_KEY = rf"(?:{_QUOTE}?[\w\\]{{0,60}}+{_QUOTE}?|[/#]|`++)\s*+\Z"

OBJECT_START = rf"[{{｛](?={_GAP}{_KEY}{_COLON})|(?:^|(?<=,))[ \t]*+(?={_OUR_KEY})"
"""An object's opening brace or, where that is missing, the place before its first key."""

_SKIP = re.compile(_GAP)
_NEXT_KEY = re.compile(rf"({_KEY}){_COLON}")
_LAST_SCRAP = re.compile(_CUT_KEY)
_UNQUOTED = re.compile(r"(?:(?!\s(?://|\\|# ))[^\n,，{}｝\[\]])++")
_LITERAL = re.compile(r"-?\d{1,99}(?:\.\d+)?(?:e[-+]?\d+)?|true|false|null|none", re.I | re.A)
_IN_STRING = re.compile(rf"\\.|(?P<restart>\{{\s*+(?={_OUR_KEY}))|[{{}}]|{_QUOTE}", re.S)

# What may follow a value, and what leaves no doubt that the value is over.
_AFTER_MEMBER = re.compile(
    rf"{_GAP}(?:[}}｝]|{_QUOTED_KEY}{_COLON}|(?<=[\s,，])(?:{_KEY}{_COLON}|{_CUT_KEY}|```\s)|\Z)"
)
_AFTER_ITEM = re.compile(rf"\s*+[,，]|{_GAP}(?:\]|\Z)")
_PLAIN_END = re.compile(rf"[\s,，]{{0,100}}+(?:[}}｝\]]|{_OUR_KEY})")
# A first inner quote that opens no quotation, as in "one" + "two".
_STRAY_QUOTE = re.compile(r'(?:[^"\\]|\\.)*+"[\s,"]', re.S)
# The rest of a string, found after a brace that had seemed to close the object.
_LEFTOVER = re.compile(
    rf"{_QUOTE}|(?:(?!destination|next.{{1,2}}input).){{0,2000}}?{_QUOTE}"
    rf"[\s,，]{{0,100}}+(?:[}}｝]|{_OUR_KEY})",
    re.S | re.I,
)

_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|[a-zA-Z]{1,6}|.)", re.S)
# No JSON escape at all, or far more likely LaTeX than a form feed, backspace, tab or line break.
_NOT_AN_ESCAPE = re.compile(
    r"""\\(?:[^"'\\/nrtu].*|u(?![0-9a-fA-F]{4}).*|r[a-z]+|n(?:eq|abla|otin)"""
    r"|t(?:imes|heta|ext.*|anh?|au|o|ilde|frac|riang))",
    re.S,
)


@dataclass
class Text:
    """A string in a reply, and how far it can be trusted."""

    value: str
    ended: bool = False
    """Something closed it: it wasn't cut off."""
    certain: bool = False
    """There is no doubt about where it ends or what its backslashes mean."""


class Members(list[tuple[str, Any]]):
    """An object's keys and values in order, repeated keys included."""


class ObjectReader:
    """Reads the objects in one reply, into which `question` may have been copied unescaped."""

    def __init__(self, reply: str, question: str) -> None:
        self._reply = reply
        self._question = question
        self._typed_escapes = _ESCAPE.findall(question)
        self._typed = set(self._typed_escapes)
        self._at = 0
        self._values = 0

    def read(self, start: int) -> tuple[Members, int]:
        """Read the object whose first key follows `start`; also return where it stops.

        An object or list that is never closed gets a last value, a `Text` that hasn't ended.
        """
        self._at = start
        tree = _Tree()
        while tree.unclosed and self._add_next(tree):
            pass
        if tree.unclosed:
            self._take(_LAST_SCRAP)
            for last in tree.texts[-1:]:  # with no brace after it, its last quote may be inner
                last.certain &= last.value.endswith(tuple(".?!。？！")) and '"' not in last.value
            tree.add(Text(""))
        elif _LEFTOVER.match(self._reply, self._at):
            for text in tree.texts:
                text.certain = False
        return tree.root, self._at

    def _add_next(self, tree: "_Tree") -> bool:
        """Read one bracket, key or value, and say whether the object may go on."""
        self._count()
        self._take(_SKIP)
        bracket = _BRACKETS.get(self._reply[self._at : self._at + 1])
        if bracket and tree.take(bracket):
            self._at += 1
            return True
        if tree.wants_key:
            if key := self._take(_NEXT_KEY):
                name = key[1][1:-1] if key[1][0] in _CLOSERS else key[1]
                tree.key = _decoded(name) or name
            return key is not None
        value = self._value(in_list=not isinstance(tree.unclosed[-1], Members))
        if isinstance(value, str):
            tree.add(json.loads(re.sub(r"^(-?)0+(?=\d)", r"\1", value)))
        elif value:
            tree.add(value)
        return isinstance(value, str) or bool(value and value.ended)

    def _value(self, *, in_list: bool) -> Text | str | None:
        """Read a string, or else the JSON for a number, boolean or null."""
        follower = _AFTER_ITEM if in_list else _AFTER_MEMBER
        if closers := _CLOSERS.get(self._reply[self._at : self._at + 1]):
            self._at += 1
            return self._copied_question(closers, follower) or self._string(closers, follower)
        if not (found := self._take(_UNQUOTED)):
            return None
        words = found[0].strip()
        ended = self._at < len(self._reply) and bool(follower.match(self._reply, self._at))
        if ended and _LITERAL.fullmatch(words):
            return words.lower().replace("none", "null")
        return Text(words, ended)

    def _copied_question(self, closers: str, follower: re.Pattern[str]) -> Text | None:
        """Take a copy of the question as one string, whatever quotes and braces it holds."""
        end = self._at + len(self._question)
        if (
            self._question
            and self._reply.startswith(tuple(closers), end)
            and self._reply.startswith(self._question, self._at)
            and follower.match(self._reply, end + 1)
        ):
            self._at = end + 1
            return Text(self._question, ended=True, certain=True)
        return None

    def _string(self, closers: str, follower: re.Pattern[str]) -> Text:
        """Read up to the first quote after which the object goes on: models don't escape theirs."""
        reply, start = self._reply, self._at
        self._at, inner_quotes, depth = len(reply), False, 0
        for found in _IN_STRING.finditer(reply, start):
            mark, end = found[0], found.end()
            if found["restart"] and reply[end] in closers:
                self._at = found.start()  # an open string must not swallow another decision
                break
            depth += (mark[0] == "{") - (mark == "}")
            if mark not in closers:
                continue
            if not (inner_quotes and depth > 0) and follower.match(reply, end):
                self._at = end
                return self._ended_string(start, end, inner_quotes=inner_quotes)
            inner_quotes = True
            self._count()
        return Text(reply[start : self._at])

    def _ended_string(self, start: int, end: int, *, inner_quotes: bool) -> Text:
        raw = self._reply[start : end - 1]
        value = self._unescaped(raw)
        odd_end = (inner_quotes or raw[-1:].isspace()) and not _PLAIN_END.match(self._reply, end)
        # If the question has this quote between the same characters, it may be the user's.
        users_quote = self._reply[max(start, end - 2) : end + 1] in self._question
        stray_quote = inner_quotes and _STRAY_QUOTE.match(raw)
        certain = value is not None and not (odd_end or users_quote or stray_quote)
        return Text(raw if value is None else value, ended=True, certain=certain)

    def _unescaped(self, raw: str) -> str | None:
        r"""Decode a string, or return None if there's no telling what its backslashes mean.

        Models copy `\frac` or `C:\new` without doubling the backslash, and JSON would read those
        as a form feed and a line break.
        """
        escapes = _ESCAPE.findall(raw)
        if not escapes or escapes == self._typed_escapes:
            return raw
        literal = [bool(_NOT_AN_ESCAPE.fullmatch(escape)) for escape in escapes]
        if all(literal) and not self._question:
            return raw
        return None if any(literal) or self._typed.intersection(escapes) else _decoded(raw)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._reply, self._at):
            self._at = found.end()
        return found

    def _count(self) -> None:
        self._values += 1
        if self._values > REPLY_VALUES:
            raise LimitError(f"it has more than {REPLY_VALUES:,} keys and values")


class _Tree:
    """An object as far as it has been read."""

    def __init__(self) -> None:
        self.root = Members()
        self.unclosed: list[list[Any]] = [self.root]
        self.key: str | None = None
        self.texts: list[Text] = []

    @property
    def wants_key(self) -> bool:
        return isinstance(self.unclosed[-1], Members) and self.key is None

    def add(self, value: Any) -> None:
        parent = self.unclosed[-1]
        parent.append((self.key or "", value) if isinstance(parent, Members) else value)
        self.key = None
        if isinstance(value, Text):
            self.texts.append(value)

    def take(self, bracket: str) -> bool:
        """Open or close an object or a list, if that can be done here."""
        if bracket in "}]":
            if self.key is not None:
                self.add(Text(""))
            self.unclosed.pop()
        elif not self.wants_key:
            child: list[Any] = Members() if bracket == "{" else []
            self.add(child)
            self.unclosed.append(child)
        elif bracket == "{" and not self.unclosed[-1]:  # doubled, as in the prompt's template
            self.unclosed.append(self.unclosed[-1])
        else:
            return False
        if len(self.unclosed) > NESTING_DEPTH:
            raise LimitError(f"it is nested more than {NESTING_DEPTH} levels deep")
        return True


def _decoded(raw: str) -> str | None:
    as_json = re.sub(r'\\.|"', lambda mark: {'"': '\\"', "\\'": "'"}.get(mark[0], mark[0]), raw)
    try:
        text: str = json.loads(f'"{as_json}"', strict=False)
        text.encode()  # half of a surrogate pair can't be sent on
    except ValueError:
        return None
    return text
