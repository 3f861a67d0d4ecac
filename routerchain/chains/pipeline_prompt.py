"""`PipelinePromptTemplate`: a prompt put together from other prompts."""

from typing import Any

from langchain_core.prompt_values import PromptValue
from langchain_core.prompts import BaseChatPromptTemplate, BasePromptTemplate
from pydantic import Field


class PipelinePromptTemplate(BasePromptTemplate):  # type: ignore[type-arg]
    """A prompt template that is built out of other templates.

    Args:
        final_prompt: The template that gives the result.
        pipeline_prompts: `(name, template)` pairs. Each, once filled in, is a variable for the
            templates after it.

    Example:
        ```python
        from langchain_core.prompts import PromptTemplate
        from routerchain import PipelinePromptTemplate

        prompt = PipelinePromptTemplate(
            final_prompt=PromptTemplate.from_template("{role} {input}"),
            pipeline_prompts=[("role", PromptTemplate.from_template("You are a {job}."))],
        )
        assert prompt.format(job="poet", input="Begin.") == "You are a poet. Begin."
        ```
    """

    final_prompt: BasePromptTemplate  # type: ignore[type-arg]
    pipeline_prompts: list[tuple[str, BasePromptTemplate]]  # type: ignore[type-arg]
    input_variables: list[str] = Field(default_factory=list)

    def model_post_init(self, context: Any) -> None:
        needed, known = [], set(self.partial_variables)
        for name, prompt in [*self.pipeline_prompts, ("", self.final_prompt)]:
            needed += [key for key in prompt.input_variables if key not in known]
            known |= {name, *prompt.input_variables}
        self.input_variables = needed

    def format_prompt(self, **kwargs: Any) -> PromptValue:
        values = self._merge_partial_and_user_variables(**kwargs)
        for name, prompt in self.pipeline_prompts:
            filled = _filled(prompt, values)
            is_chat = isinstance(prompt, BaseChatPromptTemplate)
            values[name] = filled.to_messages() if is_chat else filled.to_string()
        return _filled(self.final_prompt, values)

    def format(self, **kwargs: Any) -> str:
        return self.format_prompt(**kwargs).to_string()


def _filled(prompt: BasePromptTemplate[Any], values: dict[str, Any]) -> PromptValue:
    optional = [key for key in prompt.optional_variables if key in values]
    return prompt.format_prompt(
        **{key: values[key] for key in [*prompt.input_variables, *optional]}
    )
