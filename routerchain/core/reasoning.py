"""Telling a model's reasoning from its answer, where it writes both as text.

Reasoning comes before the answer. A tag anywhere else is part of the answer.
"""

import re

_NAME = r"(?:\w{1,9}:)?(?:think(?:ing)?|thought|reasoning)"
_OPENING = re.compile(
    rf"[<◁](?P<name>{_NAME})[>▷]|\[THINK\]|<\|begin_of_thought\|>"
    r"|<\|channel\|>analysis<\|message\|>|<\|channel>thought",
    re.I,
)
_OTHER_CLOSINGS = (
    r"\[/THINK\]|<\|end_of_thought\|>|<channel\|>"
    r"|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
# Where the opening tag was in the prompt. A tag after a word and a space, or in quotes, is
# being talked about.
_LONE_CLOSING = re.compile(
    r"""(?:(?<![ \t"'`“‘(*])|(?<=[.!?] ))"""
    rf"(?:[<◁]/(?:\w{{1,9}}:)?think[>▷]|{_OTHER_CLOSINGS})",
    re.I,
)
_LIKE_A_CLOSING = re.compile(r"[<◁\[](?:/(?:\w{1,9}:)?think|\||channel)", re.I)  # a quicker search
_TAG_END = re.compile(r"[>▷\]]")
_MAY_OPEN = re.compile(r"[<◁\[][\w:|<>]{0,28}")
_MAY_CLOSE = re.compile(r"[<◁\[][\w:|<>/]{0,60}\Z")


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the answer. Reasoning that never ends leaves no answer."""
    reasoning, answer = Splitter(unopened=True).feed(text, last=True)
    return reasoning.strip(), answer


def lone_closing(text: str) -> re.Match[str] | None:
    """The tag that ends reasoning which has no opening tag, unless it is in code."""
    closing = _LONE_CLOSING.search(text) if _LIKE_A_CLOSING.search(text) else None
    before = text[: closing.start()] if closing else ""
    return None if before.count("`") % 2 or _OPENING.search(before) else closing


class Splitter:
    """Splits a stream, holding back only what may be part of a tag.

    With `unopened`, a stream that starts with no tag is held back until a closing tag or its end.
    """

    def __init__(self, *, unopened: bool = False) -> None:
        self.unopened = unopened
        self._reasoned = False
        self._held = ""
        self._closing: re.Pattern[str] | None = None
        self.answering = False

    def feed(self, piece: str, *, last: bool = False) -> tuple[str, str]:
        """The reasoning and the answer that this piece of the stream adds."""
        text, self._held = self._held + piece, ""
        reasoning = ""
        while not self.answering:
            if self._closing is not None:
                if not (closing := self._closing.search(text)):
                    partial = None if last else _MAY_CLOSE.search(text)
                    self._held = partial[0] if partial else ""
                    return reasoning + text.removesuffix(self._held), ""
                reasoning += text[: closing.start()]
                self._closing, text = None, text[closing.end() :]
            elif opening := _OPENING.match(start := text.lstrip()):
                name = opening["name"]
                self._closing = re.compile(rf"[<◁]/{name}[>▷]" if name else _OTHER_CLOSINGS, re.I)
                self._reasoned, self.unopened, text = True, False, start[opening.end() :]
            elif self.unopened and _TAG_END.search(piece) and (closing := lone_closing(text)):
                reasoning, text = text[: closing.start()], text[closing.end() :]
                self._reasoned, self.unopened = True, False
            elif not last and (self.unopened or not start or _MAY_OPEN.fullmatch(start)):
                self._held = text
                return reasoning, ""
            else:
                self.answering, text = True, start if self._reasoned else text
        return reasoning, text
