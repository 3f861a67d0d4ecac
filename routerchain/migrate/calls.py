"""Rewriting the calls and arguments that langchain-core has dropped."""

import ast
import re

from routerchain.migrate import table
from routerchain.migrate.kinds import Kind, Kinds
from routerchain.migrate.scopes import FUNCTIONS, Scopes
from routerchain.migrate.source import Source

_MODELS = ("llm", "chat", "model")
# For each removed method and kind of owner, what follows `invoke(...)` to give the old result.
# None: no one thing does.
_REMOVED: dict[str, dict[Kind, str | None]] = {
    "__call__": {"llm": "", "chat": "", "model": "", "tool": ""},
    "predict": {"llm": "", "chat": ".content", "model": None},
    "call_as_llm": {"chat": ".content", "model": ".content"},
    "predict_messages": {"llm": None, "chat": "", "model": None},
    "get_relevant_documents": {"retriever": ""},
}
_ASYNC = ("apredict", "apredict_messages", "aget_relevant_documents")
_MODEL_NAME = re.compile(r"(?i)(.*_)?(llm|chat|chat_?model|gpt)(_?\d+|_model)?")


class CallRewriter:
    def __init__(self, source: Source, scopes: Scopes, kinds: Kinds) -> None:
        self.source, self.scopes, self.kinds = source, scopes, kinds

    def rewrite(self) -> None:
        for call in self.scopes.all(ast.Call):
            self._check_string_path(call)
            if call.keywords and self.kinds.of_class(call.func) in (*_MODELS, "tool"):
                self._rewrite_constructor(call)
            self._rewrite_method(call.func, call.func, "__call__")
        for node in self.scopes.all(ast.Attribute):
            if node.attr in (*_REMOVED, *_ASYNC) and node.attr != "__call__":
                self._rewrite_method(node, node.value, node.attr)
            elif (advice := table.removed_attribute(node.attr)) and self.kinds.of(node.value):
                self.source.note(node, "manual", advice)

    def _rewrite_method(self, node: ast.expr, owner: ast.expr, method: str) -> None:
        is_async = method in _ASYNC
        suffixes = _REMOVED[method[is_async:]]
        kind, invoke = self.kinds.of(owner), "ainvoke" if is_async else "invoke"
        old = "calling a model" if method == "__call__" else f"{method}()"
        advice = f"Use {invoke}(), which gives text from an LLM and a message from a chat model"
        if "retriever" in suffixes:
            advice = f"Use {invoke}()"
        if kind is None and self._is_suspect(owner, method):
            message = f"If this is a LangChain object, {old} no longer works. {advice}"
            self.source.note(node, "review", message)
        elif kind in suffixes:
            suffix = suffixes[kind]
            if suffix is None or not self._replace_call(node, owner, invoke, suffix):
                self.source.note(node, "manual", f"{old} no longer works. {advice}")

    def _is_suspect(self, owner: ast.expr, method: str) -> bool:
        if method not in ("__call__", "predict", "apredict"):
            return method not in self.scopes.bound
        bindings = self.scopes.bindings(owner)
        if isinstance(owner, ast.Attribute) and method == "__call__" and not bindings:
            return owner.attr == "llm"  # `client.chat(...)` is some other library's
        is_defined_here = any(isinstance(each, (*FUNCTIONS, ast.ClassDef)) for each in bindings)
        name = getattr(owner, "id", None) or getattr(owner, "attr", "")
        if name == "model" and any(isinstance(each, ast.arg) for each in bindings):
            return b"langchain" in self.source.code  # elsewhere it is torch's or scikit-learn's
        is_factory = name.startswith(("get_", "load_", "create_", "build_", "make_", "init"))
        return bool(_MODEL_NAME.fullmatch(name)) and not is_defined_here and not is_factory

    def _replace_call(self, node: ast.expr, owner: ast.expr, invoke: str, suffix: str) -> bool:
        source, call = self.source, self.scopes.parent[node]
        if not isinstance(call, ast.Call) or call.func is not node or len(call.args) > 1:
            return False
        if any(isinstance(each, ast.Starred) for each in call.args):
            return False
        result = self.scopes.parent[call] if invoke == "ainvoke" else call
        if suffix and not isinstance(result, ast.Await) and result is not call:
            return False
        config = [each for each in call.keywords if each.arg in table.CONFIG_KEYWORDS]
        if config and call.keywords[-len(config) :] != config:
            return False
        if not self._is_placed(call):
            return False
        if isinstance(node, ast.Attribute) and node is not owner:
            source.splice(source.end(node) - len(node.attr), source.end(node), invoke)
        else:
            source.append(node, ".invoke")
        for keyword in call.keywords:
            if keyword.arg in table.INPUT_KEYWORDS:
                self._rename(keyword, "input")
        if config:
            source.prepend(config[0], "config=dict(")
            source.append(config[-1], ")")
        if suffix and result is not call:
            source.prepend(result, "(")
            suffix = ")" + suffix
        if suffix:
            source.append(result, suffix)
        return True

    def _is_placed(self, call: ast.Call) -> bool:
        """Python 3.11 reports wrong positions for some expressions inside f-strings."""
        try:
            found = ast.parse(f"({self.source.text(call)})", mode="eval").body
        except (SyntaxError, ValueError):
            return False
        return ast.dump(found) == ast.dump(call)

    def _rename(self, keyword: ast.keyword, name: str) -> None:
        start = self.source.start(keyword)
        self.source.splice(start, start + len(keyword.arg or ""), name)

    def _rewrite_constructor(self, call: ast.Call) -> None:
        keywords = {each.arg: each for each in call.keywords}
        if manager := keywords.get("callback_manager"):
            if "callbacks" in keywords or not self._is_placed(call):
                self.source.note(manager, "manual", "callback_manager is gone. Use callbacks")
            else:
                self._rename(manager, "callbacks")
        address = keywords.get("openai_api_base")
        is_azure = self.scopes.home(call.func) == "langchain_openai.AzureChatOpenAI"
        is_endpoint = address and not re.search(r"[^/]/openai", ast.unparse(address))
        is_free = "azure_endpoint" not in keywords
        if address and is_azure and is_endpoint and is_free and self._is_placed(call):
            self._rename(address, "azure_endpoint")

    def _check_string_path(self, call: ast.Call) -> None:
        function = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        if function in ("import_module", "__import__", "patch") and call.args:
            path = getattr(call.args[0], "value", None)
            if isinstance(path, str) and (home := table.locate(path)) != path:
                self.source.note(call, "review", f"{path} has moved, to {home} or to routerchain")
