"""Answers, from table.toml, where an old dotted path such as `langchain.llms.OpenAI` leads today.

Nothing here imports LangChain: what is installed is learnt from its files.
"""

import re
import symtable
import sys
import tomllib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

ROOTS = ("langchain", "langchain_classic", "langchain_community", "langchain_core")
# The removed methods' keywords: those that are now `invoke`'s input, and those now in its config.
INPUT_KEYWORDS = ("prompt", "messages", "message", "text", "query", "tool_input")
CONFIG_KEYWORDS = ("callbacks", "tags", "metadata", "run_name")
RETRIEVER_METHODS = ("get_relevant_documents", "aget_relevant_documents")
CHAT_MODEL_NAME = re.compile(r"gpt-(4|3\.5-turbo(?!-instruct))")
BASE_URL = "OPENAI_BASE_URL"  # the variable that does what `openai.api_base` did

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_PACKAGES = {
    package: {
        entry.partition("=")[0]: f"{module}.{entry.rpartition('=')[2]}"
        for module, entries in homes.items()
        for entry in entries.split()
    }
    for package, homes in _TABLE["names"].items()
}
_NAMES = {name: home for names in _PACKAGES.values() for name, home in names.items()}
_PREFIXES: dict[str, str] = _TABLE["renamed"] | {
    f"langchain.{module}": f"{root}.{module}"
    for root, modules in _TABLE["modules"].items()
    for module in modules.split()
}
_REMOVED = {name: advice for advice, names in _TABLE["removed"].items() for name in names.split()}
_GONE = {path: advice for advice, paths in _TABLE["gone"].items() for path in paths.split()}
_KNOWN_PACKAGES = {
    home.partition(".")[0]
    for home in (*_NAMES.values(), *_PREFIXES.values(), *_TABLE["needs"].values())
    if home.startswith("langchain")
}
_SUBMODULES = frozenset(_TABLE["submodules"].split())


def root_of(path: str) -> str:
    return path.partition(".")[0]


def split(path: str) -> tuple[str, str]:
    module, _, name = path.rpartition(".")
    return module, name


@cache
def locate(path: str) -> str:
    """Today's path for an old one: the same path if it has not moved, or has nowhere to go."""
    root, name = root_of(path), split(path)[1]
    if root not in ROOTS or name in _REMOVED or name.startswith("__"):
        return path
    if is_current(path):
        return path
    if name in _NAMES and _leaves(root, name):
        return _NAMES[name]
    return _moved(path)


def locate_member(path: str) -> str:
    """As `locate`, for a path that may go on past its class, such as `FAISS.load_local`."""
    match = re.fullmatch(r"(.*?\.[A-Z]\w*)(\..*)", path)
    return locate(match[1]) + match[2] if match else locate(path)


def is_current(path: str) -> bool:
    """Whether today's `langchain` still has it."""
    return root_of(path) == "langchain" and is_live(path)


def _moved(path: str) -> str:
    old, name = _before_classic(path), split(path)[1]
    if prefix := _longest_prefix(old):
        return _PREFIXES[prefix] + old.removeprefix(prefix)
    if split(old)[0] == "langchain" and name[0].isupper():  # the agents and chains at the top
        package = "agents" if name.startswith(("MRKL", "ReAct", "SelfAsk")) else "chains"
        return f"langchain_classic.{package}.{name}"
    return path


def is_setting(path: str) -> bool:
    """Whether this is one of the variables that became `langchain_core.globals`."""
    module, name = split(path)
    return module in ROOTS and name in ("verbose", "debug", "llm_cache")


def is_old_module(path: str) -> bool:
    """Whether the path is certainly a module, of those that hold names in the table."""
    old = _before_classic(path)
    is_package = old in _PREFIXES and old.count(".") == 1 and old.islower()
    if is_package or not (has_moved_names(path) and split(path)[1] in _SUBMODULES):
        return is_package
    # Objects have such names too, as `output_parser` does in `map_rerank_prompt`.
    module, name = split(home := _moved(path))
    is_object = module.endswith("prompt") or name in _names_in(module)
    return bool(_source_of(home)) or not is_object


def has_moved_names(module: str) -> bool:
    return bool(_longest_prefix(_before_classic(module)))


@cache
def starred(module: str) -> list[str]:
    """The names that `from module import *` may have given, and no longer does."""
    if root_of(module) not in ROOTS:
        return []
    packages = module.split(".")[1:2] or _PACKAGES
    names = [name for package in packages for name in _PACKAGES.get(package, ())]
    names = [name for name in names if locate(f"{module}.{name}") != f"{module}.{name}"]
    if root_of(module) in ("langchain", "langchain_classic") and has_moved_names(module):
        names += [name for name in exported(_moved(module)) if not is_current(f"{module}.{name}")]
    return [name for name in dict.fromkeys(names) if name[0] != "_"]


@cache
def exported(module: str) -> list[str]:
    """The `__all__` of an installed module."""
    found = re.search(r"(?ms)^__all__ = [\[(].*?[\])]", _text_of(module))
    return re.findall(r'"(\w+)"', found[0]) if found else []


@cache
def removal(path: str) -> str | None:
    """What to do about a path that leads nowhere."""
    name = split(path)[1]
    if root_of(path) in ROOTS and name in _REMOVED:
        return f"{path} was removed. {_REMOVED[name]}"
    home = locate(path)
    if root_of(home) in ROOTS and _source_of(root_of(home)) and not _may_exist(home):
        return f"{path} is not in today's {root_of(home)}. Replace it"
    return None


@cache
def gone(path: str) -> str | None:
    """What to do about a name, or a part of one, that another library has dropped."""
    while path and path not in _GONE:
        path = split(path)[0]
    return f"{path} is gone. {_GONE[path]}" if path else None


def removed_attribute(name: str) -> str | None:
    advice = _TABLE["attributes"].get(name)
    return f"{name} is gone. {advice}" if advice else None


class Need(NamedTuple):
    keywords: list[str]  # any of them will do
    advice: str


def required_argument(home: str) -> Need | None:
    """The argument that a call of this path has needed since 2023."""
    for keywords, names in _TABLE["required"].items():
        for name in names.split():
            if home.endswith(f".{name}"):
                return Need(keywords.split(), f"{name} now needs {keywords.split()[0]}=")
    return None


def changed(home: str) -> str | None:
    """What to look into, where a call of this path may no longer work."""
    advice: str | None = _TABLE["changed"].get(home)
    return advice


def is_of_langchain(path: str) -> bool:
    return root_of(path) in (*_KNOWN_PACKAGES, "routerchain")


def package_of(path: str) -> str:
    """The package that a path of today needs, which may be behind the path's own."""
    module, name = split(path)
    if root_of(path) == "langchain_classic" and f'"{name}": "langchain_community' in _text_of(
        module
    ):
        return "langchain_community"
    return str(_TABLE["needs"].get(module, root_of(path)))


def missing_package(path: str) -> str | None:
    """How to install the LangChain package that holds a path of today, if it is not installed."""
    root = package_of(path)  # not cached: a notebook may install the package and try again
    if root not in _KNOWN_PACKAGES or root in sys.modules or find_spec(root):
        return None
    package = root.replace("_", "-")
    return f"{path} needs {package}, which is not installed. Run: pip install {package}"


def is_at_hand(path: str) -> bool:
    """Whether a path of today is in a package that installing routerchain brings."""
    return root_of(path) in ("routerchain", "langchain", "langchain_core", "langchain_openai")


def _leaves(root: str, name: str) -> bool:
    """Core and community keep their own names, unless the table has a better home for them."""
    home = _NAMES[name]
    if root == "langchain_core":
        return root_of(home) == "routerchain" or split(home)[1] != name
    return not root == root_of(home) == "langchain_community"


def _before_classic(path: str) -> str:
    return path.replace("langchain_classic.", "langchain.", 1)


def _longest_prefix(path: str) -> str:
    while path and path not in _PREFIXES:
        path = split(path)[0]
    return path


def is_live(path: str) -> bool:
    """Whether this module, or this name in a module, is installed."""
    module, name = split(path)
    return bool(_source_of(path)) or name in _names_in(module)


def _may_exist(path: str) -> bool:
    """As `is_live`, or named in a module that makes its names on demand."""
    module, name = split(path)
    is_offered = "__getattr__" in _names_in(module) and re.search(
        rf"\b{re.escape(name)}\b", _text_of(module)
    )
    return is_live(path) or name.startswith("__") or bool(is_offered)


@cache
def _text_of(module: str) -> str:
    file = _source_of(module)
    return file.read_text(encoding="utf-8") if file else ""


@cache
def _names_in(module: str) -> frozenset[str]:
    return frozenset(symtable.symtable(_text_of(module), module, "exec").get_identifiers())


@cache
def _source_of(module: str) -> Path | None:
    spec = find_spec(root_of(module))
    if not spec or not spec.origin:
        return None
    stem = Path(spec.origin).parent.joinpath(*module.split(".")[1:])
    return next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None)
