"""Reading a program's `prompt_infos` out of its text, without running it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from routerchain.core.errors import InputError, excerpt
from routerchain.core.files import read_bytes
from routerchain.limits import FILE_BYTES, PROGRAM_BYTES
from routerchain.migrate.notebooks import is_notebook
from routerchain.migrate.rewriter import describe, read_program
from routerchain.migrate.scopes import Scopes
from routerchain.migrate.source import UNREADABLE

PromptInfo = dict[str, str]

_TEMPLATE_KEYS = ("prompt_template", "template", "prompt")
_PARALLEL_LISTS = ("prompt_names", "prompt_descriptions", "prompt_templates")
_VIEWS = ("keys", "values", "items", "get", "index")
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
        """`known` has the values of the bindings that were read, and of a comprehension's own."""
        self.scopes, self.known = scopes, known

    def prompt_infos(self) -> Iterator[tuple[PromptInfo, str]]:
        nodes: list[ast.expr] = [*self.scopes.all(ast.Dict), *self.scopes.all(ast.Call)]
        for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
            fields = _fields(node)
            name = fields.get("name") or fields.get("key")
            template = next(filter(None, map(fields.get, _TEMPLATE_KEYS)), None)
            if name and template and "description" in fields:
                parts = (name, fields["description"], template)
                rows = [[reader.value(x) for x in parts] for reader in self._turns(node)]
            elif columns := self._parallel_lists(node):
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
                return self._items(items)
            case ast.Dict(keys, values) if all(keys):
                return {
                    self._text(k): self.value(v) for k, v in zip(keys, values, strict=True) if k
                }
            case ast.Subscript(owner, ast.Constant(key)):
                with suppress(LookupError, TypeError):
                    return self.value(owner)[key]
            case ast.ListComp(item) | ast.GeneratorExp(item):
                return [reader.value(item) for reader in self._turns(item)]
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

    def _parallel_lists(self, node: ast.expr) -> list[Any]:
        """The names, descriptions and templates of `from_prompts` as it was in May 2023."""
        match node:
            case ast.Call(ast.Attribute(attr="from_prompts"), arguments, keywords):
                named = {each.arg: each.value for each in keywords if each.arg in _PARALLEL_LISTS}
                lists = arguments[1:4]
                if len(lists) + len(named) >= 3 or any(isinstance(x, ast.Starred) for x in lists):
                    given = dict(zip(_PARALLEL_LISTS, self._items(lists), strict=False))
                    given |= {str(key): self.value(value) for key, value in named.items()}
                    return [given.get(name) for name in _PARALLEL_LISTS]
        return []

    def _turns(self, item: ast.expr) -> "list[_Reader]":
        """A reader for each time that a comprehension evaluates this. Outside one, there is one."""
        match self.scopes.parent[item]:
            case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops):
                if len(loops) > 1 or loops[0].ifs:
                    raise self._unknown(self.scopes.parent[item])
                return [
                    _Reader(self.scopes, self._unpacked(loops[0].target, each))
                    for each in self._list(loops[0].iter)
                ]
        return [self]

    def _unpacked(self, target: ast.expr, value: Any) -> dict[ast.AST, Any]:
        if not isinstance(target, ast.Tuple | ast.List):
            return {target: value}
        if not isinstance(value, list) or len(value) != len(target.elts):
            raise self._unknown(target)
        parts = (self._unpacked(*pair) for pair in zip(target.elts, value, strict=True))
        return {name: each for part in parts for name, each in part.items()}

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            items += self._list(node.value) if isinstance(node, ast.Starred) else [self.value(node)]
            if len(items) > PROGRAM_BYTES:
                raise self._unknown(node)
        return items

    def _list(self, node: ast.expr) -> list[Any]:
        if not isinstance(items := self.value(node), list | dict):
            raise self._unknown(node)
        return list(items)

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
        if len(bindings) != 1:
            raise self._unknown(node)
        target = binding = bindings[0]
        if binding not in self.known:
            while isinstance(scopes.parent[target], ast.Tuple | ast.List):
                target = scopes.parent[target]
            if not (value := scopes.assigned(target)) or not isinstance(target, ast.expr):
                raise self._unknown(node)
            reader = _Reader(scopes, self.known)
            self.known |= reader._unpacked(target, reader.value(value))
        if binding not in self.known or (
            not isinstance(self.known[binding], str) and _is_changed(scopes, binding)
        ):
            raise self._unknown(node)
        return self.known[binding]

    def _called(self, call: ast.Call) -> Any:
        home, keywords = self.scopes.home(call.func), {k.arg: k.value for k in call.keywords}
        match call:
            case ast.Call(ast.Attribute(owner, "strip" | "lstrip" | "rstrip" as method), [], []):
                return str(getattr(self._text(owner), method)())
            case ast.Call(ast.Name("list" | "tuple"), [items], []):
                return self._list(items)
            case ast.Call(ast.Name("zip"), arguments):
                lists = self._items(arguments)
                if all(isinstance(each, list) for each in lists):
                    return [list(row) for row in zip(*lists, strict=False)]
            case ast.Call(ast.Name("map"), [ast.Name("list" | "tuple"), rows], []):
                return self._list(rows)
            case ast.Call(ast.Attribute(owner, "keys" | "values" | "items" as view), [], []):
                if isinstance(keyed := self.value(owner), dict):
                    return [list(x) if view == "items" else x for x in getattr(keyed, view)()]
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


def _is_changed(scopes: Scopes, binding: ast.AST) -> bool:
    """Whether the program adds to this list or dict, or takes from it, after making it."""
    parts: list[ast.Attribute | ast.Subscript] = [
        *(each for each in scopes.all(ast.Attribute) if each.attr not in _VIEWS),
        *(each for each in scopes.all(ast.Subscript) if not isinstance(each.ctx, ast.Load)),
    ]
    return any(binding in scopes.bindings(each.value) for each in parts)
