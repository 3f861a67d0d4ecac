"""The import hooks that serve old module paths, once `enable_legacy` has been called.

A finder supplies the `langchain.*` modules that are gone, to everyone. `langchain_classic` and
`langchain_community` still exist, and need their own classes: there only the import statements
of the program itself are redirected, which takes a replacement for `__import__`.
"""

import builtins
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from routerchain.migrate import table

_python_import = builtins.__import__


def install() -> None:
    sys.meta_path.insert(0, _Finder())
    builtins.__import__ = _import
    for name, module in list(sys.modules.items()):
        if table.root_of(name) == "langchain" and type(module) is ModuleType:
            module.__class__ = _OldModule
    _watch_openai()
    if "langchain_openai" in sys.modules:
        _accept_old_arguments()


def is_program(namespace: Mapping[str, Any]) -> bool:
    """Whether these are the globals of the user's own code, and not of a library."""
    if table.root_of(namespace.get("__name__") or "") in (*table.ROOTS, "routerchain"):
        return False
    file = str(namespace.get("__file__"))
    return "site-packages" not in file and "dist-packages" not in file


class _OldModule(ModuleType):
    """A module that looks up in the table whatever it lacks."""

    def __getattr__(self, name: str) -> Any:
        path = f"{self.__name__}.{name}"
        message = f"module {self.__name__!r} has no attribute {name!r}"
        if name == "__all__" and table.root_of(path) == "langchain_classic":
            with suppress(ImportError):
                return import_module(self.__name__).__all__
        if not _is_served(path):
            raise AttributeError(message)
        try:
            return _fetch(path)
        except ImportError as error:  # `hasattr` and `pickle` expect no other exception
            raise AttributeError(f"{message}: {error}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        if table.is_setting(f"{self.__name__}.{name}"):
            _setting("set", name)(value)
        else:
            super().__setattr__(name, value)


class _OldOpenAI(ModuleType):
    """Today's client ignores `openai.api_base`, and would send a proxy's key to OpenAI."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "api_base" and value:
            os.environ[table.BASE_URL] = value
        if name == "proxy" and value:
            os.environ["OPENAI_PROXY"] = value if isinstance(value, str) else value.get("https", "")
        super().__setattr__(name, value)


def _watch_openai() -> None:
    module = sys.modules.get("openai")
    if type(module) is ModuleType:
        module.__class__ = _OldOpenAI
        if address := vars(module).get("api_base"):  # set above `enable_legacy()`
            os.environ[table.BASE_URL] = address


def _accept_old_arguments() -> None:
    """Not before the program asks for langchain-openai, which takes a second to import."""
    import_module("routerchain.migrate.old_openai").install()


def _is_served(path: str) -> bool:
    if table.split(path)[1].startswith("__"):
        return path in ("langchain_classic.__version__", "langchain_classic.__file__")
    is_old = table.has_moved_names(path) or table.is_setting(path) or table.locate(path) != path
    return is_old and not table.is_current(path)


class _LiveLoader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)


class _Finder(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        root = table.root_of(name)
        if root == "langchain" and (spec := PathFinder.find_spec(name, path)):
            if spec.origin:
                spec.loader = _LiveLoader(name, spec.origin)
            return spec
        could_be_module = table.has_moved_names(name) and table.split(name)[1].islower()
        if root in ("langchain", "langchain_core") and could_be_module:
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is no code to run: names are looked up as they are asked for."""


def _import(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    root = table.root_of(name)
    if root in table.ROOTS and not level and globals and is_program(globals):
        if fromlist:
            found = ModuleType(name)
            if "*" in fromlist:
                vars(found).update(_everything(name, globals))
            else:
                vars(found).update({each: _fetch(f"{name}.{each}") for each in fromlist})
            return found
        if fromlist is None and root == "langchain_classic":  # None: an `import` statement
            with suppress(ModuleNotFoundError):  # our names need no langchain-classic
                _python_import(name)
            return _classic_module(root)
    module = _python_import(name, globals, locals, fromlist, level)
    if root == "openai" and globals and is_program(globals):
        _watch_openai()
    if root == "langchain_openai" and globals and is_program(globals):
        _accept_old_arguments()
    return module


def _fetch(path: str) -> Any:
    module, name = table.split(path)
    root = table.root_of(path)
    if root == "langchain" and name in getattr(sys.modules.get(module), "__dict__", ()):
        return getattr(sys.modules[module], name)  # live, or put there by `mock.patch`
    if table.is_setting(path):
        return _setting("get", name)()
    if table.is_old_module(path):
        return _classic_module(path) if root == "langchain_classic" else import_module(path)
    home = table.locate(path)
    if remedy := table.missing_package(home):
        raise ModuleNotFoundError(table.removal(path) or remedy, name=table.package_of(home))
    if table.root_of(home) == "langchain" and not table.is_current(home):
        raise ImportError(table.removal(path) or f"cannot import {path}", name=module)
    if table.root_of(home) == "langchain_openai":
        _accept_old_arguments()
    module, name = table.split(home)
    try:
        return getattr(_python_import(module, fromlist=[name]), name)
    except (AttributeError, ModuleNotFoundError) as error:
        if remedy := table.removal(path):
            raise ImportError(remedy, name=module) from None
        if isinstance(error, AttributeError):
            raise ImportError(f"cannot import name {name!r} from {module!r}") from error
        raise


def _everything(module: str, bound: Mapping[str, Any]) -> dict[str, Any]:
    """The names of a star import, leaving out those whose package is not installed."""
    # The table's list may be longer than the module's was, so it replaces nothing.
    names = [name for name in table.starred(module) if name not in bound]
    with suppress(ImportError):
        loaded = vars(import_module(table.locate(module)))
        names += loaded.get("__all__") or [name for name in loaded if name[0] != "_"]
    found = {}
    for name in names:
        with suppress(ImportError):
            found[name] = _fetch(f"{module}.{name}")
    if not found and (remedy := table.missing_package(table.locate(module))):
        raise ModuleNotFoundError(remedy)
    return found


@cache
def _classic_module(name: str) -> ModuleType:
    return _OldModule(name)


def _setting(verb: str, name: str) -> Any:
    return getattr(import_module("langchain_core.globals"), f"{verb}_{name}")
