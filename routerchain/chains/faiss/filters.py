"""Filters on a document's metadata: a function, or a dict in MongoDB's style."""

import operator
from collections.abc import Callable
from typing import Any

from routerchain.core.errors import InputError

Metadata = dict[str, Any]
Filter = Metadata | Callable[[Metadata], bool] | None

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$neq": operator.ne,
    "$in": lambda value, allowed: value in allowed,
    "$nin": lambda value, barred: value not in barred,
    "$gt": lambda value, bound: value is not None and value > bound,
    "$gte": lambda value, bound: value is not None and value >= bound,
    "$lt": lambda value, bound: value is not None and value < bound,
    "$lte": lambda value, bound: value is not None and value <= bound,
}


def passes(metadata: Metadata, filter: Filter) -> bool:
    if callable(filter):
        return filter(metadata)
    return all(_holds(metadata, key, wanted) for key, wanted in (filter or {}).items())


def _holds(metadata: Metadata, key: str, wanted: Any) -> bool:
    if key in ("$and", "$or"):
        return (all if key == "$and" else any)(passes(metadata, part) for part in wanted)
    if key == "$not":
        return not passes(metadata, wanted)
    if not isinstance(wanted, dict):
        wanted = {"$in" if isinstance(wanted, list) else "$eq": wanted}
    if key.startswith("$") or not wanted.keys() <= _COMPARISONS.keys():
        raise InputError(f"Can't filter on {key}: {wanted}. The operators are {[*_COMPARISONS]}.")
    return all(_COMPARISONS[name](metadata.get(key), bound) for name, bound in wanted.items())
