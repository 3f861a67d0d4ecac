"""Giving a model the settings for one call, less any that it or its server refuses."""

import logging
import re
import weakref
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import RunnableBinding
from pydantic import TypeAdapter, ValidationError

from routerchain.core.steps import Steps
from routerchain.models.failures import failure_of
from routerchain.models.loading import each_part
from routerchain.models.providers import SETTINGS, Provider, provider_of

logger = logging.getLogger(__name__)

T = TypeVar("T")

_MENTIONS = {
    name: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.I)
    for name, words in {
        "temperature": "temperature",
        "top_p": "top.?p",
        "max_tokens": "max.?(?:completion|output|new)?.?tokens",
        "stop": "stop(?:.?sequences?)?",
        "seed": "seed",
        "presence_penalty": "presence.?penalty|(?<!frequency.)penalty",
        "frequency_penalty": "frequency.?penalty|(?<!presence.)penalty",
        "reasoning_effort": "reasoning|effort|think(?:ing)?",
    }.items()
}
_UNKNOWN = re.compile(
    r"unsupported|not supported|unrecogni[sz]ed|unknown|unexpected|not permitted", re.I
)
_REMEMBERED = 256


@dataclass(slots=True)
class Habits:
    """What earlier calls have shown about one model."""

    refusals: dict[str, Counter[str]] = field(default_factory=dict)
    """For a whole set of settings, since a refusal may be of one value, or of a pair."""
    omits_opening_tag: bool | None = None
    declines_tools: bool = False
    descriptions: dict[str, Any] = field(default_factory=dict)
    """LangChain's description of the model, for each set of changed fields."""


_habits: dict[int, Habits] = {}  # by identity: models can't be hashed, and aren't ours to change


def habits_of(llm: Any) -> Habits:
    if id(llm) not in _habits:
        weakref.finalize(llm, _habits.pop, id(llm), None)
    return _habits.setdefault(id(llm), Habits())


def with_settings(
    llm: Any,
    settings: Mapping[str, Any],
    attempt: Callable[[Any], Steps[T]],
    may_repeat: Callable[[], bool] = lambda: True,
) -> Steps[T]:
    """Run `attempt` on the model with these settings, and again without each that is refused."""
    settings = {name: value for name, value in settings.items() if value is not None}
    known, key = habits_of(llm).refusals, repr(sorted(settings.items()))
    refusals = Counter(known.get(key))
    while True:
        model, sent = _configured(llm, settings, refusals)
        try:
            result = yield from attempt(model)
            break
        except Exception as error:
            if not (may_repeat() and (name := _blamed(error, sent))):
                raise
            refusals[name] += 1
    if known.get(key) != refusals and (refusals or sent != settings.keys()):
        if dropped := ", ".join(sorted(settings.keys() - sent)):
            logger.info("The model doesn't take %s, so it was asked without.", dropped)
        if len(known) >= _REMEMBERED:
            known.clear()
        known[key] = refusals
    return result


def configured(llm: Any, settings: Mapping[str, Any]) -> Any:
    """The model with those of the settings that its integration accepts."""
    return _configured(llm, {k: v for k, v in settings.items() if v is not None}, Counter())[0]


def checking_streams(runnable: Any, streaming: bool) -> Any:
    """A caller's model or pipeline, made to raise if a stream in it breaks off.

    A model that was built with `streaming=True` streams whether or not its caller does.
    """

    def change(part: Any) -> Any:
        is_model = isinstance(part, BaseLanguageModel)
        streams = is_model and (streaming or getattr(part, "streaming", False))
        return _changed(part, provider_of(part), {}) if streams else part

    return each_part(runnable, change)


def _configured(
    llm: Any, settings: Mapping[str, Any], refusals: Counter[str]
) -> tuple[Any, set[str]]:
    sent: set[str] = set()
    models = []

    def change(part: Any) -> Any:
        if isinstance(part, RunnableBinding):  # what is bound would win over the fields
            kwargs = {name: value for name, value in part.kwargs.items() if name not in settings}
            return part.model_copy(update={"kwargs": kwargs})
        if not isinstance(part, BaseLanguageModel):
            return part
        models.append(part)
        return _applied(part, settings, refusals, sent)

    changed = each_part(llm, change)
    return changed if models else _applied(llm, settings, refusals, sent), sent


def _applied(
    model: Any, settings: Mapping[str, Any], refusals: Counter[str], sent: set[str]
) -> Any:
    provider, fields = provider_of(model), _fields(model.__class__)
    update: dict[str, Any] = {}
    keywords = {name: value for name, value in settings.items() if name not in SETTINGS}
    sent.update(keywords)
    for name, value in settings.items():
        places = provider.fields.get(name, (fields.get(name, ""),))
        if refusals[name]:  # the model's own value would be refused too
            update |= {place: None for place in places if place in fields}
        if name in keywords or refusals[name] >= len(places) or not _takes(model, name, settings):
            continue
        place, _, key = places[refusals[name]].partition(".")
        if key:
            update |= {other: None for other in places if "." not in other}
            update[place] = {**(getattr(model, place) or {}), key: value}
        elif place:
            try:
                update[place] = _validator(model.__class__, place).validate_python(value)
            except ValidationError:
                continue
        else:
            keywords[name] = value
        sent.add(name)
    model = _changed(model, provider, update)
    return model.bind(**keywords) if keywords else model


def _changed(model: Any, provider: Provider, update: dict[str, Any]) -> Any:
    """A chat model describes itself once, for callbacks and cache keys. A copy would either do so
    on every call, which is slow, or inherit a description that lacks the update."""
    copy = model.model_copy(update=update) if update else model
    copy = provider.mended(copy) if provider.mended else copy
    if provider.gives_finish_reason and copy.require_finish_signal is None:
        copy = copy.model_copy(update={"require_finish_signal": True})
    if copy is not model and hasattr(type(copy), "_serialized"):
        known, key = habits_of(model).descriptions, repr(update)
        vars(copy).pop("_serialized", None)
        if len(known) >= _REMEMBERED:
            known.clear()
        vars(copy)["_serialized"] = known[key] = known.get(key) or copy._serialized
    return copy


def _takes(model: Any, name: str, settings: Mapping[str, Any]) -> bool:
    """Most reasoning models have their sampling fixed, unless the reasoning is turned off."""
    effort = settings.get("reasoning_effort") or getattr(model, "reasoning_effort", None)
    if name not in ("temperature", "top_p") or effort == "none":
        return True
    if (getattr(model, "profile", None) or {}).get("temperature") is False:
        return False
    if validate := getattr(type(model), "validate_temperature", None):  # OpenAI's, by name
        values = {"model": model.model_name, "reasoning": model.reasoning, name: settings[name]}
        return name in validate(values)
    return True


@cache
def _fields(kind: Any) -> dict[str, str]:
    """A class's fields, by name and by alias."""
    fields = getattr(kind, "model_fields", {})
    return {each.alias: name for name, each in fields.items()} | {name: name for name in fields}


@cache
def _validator(kind: Any, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(kind.model_fields[name].rebuild_annotation())


def _blamed(error: Exception, sent: set[str]) -> str | None:
    """The setting that a refusal names first. Integrations refuse with a built-in error."""
    failure = failure_of(error)
    by_the_client = isinstance(error, ValueError | TypeError) and not (failure and failure.status)
    if not (by_the_client or (failure and failure.kind == "invalid")):
        return None
    said = f"{getattr(error, 'param', None) or ''} {failure.said if failure else error}"
    names = sent.intersection(SETTINGS)
    if not _UNKNOWN.search(said):  # a limit on cost is not lifted because its value was wrong
        names.discard("max_tokens")
    found = [(at.start(), name) for name in names if (at := _MENTIONS[name].search(said))]
    return min(found)[1] if found else None
