"""Puts quotes around the text in a catalog's YAML, so that it arrives as it was typed.

YAML reads `- order #123 is late` as `order` and `- Error: declined` as a mapping, and refuses
`description: Billing: invoices`. Where a catalog expects text, none of those readings can be
what the author meant. Every line keeps its number.
"""

import re
from collections.abc import Iterator

from routerchain.catalog.answers import CHECKS
from routerchain.catalog.problems import CatalogError, Problem

_TEXT_KEYS = {"name", "description", "response", "prompt_template"}
_TEXT_LISTS = {"examples", "tests", "documents", "keywords", "utterances"}
_ANSWER_LISTS = {"input", *CHECKS}

_KEY = re.compile(r"""( *+(?:- ++)?)["']?([\w-]++)["']? *+:(?:[ \t]++|$)""")
_DASH = re.compile(r"( *+)-(?:[ \t]++|$)")
_BLOCK = re.compile(r"(?:&\w++ ++)?[|>][-+1-9]{0,2}(?:[ \t]++#.*)?")
_QUOTED = re.compile(
    r"""(?:"(?:[^"\\]++|\\[\s\S])*+"|'(?:[^']++|'')*+')"""
    r"(?=[ \t]++#(?!\S)|[ \t]*+\n\s*+#|\s*+\Z)"  # with nothing after it but a comment
)
_NOTHING = re.compile(r"(?:&([\w-]++)[ \t]*+)?(?:#.*)?")
_ANCHOR_OR_ALIAS = re.compile(r"(?:&([\w-]++)(?= |$)|\*([\w-]++)(?= ++#| *+$))", re.MULTILINE)
_SPACED_HASH = re.compile(r"(?<![ \t])([ \t]++)#(?=\s|$)")
_LOST_BACKSLASH = re.compile(r"(?<!\\)(?:\\\\)*+(\\[abefv][a-z]++)")
_KNOWN_KEY = "|".join(_TEXT_KEYS | _TEXT_LISTS | {"model", "temperature", "variables"})
_ANOTHER_ENTRY = re.compile(rf"-\s|(?:{_KNOWN_KEY}):")
_ANOTHER_CHECK = re.compile(rf"(?:{'|'.join(_ANSWER_LISTS)}):")
_IN_QUOTES = re.compile(r"\"[^\"]*+\"|'[^']*+'")
_MISTYPED_KEY = re.compile(rf" *+(?:(?:{_KNOWN_KEY}) *+[:：]|\w++:[^\S ])")
_ODD_SPACE = re.compile(r" *+(?:-|(?:- )?[\w-]++:)?[^\S ]")
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def double_quoted(text: str) -> str:
    """Any text as a YAML scalar on one line."""
    escaped = _NEEDS_ESCAPE.sub(lambda m: _ESCAPES.get(m[0], f"\\u{ord(m[0]):04x}"), text)
    return f'"{escaped}"'


def space_advice(line: str) -> str | None:
    """Text pasted from a web page brings spaces that look ordinary, and that YAML doesn't take."""
    if _ODD_SPACE.match(line):
        return "Use ordinary spaces here, not tabs or no-break spaces."
    return None


def quote_text(source: str) -> str:
    """Raises CatalogError for the lines that could mean two things."""
    if source.lstrip().startswith(("[", "{")):  # written like JSON, where lines mean nothing
        return source
    quoter = _Quoter(source)
    quoter.run()
    if quoter.problems:
        raise CatalogError(quoter.problems)
    return "\n".join(quoter.lines)


class _Quoter:
    def __init__(self, source: str) -> None:
        self.lines = source.split("\n")
        self.problems: list[Problem] = []
        self.in_answers = False
        found = _ANCHOR_OR_ALIAS.findall(source) if "&" in source else []
        # `*sigh` and `&more` are text, unless the file has both an anchor and its alias.
        self.anchors = {anchor for anchor, _ in found} & {alias for _, alias in found}

    def run(self) -> None:
        parents: list[tuple[int, str]] = []  # the column and name of each key that is still open
        row = 0
        while row < len(self.lines):
            line = self.lines[row]
            dash, key = _DASH.match(line), _KEY.match(line)
            if not (entry := dash or key):
                self._check_key(row, 0)
                row += 1
                continue
            # A list's dashes may stand in the column of its key.
            while parents and parents[-1][0] >= len(entry[1]) + bool(dash):
                parents.pop()
            parent = parents[-1][1] if parents else ""
            self.in_answers = any(name == "answers" for _, name in parents)

            if dash and self._is_list(parent):
                row = self._value(row, dash, is_text=True)
            elif dash and line.startswith(("[", "{"), dash.end()):
                row = self._value(row, dash, is_text=False)
            elif key is None:
                self._check_key(row, entry.end())
                row += 1
            else:
                name = "variable" if parent == "variables" else key[2]
                parents.append((len(key[1]), name))
                row = self._keyed_value(row, key, name)

    def _is_list(self, name: str) -> bool:
        return name in _TEXT_LISTS or (self.in_answers and name in _ANSWER_LISTS)

    def _check_key(self, row: int, column: int) -> None:
        if _MISTYPED_KEY.match(self.lines[row], column):
            fix = "Type an ordinary colon, then a space."
            self._problem(row, "This key doesn't end as YAML needs.", fix)

    def _keyed_value(self, row: int, key: re.Match[str], name: str) -> int:
        value = key.string[key.end() :].rstrip(" \t")
        if name == "output":  # a JSON Schema is plain YAML, whatever its fields are called
            return self._stop(row, len(key[1]))
        is_text = name in _TEXT_KEYS or name == "variable"
        if nothing := _NOTHING.fullmatch(value):
            # `&more` and `#1 in town` are text, if text is expected and none follows below.
            has_more = self._stop(row, len(key[1])) > row + 1 if is_text else True
            is_comment = key[0].endswith("  ") and re.match(r"#(?!\S)", value)
            if has_more or is_comment or not value or nothing[1] in self.anchors:
                return self._value_below(row, key, name, is_text)
        is_lone_item = self._is_list(name) and not value.startswith("[")
        if self.in_answers and name in _ANSWER_LISTS:
            # `[0-9]+ days` is a pattern, and `[urgent] Help` a question.
            is_lone_item |= "]" in value and not re.search(r"[\],](?:\s++#.*)?$", value)
            self._check_commas(row, name, _IN_QUOTES.sub("", value), is_lone_item)
        return self._value(row, key, (is_text or is_lone_item) and value not in ("null", "~"))

    def _check_commas(self, row: int, name: str, bare: str, is_lone_item: bool) -> None:
        """Either misreading would leave a check weaker than its author thinks."""
        if name in ("contains", "excludes") and re.search(
            r"\D[,，]|,\s" if is_lone_item else r"\d,\d{3}|，", bare
        ):
            self._problem(
                row,
                "A comma here could be part of the text or the end of an item.",
                'Write a list as [one, two], and put text that has a comma in quotes: ["1,000"].',
            )

    def _value_below(self, row: int, key: re.Match[str], name: str, is_text: bool) -> int:
        """Text may start on the line under its key. A list must, with a dash."""
        first = next(self._filled(row + 1, len(self.lines)), None)
        if first is None or (column := _indent(self.lines[first])) <= len(key[1]):
            return row + 1
        start = self.lines[first][column:]
        if self._is_list(name) and not (_DASH.match(start) or start.startswith(("[", "#"))):
            self._problem(first, f"'{name}' is not a list.", "Start each item with '- '.")
        if is_text and re.match(r"#\S", key.string[key.end() :]):
            self._problem(row, "YAML would drop the text from '#' on.", "Put it in quotes.")
        if not is_text or _ANOTHER_ENTRY.match(start):
            return row + 1
        stop = self._stop(row, len(key[1]))
        self._quote(first, column, stop)
        return stop

    def _value(self, row: int, entry: re.Match[str], is_text: bool) -> int:
        """Deal with the value that starts on this row, and return the row after it."""
        stop = self._stop(row, len(entry[1]))
        if is_text:
            self._quote(row, entry.end(), stop)
        return stop

    def _stop(self, row: int, column: int) -> int:
        """The row after the last one that continues a value: those are indented further."""
        stop = row + 1
        for later in range(row + 1, len(self.lines)):
            line = self.lines[later]
            if line.strip(" \t"):
                if _indent(line) <= column:
                    break
                stop = later + 1
        return stop

    def _filled(self, start: int, stop: int) -> Iterator[int]:
        """The rows that are neither blank nor a comment."""
        for row in range(start, stop):
            line = self.lines[row].strip(" \t")
            if line and not re.match(r"#(?!\d)", line):
                yield row

    def _quote(self, row: int, column: int, stop: int) -> None:
        start = self.lines[row][column:].rstrip(" \t")
        if not start or _BLOCK.fullmatch(start) or start.startswith(("!!python", "!!str ")):
            return
        if (reference := _ANCHOR_OR_ALIAS.match(start)) and reference[0][1:] in self.anchors:
            return
        if start[0] in "\"'" and self._is_quoted(row, column, stop):
            return

        below = [self.lines[later].lstrip() for later in self._filled(row + 1, stop)]
        if _DASH.match(self.lines[row]) and below and _KEY.match(start) and _KEY.match(below[0]):
            return  # several keys: that is a mapping, to be refused where text is expected

        text, last = self._without_comment(row, start), row
        for later in self._filled(row + 1, stop):
            line = self.lines[later].strip(" \t")
            if _ANOTHER_ENTRY.match(line) or (self.in_answers and _ANOTHER_CHECK.match(line)):
                self._problem(
                    later,
                    "This line is indented as if it continued the text above it.",
                    "Line it up with the other entries, or put the whole text in quotes.",
                )
            blanks = sum(not between.strip() for between in self.lines[last + 1 : later])
            text += ("\n" * blanks or " ") + self._without_comment(later, line)
            last = later

        # Inside double quotes, a backslash at the end of a line adds nothing to the text.
        spread = double_quoted(text)[:-1] + f"\\\n{' ' * column}" * (last - row) + '"'
        self.lines[row : last + 1] = (self.lines[row][:column] + spread).split("\n")

    def _is_quoted(self, row: int, column: int, stop: int) -> bool:
        quoted = _QUOTED.match("\n".join(self.lines[row:stop]), column)
        if quoted and quoted[0][0] == '"' and (lost := _LOST_BACKSLASH.search(quoted[0])):
            self._problem(
                row,
                f"In double quotes, {lost[1][:20]} would lose its backslash and first letter.",
                "Use single quotes, or none.",
            )
        return quoted is not None

    def _without_comment(self, row: int, text: str) -> str:
        """`order #123` is text and `order  # why` has a comment. `the # of items` is unclear."""
        found = _SPACED_HASH.search(f" {text}") if "#" in text else None
        if found is None:
            return text
        if found[1] == " ":
            self._problem(
                row,
                "The '#' here could be part of the text or the start of a comment.",
                "For text, put all of it in quotes. For a comment, put two spaces before the '#'.",
            )
        return text[: max(found.start() - 1, 0)]

    def _problem(self, row: int, message: str, fix: str) -> None:
        self.problems.append(Problem(None, row + 1, message, space_advice(self.lines[row]) or fix))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
