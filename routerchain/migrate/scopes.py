"""What the names in a program refer to, as far as reading it can tell."""

import ast
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from routerchain.core.files import read_bytes
from routerchain.migrate import table
from routerchain.migrate.source import UNREADABLE, decode, parse

Node = TypeVar("Node", bound=ast.AST)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NAMED = (*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)


class Scopes:
    """A binding is the node that gives a name its value: a target, argument, alias or def."""

    def __init__(self, tree: ast.Module, path: Path) -> None:
        self.tree, self.path = tree, path
        self.parent: dict[ast.AST, Any] = {}
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        nodes: list[ast.AST] = [tree]
        for node in nodes:
            self._by_type[type(node)].append(node)
            for child in ast.iter_child_nodes(node):
                self.parent[child] = node
                nodes.append(child)
        declarations = self._by_type[ast.Global] + self._by_type[ast.Nonlocal]
        self._outer = {
            (self.scope_of(statement), name): type(statement)
            for statement in declarations
            for name in statement.names
        }
        self._bindings: dict[tuple[ast.AST | None, str], list[ast.AST]] = defaultdict(list)
        self._sequences: dict[tuple[ast.AST, ast.AST], list[ast.AST]] = {}
        self.bound: dict[str, list[ast.AST]] = defaultdict(list)
        for name, node in self._named_bindings():
            self._bindings[self._owner(node, name), name].append(node)
            self.bound[name].append(node)
        for attribute in self.all(ast.Attribute):
            if isinstance(attribute.ctx, ast.Store) and (cls := self.class_of(attribute.value)):
                self._bindings[cls, attribute.attr].append(attribute)

    def all(self, kind: type[Node]) -> list[Node]:
        return self._by_type[kind]

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The module, class, function or comprehension whose variables the node sees first."""
        is_argument = isinstance(node, ast.arg)
        while parent := self.parent.get(node):
            if (
                isinstance(parent, _COMPREHENSIONS)
                or (
                    isinstance(parent, _DEFINITIONS) and (is_argument or isinstance(node, ast.stmt))
                )
                or (isinstance(parent, ast.Lambda) and (is_argument or node is parent.body))
            ):
                return parent
            node = parent
        return node

    def class_of(self, node: ast.AST) -> ast.ClassDef | None:
        """The class that the node is an instance of, if it is a method's `self`."""
        if isinstance(node, ast.Name) and node.id == "self":
            while not isinstance(scope := self.scope_of(node), ast.ClassDef | ast.Module):
                node = scope
            return scope if isinstance(scope, ast.ClassDef) else None
        return None

    def bindings(self, node: ast.AST) -> list[ast.AST]:
        """The bindings that a name, or an attribute of `self`, may have its value from."""
        if isinstance(node, ast.Attribute):
            return self._bindings.get((self.class_of(node.value), node.attr), [])
        if not isinstance(node, ast.Name):
            return []
        own = scope = self._owner(node, node.id)
        while scope is not self.tree and (
            (scope, node.id) not in self._bindings
            or (scope is not own and isinstance(scope, ast.ClassDef))
        ):
            scope = self.scope_of(scope)
        return self._bindings.get((scope, node.id), [])

    def reaching(self, node: ast.expr) -> list[ast.AST]:
        """As `bindings`, but only the latest of assignments that follow each other plainly."""
        bindings = self.bindings(node)
        if len(bindings) < 2:
            return bindings
        key = bindings[0], self.scope_of(node)
        if key not in self._sequences:
            statements = [self.parent[binding] for binding in bindings]
            plain = all(isinstance(s, ast.Assign) and self.parent[s] is key[1] for s in statements)
            self._sequences[key] = sorted(bindings, key=self._takes_effect) if plain else []
        sequence = self._sequences[key]
        earlier = bisect_right(sequence, (node.lineno, node.col_offset), key=self._takes_effect)
        return [sequence[earlier - 1]] if earlier else bindings

    def assigned(self, binding: ast.AST) -> ast.expr | None:
        """The expression that a target is given whole."""
        statement = self.parent[binding]
        return statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None

    def imported(self, binding: ast.AST) -> str | None:
        """The dotted path that an import's name stands for."""
        if not isinstance(binding, ast.alias):
            return None
        statement = self.parent[binding]
        if isinstance(statement, ast.ImportFrom):
            return f"{'.' * statement.level}{statement.module}.{binding.name}"
        return binding.name if binding.asname else table.root_of(binding.name)

    def definitions(self, binding: ast.AST) -> "tuple[Scopes, list[ast.AST]]":
        """Follow `from module import name` into a module that is one of the program's own."""
        statement = self.parent[binding]
        if isinstance(binding, ast.alias) and isinstance(statement, ast.ImportFrom):
            file = _module_file(
                self.path.absolute().parent, statement.level, statement.module or ""
            )
            with suppress(*UNREADABLE):
                if file:
                    other = scopes_of(file)
                    return other, other._bindings.get((other.tree, binding.name), [])
        return self, []

    def own_modules(self) -> Iterator[tuple[ast.AST, Path]]:
        """Each import of a module of the program's own, with that module's file."""
        folder = self.path.absolute().parent
        for alias in self.all(ast.alias):
            statement = self.parent[alias]
            above = getattr(statement, "module", None)
            parts = [*(above.split(".") if above else ()), *alias.name.split(".")]
            level = getattr(statement, "level", 0)
            for length in range(0 if level else 1, len(parts) + 1):  # its packages run too
                if file := _module_file(folder, level, ".".join(parts[:length])):
                    yield statement, file

    def home(self, node: ast.expr) -> str:
        """Today's path of an imported name, or of an attribute of one. Empty if it is neither."""
        attributes = ""
        while isinstance(node, ast.Attribute):
            attributes = f".{node.attr}{attributes}"
            node = node.value
        paths = [self.imported(binding) for binding in self.bindings(node)]
        if isinstance(node, ast.Name) and not paths:
            paths = [f"{self.starred_from(node.id)}.{node.id}"]
        homes = {table.locate_member(path + attributes) if path else "" for path in paths}
        return homes.pop() if len(homes) == 1 else ""

    def starred_from(self, name: str) -> str | None:
        """The old module whose star import is known to give this name."""
        modules = (table.split(self.imported(star) or "")[0] for star in self.bound.get("*", ()))
        return next((module for module in modules if name in table.starred(module)), None)

    def _takes_effect(self, target: ast.AST) -> tuple[int, int]:
        return self.parent[target].end_lineno, self.parent[target].end_col_offset

    def _owner(self, node: ast.AST, name: str) -> ast.AST:
        scope = self.scope_of(node)
        is_walrus = isinstance(parent := self.parent[node], ast.NamedExpr) and node is parent.target
        while is_walrus and isinstance(scope, _COMPREHENSIONS):
            scope = self.scope_of(scope)
        while scope is not self.tree and (declaration := self._outer.get((scope, name))):
            scope = self.tree if declaration is ast.Global else self.scope_of(scope)
        return scope

    def _named_bindings(self) -> Iterator[tuple[str, ast.AST]]:
        yield from ((n.id, n) for n in self.all(ast.Name) if isinstance(n.ctx, ast.Store))
        yield from ((n.arg, n) for n in self.all(ast.arg))
        yield from ((n.asname or table.root_of(n.name), n) for n in self.all(ast.alias))
        yield from ((n.name, n) for kind in _NAMED for n in self._by_type[kind] if n.name)


def _module_file(folder: Path, level: int, module: str) -> Path | None:
    if (
        table.root_of(module) in (*sys.stdlib_module_names, *table.ROOTS, "routerchain")
        and not level
    ):
        return None
    folders = [folder, *folder.parents]
    for top in folders[level - 1 : level] if level else folders:
        stem = top.joinpath(*module.split("."))
        for file in (stem / "__init__.py", Path(f"{stem}.py")):
            if file.is_file():
                return file
    return None


def scopes_of(module: Path) -> Scopes:
    return _scopes_of(module, read_bytes(module))


@lru_cache(maxsize=128)
def _scopes_of(path: Path, script: bytes) -> Scopes:
    return Scopes(parse(decode(script)[0]), path)
