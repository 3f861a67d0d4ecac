"""Rewriting old imports, and the attributes reached through them."""

import ast
import builtins
import re
from collections import defaultdict

from routerchain.migrate import table
from routerchain.migrate.merging import Import, Plan, Statement, as_written, merge
from routerchain.migrate.openai_settings import class_for_old_arguments
from routerchain.migrate.scopes import Scopes
from routerchain.migrate.source import Source

_MODULE = re.compile(r"(?s)(from[\s\\]+).+?([\s\\]+import\b)")
_LINE_WIDTH = 88


class ImportRewriter:
    def __init__(self, source: Source, scopes: Scopes) -> None:
        self.source, self.scopes = source, scopes
        # For each imported module: what its rewritten uses need, and whether any use is left.
        self.needs: dict[ast.AST, set[Import]] = defaultdict(set)
        self.still_used: set[ast.AST] = set()

    def rewrite(self) -> None:
        old = {
            alias: path
            for alias in self.scopes.all(ast.alias)
            if table.root_of(path := self.scopes.imported(alias) or "") in table.ROOTS
        }
        modules = {
            alias.asname or table.root_of(alias.name)
            for alias, path in old.items()
            if isinstance(self.scopes.parent[alias], ast.Import) or table.is_old_module(path)
        }
        for name in self.scopes.all(ast.Name):
            if name.id in modules and isinstance(name.ctx, ast.Load):
                self._rewrite_use(name)
        statements = dict.fromkeys(self.scopes.parent[alias] for alias in old)
        plans = {
            each: plan for each in statements if (plan := self._plan(each)) != as_written(each)
        }
        merge(self.source, self.scopes, plans)
        for statement, plan in plans.items():
            self._rewrite_statement(statement, plan)
        for alias in self.scopes.all(ast.alias):
            if alias not in old:  # such as an import that an earlier pass wrote
                self._note_package(alias, self.scopes.imported(alias) or "")

    def _rewrite_use(self, name: ast.Name) -> None:
        """Rewrite `langchain.llms.OpenAI`, given its first name."""
        aliases = self.scopes.bindings(name)
        paths = {self.scopes.imported(alias) or "" for alias in aliases}
        if len(paths) != 1 or table.root_of(module := paths.pop()) not in table.ROOTS:
            self.still_used.update(aliases)
            return
        node, path = self._whole_path(name, module)
        if table.is_old_module(path) and not table.is_live(path):
            message = f"{path} is used as a value, but its names now live apart. Import each one"
            self.source.note(node, "review", message)
        is_setting = table.is_setting(path)
        getter = f"langchain_core.globals.get_{table.split(path)[1]}"
        home = getter if is_setting else self._checked(node, path)
        # `import langchain.llms` and `import langchain.chains` both bind the same name.
        closest = max((self._shared_length(alias, path) for alias in aliases), default=0)
        owners = [alias for alias in aliases if self._shared_length(alias, path) == closest]
        if home == table.locate(module) + path.removeprefix(module):
            self.still_used.update(owners)
            return
        needed = Import("", table.split(home)[0] or home)
        namesakes = self.scopes.bound.get(table.root_of(home), ())
        if any(not isinstance(each, ast.alias) for each in namesakes):  # `routerchain = ...`
            needed = needed._replace(asname=needed.name.replace(".", "_") + "_")
        spelling = home.replace(needed.name, needed.asname or needed.name, 1)
        if not self._respell(node, spelling, is_setting):
            advice = getter.replace(".get_", ".set_") if is_setting else home
            self.source.note(node, "manual", f"{path} is gone. Use {advice}")
            self.still_used.update(owners)
            return
        for alias in owners:
            self.needs[alias].add(needed)

    def _whole_path(self, node: ast.expr, path: str) -> tuple[ast.expr, str]:
        """Follow attributes as far as a class, a constant or a setting, else to the last."""
        while isinstance(parent := self.scopes.parent[node], ast.Attribute):
            node, path = parent, f"{path}.{parent.attr}"
            if not parent.attr.islower() or parent.attr.startswith("__") or table.is_setting(path):
                break
        return node, path

    def _shared_length(self, alias: ast.AST, path: str) -> int:
        assert isinstance(alias, ast.alias)
        return len(alias.name) if f"{path}.".startswith(f"{alias.name}.") else 0

    def _respell(self, node: ast.expr, spelling: str, is_setting: bool) -> bool:
        source, statement = self.source, self.scopes.parent[node]
        if "".join(source.text(node).split()) != ast.unparse(node):
            return False  # it holds a comment or a bracket
        if isinstance(getattr(node, "ctx", None), ast.Load) or not is_setting:
            source.replace(node, spelling + "()" * is_setting)
            return True
        equals = re.compile(rb"\s*=[ \t]*").match(source.code, source.end(node))
        if not (equals and isinstance(statement, ast.Assign) and statement.targets == [node]):
            return False
        source.splice(source.start(node), equals.end(), spelling.replace(".get_", ".set_") + "(")
        source.append(statement, ")")
        return True

    def _plan(self, statement: Statement) -> Plan:
        module = getattr(statement, "module", "")
        return {alias: self._replacements(module, alias) for alias in statement.names}

    def _rewrite_statement(self, statement: Statement, new: Plan) -> None:
        if new == as_written(statement):
            return
        if not (imports := [each for imports in new.values() for each in imports]):
            self.source.remove_line(statement)
            return
        module = getattr(statement, "module", "")
        text, moved_to = self.source.text(statement), imports[0].module
        if module and all(each == [Import(moved_to, a.name, a.asname)] for a, each in new.items()):
            self.source.replace(statement, _MODULE.sub(rf"\1{moved_to}\2", text, count=1))
        else:
            self.source.replace(statement, self._layout(statement, new))

    def _replacements(self, module: str, alias: ast.alias) -> list[Import]:
        if alias.name == "*":
            return self._expand_star(module, alias)
        path = f"{module}.{alias.name}" if module else alias.name
        needs = sorted(self.needs[alias], key=str)
        if table.root_of(path) not in table.ROOTS:
            return [Import(module, alias.name, alias.asname)]
        if needs and alias not in self.still_used:
            return needs
        if not module and not alias.asname:
            gone = table.root_of(path) != "langchain_classic" and table.locate(path) != path
            return [Import("", table.root_of(path) if gone else path), *needs]
        home = self._checked(alias, path)
        if home == path:
            return [Import(module, alias.name, alias.asname), *needs]
        return [_import_of(home, alias.asname or alias.name, plain=not module), *needs]

    def _expand_star(self, module: str, star: ast.alias) -> list[Import]:
        """Name what the program takes from `import *`, since those names now live apart."""
        unbound = {
            name.id
            for name in self.scopes.all(ast.Name)
            if not self.scopes.bindings(name) and not hasattr(builtins, name.id)
        }
        used = sorted(name for name in unbound if self.scopes.starred_from(name) == module)
        unknown = sorted(name for name in unbound if not self.scopes.starred_from(name))
        imports = [_import_of(self._checked(star, f"{module}.{name}"), name) for name in used]
        home = table.locate(module)
        if home == module and table.root_of(module) != "langchain_classic":
            return [Import(self._checked(star, module), "*"), *imports]
        if not used:  # a module that imports this one may use them
            homes = {name: table.locate(f"{module}.{name}") for name in table.starred(module)}
            imports = [_import_of(to, name) for name, to in homes.items() if table.is_at_hand(to)]
        if not imports or (unknown and table.is_live(home) and not table.exported(home)):
            return [Import(self._checked(star, module), "*"), *imports]
        if unknown and table.missing_package(home):
            message = f"If {module} gave any of {', '.join(unknown[:10])}, import them from {home}"
            self.source.note(star, "review", message)
        return imports

    def _checked(self, node: ast.AST, path: str) -> str:
        """Locate a path, noting what else it needs. One that leads nowhere stays as it is."""
        if remedy := table.removal(path):
            self.source.note(node, "manual", remedy)
            return path
        home = table.locate(path)
        self._note_package(node, home)
        return class_for_old_arguments(self.source, self.scopes, home) or home

    def _note_package(self, node: ast.AST, home: str) -> None:
        if remedy := table.missing_package(home):
            self.source.note(node, "install", remedy, table.package_of(home).replace("_", "-"))

    def _layout(self, statement: ast.stmt, new: Plan) -> str:
        """One statement for each new module, in the old one's style and with its comments."""
        lines = re.split(r"\r\n?|\n", self.source.text(statement))
        comments: dict[Import, list[str]] = defaultdict(list)
        for number, line in enumerate(lines, statement.lineno):
            if "#" in line:
                above = [alias for alias in new if alias.lineno <= number] or list(new)[:1]
                comments[new[above[-1]][0]].append(line[line.index("#") :])
        groups: dict[tuple[str, str], list[Import]] = defaultdict(list)
        for each in dict.fromkeys(each for imports in new.values() for each in imports):
            alone = not each.module or each.name == "*"
            groups[each.module, each.name if alone else ""].append(each)
        newline, starts_line = self.source.line_break(statement), self.source.starts_line(statement)
        statements = []
        for (module, _), imports in groups.items():
            names = ", ".join(map(str, imports))
            remarks = ["".join(f"  {remark}" for remark in comments[each]) for each in imports]
            is_long = starts_line and len(f"{newline}from {module} import {names}") > _LINE_WIDTH
            is_tall = len(lines) > 1 or (is_long and len(imports) > len(new))
            if module and names != "*" and is_tall and (len(imports) > 1 or any(remarks)):
                rows = (f"{newline}    {n},{r}" for n, r in zip(imports, remarks, strict=True))
                names = f"({''.join(rows)}{newline})"
            elif any(remarks) and starts_line:
                statements.append("".join(remarks).strip())
            statements.append(f"from {module} import {names}" if module else f"import {names}")
        return (newline if starts_line else "; ").join(statements)


def _import_of(home: str, name: str, plain: bool = False) -> Import:
    module, new_name = ("", home) if plain else table.split(home)
    return Import(module, new_name, None if new_name == name else name)
