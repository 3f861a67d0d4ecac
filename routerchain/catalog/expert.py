"""One expert of a catalog, and the prompt that it makes for a question."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from routerchain.catalog.answers import AnswerTest
from routerchain.catalog.template import BUILT_IN, fill, variables_of
from routerchain.core.history import History

DEFAULT = "default"
DEFAULT_PROMPT = (
    "You are a helpful assistant. Answer clearly, in the language of the question, "
    "and say so when you don't know."
)
_CONTEXT_HEADING = "Use this context where it bears on the question."
_PASSAGES_HEADING = "Answer from these passages. If they don't hold the answer, say so."
_NO_HISTORY = History()


@dataclass(frozen=True, slots=True)
class Lines:
    """Where an expert's parts are in its file. `examples[i]` is the line of its i-th example."""

    start: int | None = None
    prompt: int | None = None
    response: int | None = None
    examples: tuple[int | None, ...] = ()
    tests: tuple[int | None, ...] = ()
    tools: int | None = None
    keywords: int | None = None


@dataclass(frozen=True)
class Expert:
    """One of a catalog's experts: a prompt, and what a router needs to know to choose it.

    Args:
        name: What routers and results call it.
        description: Which questions it takes.
        examples: Questions that the router learns from.
        tests: Questions that must route here, and that the router never learns from.
        prompt: Its prompt, in which `{identifier}` is a variable and other braces are text.
        model: The `provider:name` of a model of its own.
        temperature: The temperature of its answers, from 0 to 2.
        response: A fixed reply, for which no model is called.
        documents: The files that it answers from.
        tools: The names of the tools that it may call. The program supplies their code.
        output: A JSON Schema that its answer must fit.
        handoff: Whether the conversation waits for a person once it has answered.
        keywords: Words and phrases that always route here, before any model is asked.
        answers: Tests of what it says, which `evaluate_answers` runs.
        variables: The catalog's shared variables, as (name, value) pairs.
        path: The file that it was read from.
        lines: Where its parts are in that file.

    Example:
        ```python
        from routerchain import Expert

        poet = Expert("poet", "Poems and rhymes", prompt="Answer in verse, for {reader}.")
        print(poet.messages("Why is the sea salty?", values={"reader": "a child"}))
        ```
    """

    name: str
    description: str = ""
    examples: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    prompt: str = ""
    model: str | None = None
    temperature: float | None = None
    response: str | None = None
    documents: tuple[Path, ...] = ()
    tools: tuple[str, ...] = ()
    output: Mapping[str, Any] | None = field(default=None, hash=False)
    handoff: bool = False
    keywords: tuple[str, ...] = ()
    answers: tuple[AnswerTest, ...] = ()
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    path: Path | None = field(default=None, compare=False)
    lines: Lines = field(default=Lines(), compare=False, repr=False)

    @cached_property
    def inputs(self) -> frozenset[str]:
        """The variables that the caller must supply with the question."""
        used = variables_of(self.prompt if self.response is None else self.response)
        return used - BUILT_IN - {name for name, _ in self.variables}

    def messages(
        self,
        question: str,
        *,
        history: History = _NO_HISTORY,
        values: Mapping[str, object] | None = None,
        context: str = "",
    ) -> list[tuple[str, str]]:
        """The finished prompt, as (role, text) pairs.

        `values` fill the prompt's variables. `context` is the passages found in the documents,
        which follow any `context` among the values.
        """
        used = variables_of(self.prompt)
        known = {**dict(self.variables), **(values or {}), "input": question}
        if "history" in used:
            known["history"] = str(history)
        heading = _PASSAGES_HEADING if context else _CONTEXT_HEADING
        known["context"] = "\n\n".join(
            str(part) for part in (known.get("context"), context) if part
        )
        body = fill(self.prompt, known)
        if known["context"] and "context" not in used:
            body = f"{body}\n\n{heading}\n\n{known['context']}".lstrip()

        earlier = [] if "history" in used else list(history.messages())
        if "input" in used:
            return [*earlier, ("user", body)]
        instructions = [("system", body)] if body else []
        return [*instructions, *earlier, ("user", question)]

    def reply(self, values: Mapping[str, object] | None = None) -> str | None:
        """The fixed response, filled in, or None if this expert answers with a model."""
        if self.response is None:
            return None
        return fill(self.response, {**dict(self.variables), **(values or {})})
