"""Joining the neighbouring imports that rewriting has led to the same module."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from routerchain.migrate.scopes import Scopes
from routerchain.migrate.source import CELL_BREAK, Source

Statement = ast.Import | ast.ImportFrom


class Import(NamedTuple):
    """`from module import name`, or `import name` when there is no module."""

    module: str
    name: str
    asname: str | None = None

    def __str__(self) -> str:
        return f"{self.name} as {self.asname}" if self.asname else self.name


# What takes the place of each name of a statement.
Plan = dict[ast.alias, list[Import]]


def as_written(statement: Statement) -> Plan:
    module = "." * getattr(statement, "level", 0) + (getattr(statement, "module", "") or "")
    return {alias: [Import(module, alias.name, alias.asname)] for alias in statement.names}


def merge(source: Source, scopes: Scopes, plans: dict[Statement, Plan]) -> None:
    """Move names up to the first statement of their new module. `plans` has those that change."""
    rewritten = set(plans)
    for block in _blocks(source, scopes):
        first: dict[str, tuple[Statement, list[Import]]] = {}
        for statement in block:
            plan = plans.get(statement) or as_written(statement)
            for imports in plan.values():
                for each in [each for each in imports if each.module]:
                    host, names = first.get(each.module, (statement, imports))
                    may_move = host is not statement and not rewritten.isdisjoint((host, statement))
                    if may_move and _has_one_meaning(scopes, each.asname or each.name):
                        imports.remove(each)
                        names.append(each)
                        plans[statement] = plan
                    elif host is statement:
                        first[each.module] = statement, imports
            if statement in rewritten or any(host is statement for host, _ in first.values()):
                plans[statement] = plan


def _blocks(source: Source, scopes: Scopes) -> Iterator[list[Statement]]:
    """Imports that follow each other, less those that share a line with anything else."""
    block: list[Statement] = []
    previous = None
    statements: list[Statement] = [*scopes.all(ast.Import), *scopes.all(ast.ImportFrom)]
    for statement in sorted(statements, key=source.start):
        gap = source.between(previous, statement) if previous else b"#"
        is_star = statement.names[0].name == "*"
        if (
            is_star
            or gap.strip()
            or CELL_BREAK in gap
            or statement.col_offset != getattr(previous, "col_offset", None)
        ):
            yield block
            block = []
        if not is_star and source.stands_alone(statement):
            block.append(statement)
        previous = statement
    yield block


def _has_one_meaning(scopes: Scopes, name: str) -> bool:
    """Otherwise the order of its imports matters."""
    return len({scopes.imported(binding) for binding in scopes.bound.get(name, ())}) < 2
