"""Gives a class body that was written for pydantic 1 the same meaning on pydantic 2."""

import copy
import inspect
import re
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, ClassVar, Optional, Union, get_args, get_origin

import pydantic
from langchain_core.runnables import Runnable
from pydantic import v1

Namespace = dict[str, Any]

_RENAMED_SETTINGS = {
    "allow_population_by_field_name": "populate_by_name",
    "anystr_strip_whitespace": "str_strip_whitespace",
    "keep_untouched": "ignored_types",
    "validate_all": "validate_default",
}
_FIELD_OPTIONS = (
    "alias",
    "description",
    "exclude",
    "gt",
    "ge",
    "lt",
    "le",
    "min_length",
    "max_length",
)
_WRITTEN_AS_OPTIONAL = re.compile(
    r"(\w+\.)?(Any|Optional\[.*|Union\[.*\bNone\])|.*\| *None|None *\|.*"
)


def prepare(namespace: Namespace, visible: Mapping[str, Any]) -> None:
    """Before a class body runs, see to the old names that its module imported from `pydantic`.

    pydantic 2 still has them, but they warn or raise as soon as the body uses them.
    """
    for name, stand_in in _STAND_INS.items():
        if name in visible and visible[name] is getattr(pydantic, name):
            namespace[name] = stand_in
    if "Extra" in visible:  # used inside `class Config`, which can't see a stand-in
        module = re.escape(visible.get("__name__", "")) + "$"
        warnings.filterwarnings("ignore", "`pydantic.config.Extra` is deprecated", module=module)


def upgrade(namespace: Namespace, bases: tuple[type, ...]) -> None:
    for name, value in list(namespace.items()):
        if name in _STAND_INS and value is _STAND_INS[name]:
            del namespace[name]
        elif (upgraded := _upgraded(value)) is not value:
            namespace[name] = upgraded
    if isinstance(namespace.get("Config"), type):
        namespace["model_config"] = _settings(namespace.pop("Config"))
    if "__annotate_func__" not in namespace:  # Python 3.14 doesn't evaluate annotations this early
        _annotate(namespace, bases)
        _set_defaults(namespace)
        _guard_unions(namespace)


def _annotate(namespace: Namespace, bases: tuple[type, ...]) -> None:
    """In pydantic 1, an assignment alone made a field."""
    annotations = namespace.setdefault("__annotations__", {})
    inherited = {
        name: field.annotation
        for base in reversed(bases)
        for name, field in getattr(base, "model_fields", {}).items()
    }
    for name, value in namespace.items():
        is_method = hasattr(type(value), "__get__")
        if is_method or name.startswith("_") or name in ("model_config", *annotations):
            continue
        is_constant = isinstance(value, type) or any(hasattr(base, name) for base in bases)
        annotations[name] = inherited.get(name, ClassVar if is_constant else Any)


def _set_defaults(namespace: Namespace) -> None:
    """In pydantic 1, a field that allowed None defaulted to it, and the other way round."""
    annotations = namespace["__annotations__"]
    for name, annotation in annotations.items():
        if not _is_field(name, annotation):
            continue
        if name not in namespace:
            if _allows_none(annotation):
                namespace[name] = None
        elif namespace[name] is None:
            annotations[name] = Optional[annotation]  # noqa: UP045 (it may be a string)
        elif isinstance(namespace[name], Runnable):
            # A default is deep-copied, and today's model clients can't be.
            namespace[name] = pydantic.Field(default_factory=partial(copy.copy, namespace[name]))


def _guard_unions(namespace: Namespace) -> None:
    """Allow `Union[LLMChain, AgentExecutor]`.

    pydantic 2 tries a value on every member, and the validators of classic chains, which expect a
    dict, crash on a chain of another kind.
    """

    def or_unchecked(value: Any, check: Callable[[Any], Any]) -> Any:
        try:
            return check(value)
        except (AttributeError, TypeError):
            return value

    annotations = namespace["__annotations__"]
    for name, annotation in annotations.items():
        if re.search(r"Union\[|\|", str(annotation)) and _is_field(name, annotation):
            annotations[name] = Annotated[annotation, pydantic.WrapValidator(or_unchecked)]


def _is_field(name: str, annotation: Any) -> bool:
    return not name.startswith("_") and "ClassVar" not in str(annotation)


def _allows_none(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return bool(_WRITTEN_AS_OPTIONAL.fullmatch(annotation))
    return annotation is Any or (
        get_origin(annotation) in (Union, UnionType) and NoneType in get_args(annotation)
    )


def _settings(config: type) -> Namespace:
    settings = {_RENAMED_SETTINGS.get(name, name): getattr(config, name) for name in dir(config)}
    if isinstance(settings.get("extra"), v1.Extra):
        settings["extra"] = settings["extra"].value
    return {
        name: settings[name] for name in pydantic.ConfigDict.__annotations__ if name in settings
    }


def _upgraded(value: Any) -> Any:
    """The pydantic 2 form of something from `langchain.pydantic_v1`."""
    if isinstance(value, v1.fields.FieldInfo | v1.fields.ModelPrivateAttr):
        options: Namespace = {"default_factory": value.default_factory}
        if value.default is not v1.fields.Undefined:
            options = {"default": value.default}
        if isinstance(value, v1.fields.ModelPrivateAttr):
            return pydantic.PrivateAttr(**options)
        return pydantic.Field(**options, **{name: getattr(value, name) for name in _FIELD_OPTIONS})
    if not isinstance(value, classmethod):
        return value
    if root := getattr(value, "__root_validator_config__", None):
        return _root_validator(root.func, pre=root.pre)
    if marked := getattr(value, "__validator_config__", None):
        fields, old = marked
        when = {name: getattr(old, name) for name in ("pre", "each_item", "always", "check_fields")}
        return _validator(*fields, **when)(old.func)
    return value


def _validator(*fields: str, **options: Any) -> Callable[..., Any]:
    with warnings.catch_warnings(action="ignore", category=pydantic.PydanticDeprecatedSince20):
        plain: Any = pydantic.validator(*fields, **options)

    def decorate(function: Any) -> Any:
        function = getattr(function, "__func__", function)
        wants_more = {"field", "config"} & {*list(inspect.signature(function).parameters)[2:]}
        if not wants_more or options.get("each_item") or options.get("always"):
            return plain(function)
        mode: Any = "before" if options.get("pre") else "after"
        checked = options.get("check_fields")
        validator: Any = pydantic.field_validator(*fields, mode=mode, check_fields=checked)
        return validator(_told(function))

    return decorate


def _told(function: Callable[..., Any]) -> Callable[..., Any]:
    """pydantic 1 gave a validator its `field` and `config`, if it asked for them."""
    asked = inspect.signature(function).parameters

    def validate(cls: Any, value: Any, info: Any) -> Any:
        field = cls.model_fields[info.field_name]
        offered = {
            "values": info.data,
            "config": SimpleNamespace(**cls.model_config),
            "field": SimpleNamespace(
                name=info.field_name,
                alias=field.alias or info.field_name,
                default=field.default,
                required=field.is_required(),
                type_=field.annotation,
            ),
        }
        return function(cls, value, **{name: offered[name] for name in offered if name in asked})

    return validate


def _root_validator(function: Any = None, /, *, pre: bool = False, **_: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=pydantic.PydanticDeprecatedSince20):
        decorate = pydantic.root_validator(pre=pre, skip_on_failure=True)  # type: ignore[call-overload]
    return decorate if function is None else decorate(function)


_STAND_INS: Namespace = {"validator": _validator, "root_validator": _root_validator}
