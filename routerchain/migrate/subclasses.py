"""Rewriting subclasses of langchain-core's classes that were written for pydantic 1.

Subclasses of our own chains and memories need no edit: see `routerchain.chains.pydantic1`.
"""

import ast
import re

from routerchain.migrate import table
from routerchain.migrate.kinds import Kinds
from routerchain.migrate.scopes import FUNCTIONS, Scopes
from routerchain.migrate.source import Source

_DEF = re.compile(rb"def[\s\\]+")
_LITERALS: dict[type, str] = {ast.JoinedStr: "str", ast.List: "list", ast.Dict: "dict"}


def rewrite_subclasses(source: Source, scopes: Scopes, kinds: Kinds) -> None:
    for cls in scopes.all(ast.ClassDef):
        if kind := kinds.of_bases(cls):
            _complete_fields(source, scopes, cls)
            _note_pydantic_1(source, scopes, cls)
            if kind == "retriever":
                _rename_retrieval(source, cls)
        if kind or any(scopes.home(base) == "pydantic.BaseModel" for base in cls.bases):
            _note_dropped_by_pydantic_2(source, scopes, cls)


def _complete_fields(source: Source, scopes: Scopes, cls: ast.ClassDef) -> None:
    """pydantic 1 needed no annotation beside a default, and no default beside an Optional."""
    for statement in cls.body:
        match statement:
            case ast.Assign([ast.Name(name) as target], value) if _is_field(scopes, name, value):
                source.append(target, f": {_type_of(value)}")
            case ast.AnnAssign(ast.Name(), ast.Subscript(generic), None):
                if ast.unparse(generic) in ("Optional", "typing.Optional"):
                    source.append(statement, " = None")


def _is_field(scopes: Scopes, name: str, value: ast.expr) -> bool:
    is_method = isinstance(value, ast.Lambda) or ast.unparse(value).startswith("property(")
    is_alias = any(isinstance(each, FUNCTIONS) for each in scopes.bindings(value))
    return not (name.startswith("_") or name == "model_config" or is_method or is_alias)


def _type_of(value: ast.expr) -> str:
    if isinstance(value, ast.Constant) and isinstance(value.value, str | int | float):
        return type(value.value).__name__
    return _LITERALS.get(type(value), "object")


def _used_by(cls: ast.ClassDef) -> list[ast.expr]:
    """Its bases, its methods' decorators, and the calls that give its fields their defaults."""
    used = [*cls.bases]
    for statement in cls.body:
        used += getattr(statement, "decorator_list", [])
        if isinstance(value := getattr(statement, "value", None), ast.Call):
            used.append(value)
    return used


def _note_pydantic_1(source: Source, scopes: Scopes, cls: ast.ClassDef) -> None:
    for node in _used_by(cls):
        if (home := scopes.home(getattr(node, "func", node))).startswith("pydantic.v1."):
            message = f"{cls.name} is now a pydantic 2 model, where {home} doesn't work"
            source.note(node, "manual", f"{message}. Use its pydantic 2 form")


def _note_dropped_by_pydantic_2(source: Source, scopes: Scopes, cls: ast.ClassDef) -> None:
    for node in _used_by(cls):
        home = scopes.home(getattr(node, "func", node))
        given = {each.arg for each in getattr(node, "keywords", ())}
        if home == "pydantic.root_validator" and not given & {"pre", "skip_on_failure"}:
            source.note(node, "manual", "In pydantic 2, root_validator needs skip_on_failure=True")
        if home == "pydantic.Field" and given & {"regex", "const"}:
            message = "In pydantic 2, Field has no regex or const. Use pattern, or a Literal type"
            source.note(node, "manual", message)


def _rename_retrieval(source: Source, cls: ast.ClassDef) -> None:
    methods = {each.name: each for each in cls.body if isinstance(each, FUNCTIONS)}
    for name in table.RETRIEVER_METHODS:
        is_old = name in methods and f"_{name}" not in methods
        if is_old and (found := _DEF.search(source.code, source.start(methods[name]))):
            source.splice(found.end(), found.end(), "_")
