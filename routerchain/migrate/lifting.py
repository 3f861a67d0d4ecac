"""Reading a program's `prompt_infos` out of its text, without running it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from routerchain.core.errors import InputError, excerpt
from routerchain.core.files import read_bytes
from routerchain.limits import FILE_BYTES
from routerchain.migrate.notebooks import is_notebook
from routerchain.migrate.rewriter import describe, read_program
from routerchain.migrate.scopes import Scopes
from routerchain.migrate.source import UNREADABLE

PromptInfo = dict[str, str]

_TEMPLATE_KEYS = ("prompt_template", "template", "prompt")
_PARALLEL_LISTS = ("prompt_names", "prompt_descriptions", "prompt_templates")
_TIDIERS = {"textwrap.dedent": textwrap.dedent, "inspect.cleandoc": inspect.cleandoc}


def lift_prompt_infos(paths: list[Path]) -> list[PromptInfo]:
    """All of them or none: a catalog that lacked an expert would route differently."""
    found: dict[str, tuple[PromptInfo, str]] = {}
    for path in paths:
        for info, place in _read(path):
            first, first_place = found.setdefault(info["name"], (info, place))
            if first != info:
                raise InputError(
                    f"{first_place} and {place} define different prompts named "
                    f"{excerpt(info['name'])}. Rename one, or lift one program at a time."
                )
    if not found:
        raise InputError(
            "No prompt_infos were found: dicts with a name, a description and a prompt_template."
        )
    return [info for info, _ in found.values()]


def _read(path: Path) -> list[tuple[PromptInfo, str]]:
    """A file's prompt infos, each with its place."""
    try:
        if not re.search(rb"description|from_prompts", read_bytes(path)):
            return []
        return list(_Reader(Scopes(read_program(path).tree, path), {}).prompt_infos())
    except InputError:
        raise
    except UNREADABLE as error:
        raise InputError(f"No catalog was written, because of {path}: {describe(error)}") from error


class _Reader:
    def __init__(self, scopes: Scopes, known: dict[ast.AST, Any]) -> None:
        self.scopes, self.known = scopes, known

    def prompt_infos(self) -> Iterator[tuple[PromptInfo, str]]:
        nodes: list[ast.expr] = [*self.scopes.all(ast.Dict), *self.scopes.all(ast.Call)]
        for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
            fields = _fields(node)
            name = fields.get("name") or fields.get("key")
            template = next(filter(None, map(fields.get, _TEMPLATE_KEYS)), None)
            if name and template and "description" in fields:
                rows = [[self.value(x) for x in (name, fields["description"], template)]]
            elif lists := _parallel_lists(node):
                columns = [self.value(each) for each in lists]
                if not all(isinstance(x, list) and len(x) == len(columns[0]) for x in columns):
                    raise self._unknown(node)
                rows = [list(row) for row in zip(*columns, strict=True)]
            else:
                continue
            for row in rows:
                if not all(isinstance(text, str) for text in row):
                    raise self._unknown(node)
                info = dict(zip(("name", "description", "prompt_template"), row, strict=True))
                yield info, self._place(node)

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() as text):
                return text
            case ast.List(items) | ast.Tuple(items):
                return [self.value(item) for item in items]
            case ast.JoinedStr(parts):
                return self._joined(node, parts)
            case ast.BinOp(left, ast.Add(), right):
                return self._joined(node, [left, right])
            case ast.FormattedValue(inner, -1, None):
                return self.value(inner)
            case ast.Name() | ast.Attribute():
                return self._bound(node, self.scopes.reaching(node))
            case ast.Call():
                return self._called(node)
        raise self._unknown(node)

    def _text(self, node: ast.expr) -> str:
        if not isinstance(text := self.value(node), str):
            raise self._unknown(node)
        return text

    def _joined(self, node: ast.expr, parts: list[ast.expr]) -> str:
        if len(text := "".join(map(self._text, parts))) > FILE_BYTES:
            raise self._unknown(node)
        return text

    def _bound(self, node: ast.expr, bindings: list[ast.AST]) -> Any:
        scopes = self.scopes
        if len(bindings) == 1 and isinstance(bindings[0], ast.alias):
            scopes, bindings = scopes.definitions(bindings[0])
        if len(bindings) != 1 or not (value := scopes.assigned(bindings[0])):
            raise self._unknown(node)
        if value not in self.known:
            self.known[value] = _Reader(scopes, self.known).value(value)
        return self.known[value]

    def _called(self, call: ast.Call) -> str:
        home, keywords = self.scopes.home(call.func), {k.arg: k.value for k in call.keywords}
        match call:
            case ast.Call(ast.Attribute(owner, "strip" | "lstrip" | "rstrip" as method), [], []):
                return str(getattr(self._text(owner), method)())
            case ast.Call(_, [text], []) if home in _TIDIERS:
                return _TIDIERS[home](self._text(text))
        is_template = (
            ast.unparse(call.func).removesuffix(".from_template").endswith("PromptTemplate")
        )
        template = keywords.pop("template", None) or next(iter(call.args), None)
        if is_template and template and keywords.keys() <= {"input_variables"}:
            return self._text(template)
        raise self._unknown(call)

    def _place(self, node: ast.expr) -> str:
        path = self.scopes.path
        return str(path) if is_notebook(path) else f"{path}:{node.lineno}"

    def _unknown(self, node: ast.expr) -> InputError:
        return InputError(
            f"{self._place(node)}: {excerpt(ast.unparse(node))} is not known until the program "
            "runs. Write it as plain text, or in the program call "
            "write_catalog(Catalog.from_prompt_infos(prompt_infos), folder)."
        )


def _fields(node: ast.expr) -> dict[object, ast.expr]:
    match node:
        case ast.Dict(keys, values):
            return {getattr(key, "value", None): v for key, v in zip(keys, values, strict=True)}
        case ast.Call(ast.Name("dict"), [], keywords):
            return {each.arg: each.value for each in keywords}
    return {}


def _parallel_lists(node: ast.expr) -> list[ast.expr]:
    """The names, descriptions and templates of `from_prompts` as it was in May 2023."""
    match node:
        case ast.Call(ast.Attribute(attr="from_prompts"), arguments, keywords):
            given = dict(zip(_PARALLEL_LISTS, arguments[1:], strict=False))
            given |= {each.arg: each.value for each in keywords if each.arg in _PARALLEL_LISTS}
            if len(given) == len(_PARALLEL_LISTS):
                return [given[name] for name in _PARALLEL_LISTS]
    return []
