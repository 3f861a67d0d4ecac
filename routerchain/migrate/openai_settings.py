"""Keeping a program's requests at the address, and on the API, that they used to reach."""

import ast
import re

from routerchain.migrate import table
from routerchain.migrate.scopes import Scopes
from routerchain.migrate.source import Source

_CLASS = re.compile(r"langchain_openai\.((Azure)?(ChatOpenAI|OpenAI|OpenAIEmbeddings))")
_SIGN_OF_AZURE = re.compile(rb"(?i)api_type|AzureChatOpenAI|AzureOpenAI\b")
_OLD_KEYWORDS = {
    *("engine", "deployment", "deployment_id", "deployment_name", "headers"),
    *("document_model_name", "query_model_name"),
}
_READ_TODAY = re.compile(r"os\.(environ(\.get)?|getenv)[\[(]'OPENAI_(API_BASE|BASE_URL)'[\])]")


def class_for_old_arguments(source: Source, scopes: Scopes, home: str) -> str | None:
    """The path of our class in place of langchain-openai's, if a call may need it."""
    if not (match := _CLASS.fullmatch(home)):
        return None
    name = match[1]
    calls = [call for call in scopes.all(ast.Call) if scopes.home(call.func) == home]
    if not any(_may_be_old(source, name, {k.arg: k.value for k in c.keywords}) for c in calls):
        return None
    return "routerchain.OpenAI" if name == "OpenAI" else f"routerchain.migrate.old_openai.{name}"


def _may_be_old(source: Source, name: str, given: dict[str | None, ast.expr]) -> bool:
    if None in given:
        return True
    if name.startswith("Azure"):
        has_version = given.keys() & {"api_version", "openai_api_version"}
        address = given.get("azure_endpoint") or given.get("openai_api_base")
        is_plain = address and not re.search(r"[^/]/openai", ast.unparse(address))
        if name != "AzureChatOpenAI" or not (has_version and is_plain):
            return True
        if b"azure_ad" in source.code and "azure_endpoint" not in given:
            return True
        given = {key: value for key, value in given.items() if key != "deployment_name"}
    extra = given.get("model_kwargs", ast.Dict([], []))
    if not isinstance(extra, ast.Dict):
        return True
    if _OLD_KEYWORDS & {*given, *(getattr(key, "value", None) for key in extra.keys)}:
        return True
    if name == "OpenAIEmbeddings":  # Azure took one text at a time, so its programs set chunk_size
        return bool(
            given.keys() & {"chunk_size", "model_name"} or _SIGN_OF_AZURE.search(source.code)
        )
    if name == "OpenAI" and (model := given.get("model_name") or given.get("model")):
        text = model.value if isinstance(model, ast.Constant) else None
        return not isinstance(text, str) or bool(table.CHAT_MODEL_NAME.match(text))
    return "openai_api_type" in given and not name.startswith("Azure")


def rewrite_api_base(source: Source, scopes: Scopes) -> None:
    """Today's client ignores `openai.api_base`, and would send a proxy's key to OpenAI."""
    for statement in scopes.all(ast.Assign):
        target = statement.targets[0]
        if getattr(target, "attr", "") != "api_base" or scopes.home(target) != "openai.api_base":
            continue
        sides = map(ast.unparse, (*statement.targets, statement.value))
        if any(map(_READ_TODAY.fullmatch, sides)):
            continue
        imports = scopes.bound.get("os", [])
        if not imports:
            source.prepend(statement, "import os; ")
        elif not any(_imports_os_above(scopes, each, statement) for each in imports):
            source.note(statement, "manual", f"openai.api_base is ignored. Set {table.BASE_URL}")
            continue
        source.append(target, f' = os.environ["{table.BASE_URL}"]')


def _imports_os_above(scopes: Scopes, binding: ast.AST, statement: ast.stmt) -> bool:
    return (
        scopes.imported(binding) == "os"
        and scopes.scope_of(binding) in (scopes.tree, scopes.scope_of(statement))
        and scopes.parent[binding].lineno <= statement.lineno
    )
