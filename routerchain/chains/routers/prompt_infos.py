"""The parts that the old constructors, `from_prompts` and `from_retrievers`, have in common."""

from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

from langchain_core.language_models import LanguageModelLike
from langchain_core.prompts import BasePromptTemplate, ChatPromptTemplate, PromptTemplate

from routerchain.chains.routers.llm import LLMRouterChain
from routerchain.chains.routers.parser import RouterOutputParser
from routerchain.core.errors import InputError
from routerchain.core.names import check_names

_NAMES_FOR_THE_QUESTION = [{"query"}, {"question"}, {"text"}, {"user_input"}, {"message"}]


def zipped(**columns: Sequence[Any]) -> list[dict[str, Any]]:
    """Infos from the parallel lists that LangChain took until May 2023."""
    if len({len(column) for column in columns.values()}) > 1:
        sizes = ", ".join(f"{len(column)} for {key}" for key, column in columns.items())
        raise InputError(f"The lists must be the same length, but there are {sizes}.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def check_infos(infos: Sequence[Mapping[str, Any]], *required: str) -> None:
    for number, info in enumerate(infos, 1):
        if not isinstance(info, Mapping):
            raise InputError(f"Route {number} is a {type(info).__name__}. Give a dict.")
        for key in ("name", "description", *required):
            if key not in info:
                raise InputError(f"Route {info.get('name', number)!r} has no {key!r}.")
    check_names([info["name"] for info in infos])


def router_for(
    llm: LanguageModelLike, infos: Sequence[Mapping[str, Any]], template: str, key: str = "input"
) -> LLMRouterChain:
    """An LLM router over `infos`, which forwards the question under `key`."""
    menu = "\n".join(f"{info['name']}: {info['description']}" for info in infos)
    as_data = menu.replace("{", "{{").replace("}", "}}")
    prompt = PromptTemplate(
        template="{conversation}" + template.format(destinations=as_data),
        input_variables=["input"],
        optional_variables=["conversation"],
        partial_variables={"conversation": ""},
        output_parser=RouterOutputParser(next_inputs_inner_key=key),
    )
    return LLMRouterChain.from_llm(llm, prompt)


def prompt_for(name: str, template: Any) -> BasePromptTemplate[Any]:
    """A route's template, checked now so that it can't fail when it is first chosen."""
    if isinstance(template, list):
        template = ChatPromptTemplate.from_messages(template)
    if isinstance(template, BasePromptTemplate):
        return _with_the_question(template)
    try:
        variables = {field for _, field, _, _ in Formatter().parse(template) if field is not None}
    except (TypeError, ValueError) as error:
        raise InputError(f"The template of {name!r} can't be read: {error}.") from error
    if odd := [variable for variable in variables if not variable.isidentifier()]:
        raise InputError(
            f"The template of {name!r} has braces around {odd[0]!r}, which isn't a variable. "
            "Double the braces that are text: {{ and }}."
        )
    if "input" not in variables and (variables - {"history"}) not in _NAMES_FOR_THE_QUESTION:
        template += "\n\n{input}"
    return PromptTemplate.from_template(template)


def _with_the_question(prompt: BasePromptTemplate[Any]) -> BasePromptTemplate[Any]:
    if set(prompt.input_variables) - {"history"}:
        return prompt
    if isinstance(prompt, ChatPromptTemplate):
        return prompt + "{input}"
    if isinstance(prompt, PromptTemplate) and prompt.template_format == "f-string":
        return prompt + "\n\n{input}"
    return prompt
