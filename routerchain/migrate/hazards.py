"""Notes on what no rewrite can mend: old clients, saved pickles, and calls that have changed."""

import ast
import re
from pathlib import Path

from routerchain.core.errors import InputError
from routerchain.migrate import table
from routerchain.migrate.scopes import Scopes
from routerchain.migrate.source import Source

_RETIRED_MODEL = re.compile(
    r"(text|code)-(davinci|curie|babbage|ada|cushman)-00\d|gpt-3\.5-turbo(-16k)?-0(301|613)"
    r"|gpt-4-(0314|32k.*|(1106-)?vision-preview)"
)
_ROUTER = re.compile(r"routerchain\.Multi\w+Chain(\.from_\w+)?")
_UNPICKLERS = ("pickle.load", "pickle.loads", "joblib.load", "dill.load", "cloudpickle.load")


def note_hazards(source: Source, scopes: Scopes) -> None:
    imported = {alias: scopes.imported(alias) or "" for alias in scopes.all(ast.alias)}
    for alias, path in imported.items():
        if isinstance(scopes.parent[alias], ast.Import):
            path = alias.name
        if advice := table.gone(path):
            source.note(alias, "manual", advice)
    for node in scopes.all(ast.Attribute):
        # Only where the name first leads nowhere: not again for each attribute of it.
        if (advice := table.gone(scopes.home(node))) and not table.gone(scopes.home(node.value)):
            source.note(node, "manual", advice)
    uses_langchain = any(table.is_of_langchain(path) for path in imported.values())
    for call in scopes.all(ast.Call):
        home = scopes.home(call.func)
        given = {each.arg: each.value for each in call.keywords}
        if table.is_of_langchain(home):
            _note_arguments(source, call, home, given)
        if _ROUTER.fullmatch(home):
            _note_routes(source, scopes, call, given)
        _note_question(source, scopes, call)
        is_query = getattr(call.func, "attr", "") in ("query", "query_with_sources")
        has_llm = len(call.args) > 1 or "llm" in given
        if is_query and not has_llm and "VectorstoreIndexCreator" in scopes.bound:
            source.note(call, "review", "The query of a VectorstoreIndexCreator now needs llm=")
        if home == "routerchain.FAISS.load_local":
            names = ("folder_path", "embeddings", "index_name")
            _note_index(
                source, scopes.path, call, given | dict(zip(names, call.args, strict=False))
            )
        elif home == "routerchain.FAISS.deserialize_from_bytes" or (
            home in _UNPICKLERS and uses_langchain
        ):
            message = (
                "What an old LangChain pickled no longer loads. If that is read here, make it "
                "again or, for a FAISS store, run: routerchain convert-index FILE.pkl"
            )
            source.note(call, "review", message)


def _note_arguments(
    source: Source, call: ast.Call, home: str, given: dict[str | None, ast.expr]
) -> None:
    if (need := table.required_argument(home)) and not given.keys() & set(need.keywords):
        source.note(call, "review" if None in given else "manual", need.advice)
    is_risky = home.endswith(".load_tools") and re.search("requests|terminal", ast.unparse(call))
    if is_risky and "allow_dangerous_tools" not in given:
        source.note(call, "manual", "These tools now need allow_dangerous_tools=")
    if advice := table.changed(home):
        source.note(call, "review", advice)
    if "OpenAI" in home and "Azure" not in home:
        for keyword in ("model", "model_name", "engine"):
            name = getattr(given.get(keyword), "value", None)
            if isinstance(name, str) and _RETIRED_MODEL.fullmatch(name):
                message = f"OpenAI has retired {name}. Name another, unless your server has it"
                source.note(given[keyword], "review", message)


def _note_routes(
    source: Source, scopes: Scopes, call: ast.Call, given: dict[str | None, ast.expr]
) -> None:
    infos = [
        *call.args[1:2],
        *(given[k] for k in ("prompt_infos", "retriever_infos") if k in given),
    ]
    names = set()
    for info in (each for node in infos for each in getattr(_value(scopes, node), "elts", ())):
        for key, name in zip(getattr(info, "keys", ()), getattr(info, "values", ()), strict=False):
            if getattr(key, "value", None) == "name" and isinstance(name, ast.Constant):
                if name.value in names:
                    source.note(name, "manual", "Two routes have this name. Rename or remove one")
                names.add(name.value)
    has_default = len(call.args) > 2 or any(key and key.startswith("default_") for key in given)
    is_chat = scopes.all(ast.While) and re.search(rb"\binput\(", source.code)
    if infos and is_chat and not has_default and "memory" not in given:
        message = "The default chain no longer remembers by itself. For a conversation, add memory="
        source.note(call, "review", message)


def _note_question(source: Source, scopes: Scopes, call: ast.Call) -> None:
    match call:
        case ast.Call(ast.Attribute(chain, "run" | "arun"), [question]):
            made = _value(scopes, chain)
            if isinstance(made, ast.Call) and _ROUTER.fullmatch(scopes.home(made.func)):
                value = _value(scopes, question)
                is_number = isinstance(value, ast.Constant) and not isinstance(value.value, str)
                if is_number or isinstance(value, ast.List | ast.Tuple | ast.Set | ast.ListComp):
                    source.note(call, "manual", "A router's question must be text. Use str()")


def _value(scopes: Scopes, node: ast.expr) -> ast.expr:
    """What a name is certainly given, or else the node itself."""
    bindings = scopes.reaching(node)
    return (scopes.assigned(bindings[0]) if len(bindings) == 1 else None) or node


def _note_index(
    source: Source, program: Path, call: ast.Call, given: dict[str | None, ast.expr]
) -> None:
    folder, name, is_allowed = (
        value.value if isinstance(value := given.get(key, default), ast.Constant) else None
        for key, default in (
            ("folder_path", None),
            ("index_name", ast.Constant("index")),
            ("allow_dangerous_deserialization", None),
        )
    )
    places = [Path(top, str(folder), f"{name!s}.faiss") for top in (program.parent, ".")]
    if not (folder and name and (index := next(filter(Path.is_file, places), None))):
        message = "If LangChain saved this index, convert it once: routerchain convert-index FOLDER"
        source.note(call, "review", message)
        return
    from routerchain.chains.faiss import FAISS

    try:
        FAISS.load_local(
            index.parent,
            None,  # type: ignore[arg-type]  # nothing is searched
            index.stem,
            allow_dangerous_deserialization=bool(is_allowed),
        )
    except InputError as error:
        source.note(call, "manual", str(error))
