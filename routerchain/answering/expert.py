"""Answering as one expert of a catalog."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from routerchain.answering import handoff, output
from routerchain.answering.request import Answer, Answerer, Request
from routerchain.catalog import Catalog, Expert
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.router import NOSTREAM
from routerchain.core.steps import Steps, single, threaded
from routerchain.core.tracing import traced
from routerchain.core.workers import workers_for
from routerchain.models.loading import load_model

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

    from routerchain.answering.tool_loop import ToolLoop
    from routerchain.documents import DocumentIndex
    from routerchain.models.calling import Reply
    from routerchain.models.offers import Offer
    from routerchain.models.run import Run


class Prompt(NamedTuple):
    messages: list[tuple[str, str]]
    """(role, text) pairs, with at most one system message, and the question last."""
    sources: list[str] | None


@dataclass(frozen=True)
class ExpertAnswerer:
    expert: Expert
    llm: Any = None
    documents: DocumentIndex | None = None
    tools: ToolLoop | None = None

    def answer(self, request: Request, run: Run) -> Steps[Answer]:
        """The expert's fixed response, or its model's reply to the finished prompt."""
        expert = self.expert
        to_a_person = (
            handoff.state("started", request.session, expert.name) if expert.handoff else None
        )
        if (fixed := self.fixed_response(request)) is not None:
            return Answer(fixed, fixed=True, handoff=to_a_person)
        prompt = yield from self.prompt(request)
        if self.tools and request.history and not any(request.earlier_tool_messages):
            request = replace(request, earlier_tool_messages=self.tools.recalled(request.history))
        messages, value = _for_a_model(prompt, request), None
        if self._has_output(request) or (self.tools and request.response_format):
            reply, value = yield from self._whole_reply(messages, request, run)
        else:
            reply = yield from self._reply(messages, request, run)
        return Answer(
            reply.text,
            reply.finish_reason,
            reply.reasoning,
            prompt.sources,
            False,
            None if request.message is None else reply.as_message(),
            tool_calls=reply.tool_calls if request.offered_tools else (),
            tool_runs=list(run.tool_runs) if self.tools else (),
            output=value,
            handoff=None if reply.tool_calls and request.offered_tools else to_a_person,
        )

    def _reply(
        self, messages: list[BaseMessage], request: Request, run: Run, whole: bool = False
    ) -> Steps[Reply]:
        from routerchain.models.offers import Offer  # showing a prompt needs no LangChain

        if self.tools and not request.requires_a_tool:
            return self.tools.reply(messages, partial(self._speak, request), request, run, whole)
        tools, wanted = request.offered_tools, request.response_format
        # Many servers that are held to a format can call no tools.
        if self.expert.output is not None and not (wanted or tools):
            return output.asked_for(
                self.expert.output, partial(self._speak, request, messages, run=run)
            )
        offer = Offer(tools, request.requires_a_tool, wanted) if tools or wanted else None
        return self._speak(request, messages, offer, run)

    def _speak(
        self, request: Request, messages: Sequence[BaseMessage], offer: Offer | None, run: Run
    ) -> Steps[Reply]:
        from langchain_core.prompt_values import ChatPromptValue

        from routerchain.models.calling import ask

        llm = load_model() if self.llm is None else self.llm
        settings = {"temperature": self.expert.temperature, **request.settings}
        return ask(llm, ChatPromptValue(messages=messages), run, settings=settings, offer=offer)

    def _whole_reply(
        self, messages: list[BaseMessage], request: Request, run: Run
    ) -> Steps[tuple[Reply, dict[str, Any] | None]]:
        """A reply in JSON, of which nothing is streamed until all of it is known to be fit."""
        quiet = replace(run, config=run.child(NOSTREAM), manager=None, streaming=False)
        reply, value = (yield from self._reply(messages, request, quiet, whole=True)), None
        if self._has_output(request) and not reply.tool_calls:
            again = partial(self._speak, request, offer=None, run=quiet)
            if self.tools and run.tool_runs:
                messages = [*messages, *self.tools.replayed(run.tool_runs)]
            reply, value = yield from output.checked(reply, self.expert, messages, again)
        if run.streaming:
            yield {"text": reply.text}
        return reply, value

    def _has_output(self, request: Request) -> bool:
        """A format that the caller asks for takes the place of the expert's."""
        return self.expert.output is not None and not request.response_format

    def fixed_response(self, request: Request) -> str | None:
        """Also refuses a request that lacks one of the expert's variables."""
        if missing := self.expert.inputs.difference(request.variables):
            raise InputError(f"Missing some input keys: {set(missing)}, for {self.expert.name!r}.")
        return self.expert.reply({**request.variables, "input": request.text})

    def prompt(self, request: Request) -> Steps[Prompt]:
        history, context, sources = request.history or History(), "", None
        if self.documents is not None:
            search = partial(self.documents.context_for, request.text, history)
            workers = workers_for(len(request.text), remote=self.documents.is_remote)
            found = single(threaded(search, workers))
            context, sources = yield from traced("retrieve", found, expert=self.expert.name)
        messages = self.expert.messages(
            request.text, history=history, values=request.variables, context=context
        )
        # Many local models' chat templates allow one system message, at the start.
        system = [text for role, text in messages if role == "system"]
        form = output.instructions(self.expert.output or {}) if self._has_output(request) else ""
        joined = "\n\n".join(filter(None, [*system, request.instructions, form]))
        spoken = [message for message in messages if message[0] != "system"]
        return Prompt([("system", joined), *spoken] if joined else spoken, sources)


def expert_of(answerer: Answerer) -> Expert | None:
    """None for a chain or a function of the user's own."""
    return answerer.expert if isinstance(answerer, ExpertAnswerer) else None


def answerers_for(
    catalog: Catalog, llm: Any, embeddings: Any = None, tools: Iterable[Any] | None = ()
) -> tuple[dict[str, ExpertAnswerer], ExpertAnswerer]:
    """The experts by name, and the default. One that names a model has that in place of `llm`.

    `tools` is None for a caller that runs them itself.
    """
    experts = [*catalog.values(), catalog.default]
    specs = {expert.model for expert in experts if expert.model and expert.response is None}
    models: dict[str | None, Any] = {spec: load_model(spec) for spec in specs}
    supplied = {}
    if tools or (tools is not None and any(expert.tools for expert in experts)):
        from routerchain.answering.tools import tools_for

        supplied = tools_for(catalog, tools)

    def answerer(expert: Expert) -> ExpertAnswerer:
        documents = None
        if expert.documents:
            from routerchain.classifier import load_encoder
            from routerchain.documents import DocumentIndex  # its splitter is slow to import

            documents = DocumentIndex(
                expert, load_encoder(embeddings, catalog), root=catalog.folder
            )
        model, loop = models.get(expert.model, llm), None
        if supplied and expert.tools:
            from routerchain.answering.tool_loop import ToolLoop  # and so is LangChain's agent

            loop = ToolLoop([supplied[name] for name in expert.tools], model, expert.name)
        return ExpertAnswerer(expert, model, documents, loop)

    return {name: answerer(expert) for name, expert in catalog.items()}, answerer(catalog.default)


def _for_a_model(prompt: Prompt, request: Request) -> list[BaseMessage]:
    from routerchain.models.messages import ROLES, reworded

    messages = [ROLES[role](content=text) for role, text in prompt.messages]
    if request.message is not None:
        messages[-1] = reworded(request.message, prompt.messages[-1][1])
    _attach(messages, request.attachments)
    messages = _with_earlier_calls(messages, request.earlier_tool_messages)
    return [*messages, *request.tool_messages]


def _with_earlier_calls(
    messages: list[BaseMessage], earlier: Sequence[Sequence[BaseMessage]]
) -> list[BaseMessage]:
    """Each earlier question is followed by its calls, unless `{history}` has made text of it."""
    asked = [place for place, message in enumerate(messages) if message.type == "human"][:-1]
    if not any(earlier) or len(asked) != len(earlier):
        return messages
    after = dict(zip(asked, earlier, strict=True))
    return [m for place, each in enumerate(messages) for m in (each, *after.get(place, ()))]


def _attach(messages: list[BaseMessage], attachments: Sequence[list[dict[str, Any]]]) -> None:
    """Where `{history}` has made one message of the conversation, that one gets them all."""
    asked = [message for message in messages if message.type == "human"]
    if len(asked) != len(attachments):
        asked, attachments = asked[-1:], [[part for parts in attachments for part in parts]]
    for message, parts in zip(asked, attachments, strict=True):
        if parts:
            message.content = [{"type": "text", "text": message.content}, *parts]
