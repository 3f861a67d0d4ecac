"""The chain that answers as one expert of a catalog."""

from typing import Any, ClassVar

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.prompt_values import ChatPromptValue
from pydantic import InstanceOf

from routerchain.catalog import Catalog, Expert
from routerchain.chains.base import Chain, Values
from routerchain.core.steps import Steps, call
from routerchain.models.calling import Reply, ask
from routerchain.models.loading import load_model, sending_text
from routerchain.models.messages import as_history
from routerchain.models.run import Run


class ExpertChain(Chain):
    """Gives the expert's fixed response, or asks its model with the finished prompt.

    `configurable` may hold `model_kwargs` for that call, `instructions` to follow the expert's own,
    and `attachments`: a list of content parts for each of the conversation's user messages.
    """

    takes_history: ClassVar[bool] = True

    expert: InstanceOf[Expert]
    llm: Any = None
    documents: Any = None
    """A `DocumentIndex` of the expert's files, if it has any."""

    @property
    def input_keys(self) -> list[str]:
        return ["input", *sorted(self.expert.inputs)]

    @property
    def optional_keys(self) -> list[str]:
        return ["history", "context"]

    @property
    def output_keys(self) -> list[str]:
        return ["text"]

    def _steps(self, inputs: Values, run: Run) -> Steps[Values]:
        if (reply := self.expert.reply(inputs)) is not None:
            return Reply(reply).outputs()
        messages, sources = yield from self.prompt_for(inputs)
        given = run.config.get("configurable", {})
        prompt = convert_to_messages(with_instructions(messages, given.get("instructions", "")))
        _attach(prompt, given.get("attachments", []))
        answer = yield from self.ask(prompt, run, given.get("model_kwargs"))
        return answer.outputs() | ({} if self.documents is None else {"sources": sources})

    def ask(self, prompt: list[BaseMessage], run: Run, settings: Any = None) -> Steps[Reply]:
        """The caller's settings win over the expert's own."""
        llm = load_model() if self.llm is None else self.llm
        settings = {"temperature": self.expert.temperature, **(settings or {})}
        return ask(llm, ChatPromptValue(messages=prompt), run, settings=settings)

    def prompt_for(self, inputs: Values) -> Steps[tuple[list[tuple[str, str]], list[str]]]:
        """The finished prompt as (role, text) pairs, and the files that its passages are from."""
        question, history = inputs["input"], as_history(inputs.get("history"))
        context, sources = "", []
        if self.documents is not None:
            context, sources = yield call(self.documents, "context_for", question, history)
        messages = self.expert.messages(question, history=history, values=inputs, context=context)
        return messages, sources

    def _record(self, inputs: Values, outputs: Values, only_outputs: bool) -> Steps[Values]:
        inputs = {key: value for key, value in inputs.items() if key != "history"}
        return super()._record(inputs, outputs, only_outputs)


def with_instructions(messages: list[tuple[str, str]], instructions: str) -> list[tuple[str, str]]:
    """Many local models' chat templates allow one system message, at the start."""
    system = [text for role, text in [*messages, ("system", instructions)] if role == "system"]
    joined = "\n\n".join(filter(None, system))
    spoken = [message for message in messages if message[0] != "system"]
    return [("system", joined), *spoken] if joined else spoken


def _attach(prompt: list[BaseMessage], attachments: list[list[Values]]) -> None:
    """Where `{history}` has made one message of the conversation, that one gets them all."""
    asked = [message for message in prompt if message.type == "human"]
    if len(asked) != len(attachments):
        asked, attachments = asked[-1:], [[part for parts in attachments for part in parts]]
    for message, parts in zip(asked, attachments, strict=True):
        if parts:
            message.content = [{"type": "text", "text": message.content}, *parts]


def expert_chains(catalog: Catalog, llm: Any, embeddings: Any = None) -> dict[str, ExpertChain]:
    """A chain for each expert, the default included, on the expert's own model if it names one."""
    experts = [*catalog.values(), catalog.default]
    specs = {expert.model for expert in experts if expert.model and expert.response is None}
    models: dict[str | None, Any] = {spec: load_model(spec) for spec in specs}
    chains = {}
    for expert in experts:
        model = models.get(expert.model, llm)
        chains[expert.name] = ExpertChain(expert=expert, llm=model, name=expert.name)
        if expert.documents:
            from routerchain.documents import DocumentIndex  # FAISS is slow to import

            index = DocumentIndex(expert, sending_text(embeddings), root=catalog.folder)
            chains[expert.name].documents = index
    return chains
