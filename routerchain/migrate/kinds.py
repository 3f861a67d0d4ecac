"""Which expressions are certainly models, retrievers or tools, and so had the removed methods."""

import ast
import re
from collections.abc import Iterable
from functools import cache
from typing import Literal

from routerchain.migrate.scopes import FUNCTIONS, Scopes

# A "model" is an "llm" or a "chat", but we can't tell which. A "record" is any other class of
# langchain-core that has pydantic fields.
Kind = Literal["llm", "chat", "model", "retriever", "tool", "record"]
# What is asked about a name: the kind of its value, of its instances, or of its call's result.
_Role = Literal["value", "class", "result"]
_Question = tuple[ast.AST, _Role]

_PARTNER = (
    r"langchain_(anthropic|aws|cohere|deepseek|fireworks|google_\w+ai|groq|huggingface|litellm"
    r"|mistralai|ollama|openai|perplexity|together|xai)\.(\w+\.)*"
)
_CORE = r"langchain_core\.(\w+\.)*"
_OURS = r"routerchain\.(migrate\.old_openai\.)?"
_CLASSES: dict[Kind, str] = {
    "chat": rf"langchain_community\.chat_models\.(\w+\.)*[A-Z]\w+|{_PARTNER}(Azure)?Chat\w+"
    rf"|{_OURS}(Azure)?ChatOpenAI|{_CORE}\w+ChatModel"
    r"|langchain\.chat_models\.(base\.)?BaseChatModel",
    "llm": rf"langchain_community\.llms\.(\w+\.)*[A-Z]\w+|{_CORE}\w*LLM"
    rf"|{_PARTNER}(\w+LLM|\w*AI|HuggingFaceEndpoint|HuggingFacePipeline)"
    rf"|{_OURS}(Azure)?OpenAI",
    "model": rf"{_CORE}BaseLanguageModel",
    "retriever": r"langchain_(core|classic|community)\.[\w.]+Retriever",
    "tool": r"(langchain|langchain_core)\.tools\.(\w+\.)*(Base|Structured)?Tool",
    "record": rf"{_CORE}\w*(OutputParser|PromptTemplate)",
}
_TOOL_DECORATOR = re.compile(r"langchain(_core)?\.tools\.(\w+\.)*tool")
_OWN_METHODS = {"__call__", "predict", "apredict", "predict_messages", "apredict_messages"}


class Kinds:
    def __init__(self, scopes: Scopes, known: dict[_Question, Kind | None] | None = None) -> None:
        self.scopes = scopes
        self._known = {} if known is None else known

    def of(self, node: ast.expr) -> Kind | None:
        if cls := self.scopes.class_of(node):
            return self._of_bindings([cls], "class")
        if isinstance(node, ast.Call):
            return self._of_call(node.func)
        if isinstance(node, ast.IfExp):
            return _common([self.of(node.body), self.of(node.orelse)])
        return self._of_bindings(self.scopes.reaching(node), "value")

    def of_class(self, node: ast.expr) -> Kind | None:
        """The kind of a class's instances, given its name or an annotation."""
        if isinstance(node, ast.Subscript):
            is_optional = self.scopes.home(node.value) == "typing.Optional"
            return self.of_class(node.slice if is_optional else node.value)
        return _kind_at(self.scopes.home(node)) or self._of_bindings(
            self.scopes.bindings(node), "class"
        )

    def of_bases(self, cls: ast.ClassDef) -> Kind | None:
        return next(filter(None, map(self.of_class, cls.bases)), None)

    def _of_call(self, function: ast.expr) -> Kind | None:
        if isinstance(function, ast.Attribute):
            if function.attr == "as_retriever":
                return "retriever"
            if function.attr.startswith("from_"):
                return self.of_class(function.value)
        if self.scopes.home(function).endswith(".init_chat_model"):
            return "chat"
        return self.of_class(function) or self._of_bindings(
            self.scopes.bindings(function), "result"
        )

    def _of_bindings(self, bindings: list[ast.AST], role: _Role) -> Kind | None:
        kinds = []
        for binding in bindings:
            if (binding, role) not in self._known:
                self._known[binding, role] = None  # for definitions in terms of themselves
                self._known[binding, role] = self._infer(binding, role)
            if not _is_none(self.scopes.assigned(binding)):
                kinds.append(self._known[binding, role])
        return _common(kinds)

    def _infer(self, binding: ast.AST, role: _Role) -> Kind | None:
        match role, binding:
            case _, ast.alias():
                scopes, definitions = self.scopes.definitions(binding)
                return Kinds(scopes, self._known)._of_bindings(definitions, role)
            case "class", ast.ClassDef() as cls:
                methods = {each.name for each in cls.body if isinstance(each, FUNCTIONS)}
                return None if methods & _OWN_METHODS else self.of_bases(cls)
            case "result", ast.FunctionDef() as function:
                return self._of_result(function)
            case "value", ast.FunctionDef(decorator_list=[outermost, *_]):
                home = self.scopes.home(getattr(outermost, "func", outermost))
                return "tool" if _TOOL_DECORATOR.fullmatch(home) else None
            case "value", ast.arg(annotation=ast.expr() as annotation):
                return self.of_class(annotation)
            case "value", ast.Name() | ast.Attribute():
                value = self.scopes.assigned(binding)
                declared = getattr(self.scopes.parent[binding], "annotation", None)
                return (self.of(value) if value else None) or (declared and self.of_class(declared))
        return None

    def _of_result(self, function: ast.FunctionDef) -> Kind | None:
        if any("cache" not in ast.unparse(each) for each in function.decorator_list):
            return None
        return _common(
            self.of(each.value)
            for each in ast.walk(function)
            if isinstance(each, ast.Return)
            and each.value
            and self.scopes.scope_of(each) is function
        )


@cache
def _kind_at(home: str) -> Kind | None:
    return next((kind for kind, paths in _CLASSES.items() if re.fullmatch(paths, home)), None)


def _is_none(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _common(kinds: Iterable[Kind | None]) -> Kind | None:
    found = set(kinds)
    if len(found) == 1:
        return found.pop()
    return "model" if found and found <= {"llm", "chat", "model"} else None
