"""An expert's `output`: a JSON Schema, which may refer to nothing outside itself."""

from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from routerchain.catalog.problems import closest
from routerchain.core.errors import excerpt

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_WITHOUT_A_VALIDATOR = (
    "$anchor $comment $defs $dynamicAnchor $id $schema contentEncoding contentMediaType default"
    " definitions deprecated description else examples maxContains minContains readOnly then title"
    " writeOnly"
)


def schema_problem(schema: Any) -> tuple[str, str] | None:
    """A message and a fix, if answers can't be checked against this."""
    if not isinstance(schema, dict) or schema.get("type") != "object":
        fix = "Under it, write 'type: object' and then its 'properties'."
        return "'output' must be the JSON Schema of an object.", fix
    try:
        _kind(schema).check_schema(schema)
        root = Resource.from_contents(schema, DRAFT202012)
        known = {*_kind(schema).VALIDATORS, *_WITHOUT_A_VALIDATOR.split()}
        problem = next(_problems(root, Registry().resolver_with_root(root), known), None)
        if problem is None:
            mismatch({}, schema)
    except SchemaError as error:
        fix = 'Correct it. As a type, "null" needs its quotes.'
        return f"'output' is not a JSON Schema, at {error.json_path}: {error.message:.200}.", fix
    except RecursionError:
        return "'output' refers to itself without end.", "Remove that $ref."
    return problem


def mismatch(value: Any, schema: Mapping[str, Any]) -> str | None:
    """How a value fails its schema, if it does."""
    kind = _kind(schema)
    # Without a registry of its own, the validator would download any $ref that it meets.
    validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
    error = best_match(validator.iter_errors(value))
    return f"{error.json_path}: {error.message:.300}" if error else None


def _kind(schema: Mapping[str, Any]) -> Any:
    is_named = isinstance(schema.get("$schema"), str)
    return validators.validator_for(schema if is_named else {}, Draft202012Validator)


def _problems(part: Resource[Any], resolver: Any, known: set[str]) -> Iterator[tuple[str, str]]:
    for key, value in part.contents.items() if isinstance(part.contents, dict) else ():
        if key in _REFERENCES and not _is_inside(value, resolver):
            fix = "Put what it means under $defs, and write '#/$defs/NAME' in quotes."
            yield f"'output' refers to {excerpt(str(value))}, which is not a part of it.", fix
        elif key not in known and not key.startswith("x-"):  # a misspelt rule would check nothing
            match = closest(key, known)
            fix = f"Did you mean {match!r}?" if match else "Put fields under 'properties'."
            yield f"'output' has {excerpt(key)}, which JSON Schema doesn't know.", fix
    for inner in part.subresources():
        yield from _problems(inner, resolver.in_subresource(inner), known)


def _is_inside(reference: Any, resolver: Any) -> bool:
    try:
        target = resolver.lookup(reference).contents if str(reference).startswith("#") else None
    except (Unresolvable, TypeError, ValueError):
        return False
    return isinstance(target, dict | bool)
