"""Calling a destination, whatever it is: a chain, a Runnable or a function."""

import operator
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage, convert_to_messages, get_buffer_string
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import (
    Runnable,
    RunnableLambda,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.runnables.utils import AddableDict

from routerchain.answering.request import Answer, Request
from routerchain.chains.base import Values, memory_keys, own_input_keys
from routerchain.chains.nested import outputs_of
from routerchain.chains.session_memory import in_session
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.router import NOSTREAM
from routerchain.core.steps import Steps
from routerchain.models.finish import FinishWatcher
from routerchain.models.messages import text_of
from routerchain.models.run import Run, session_of
from routerchain.models.settings import checking_streams

_HISTORY_KEYS = ("history", "chat_history")
_BESIDE_THE_ANSWER = {
    *_HISTORY_KEYS,
    "decision",
    "finish_reason",
    "full_generation",
    "generated_question",
    "handoff",
    "intermediate_steps",
    "source_documents",
    "sources",
    "tool_runs",
}
_AGENT_STREAM = {"actions", "steps", "messages", "output"}
_AGENTS_OWN = ("agent_scratchpad", "intermediate_steps")


class _Result(Answer):
    def to_dict(self) -> Values:
        """The destination's own keys, and no others."""
        return dict(self.extras)


class Destination:
    """Fits the router's output to a target's inputs, and the target's result to `answer_key`.

    Old programs' results have a `finish_reason` only if the answer is not whole. With
    `says_ending`, every model's answer has one.
    """

    def __init__(
        self, name: str, target: Any, question_key: str, answer_key: str | None, says_ending: bool
    ) -> None:
        if not (hasattr(target, "invoke") or callable(target)):
            raise InputError(
                f"The destination {name!r} is a {type(target).__name__}. "
                "Give a chain, a Runnable or a function."
            )
        self.name, self.question_key, self.answer_key = name, question_key, answer_key
        self.says_ending = says_ending
        self.target = target
        if not hasattr(target, "invoke"):
            self.target = RunnableLambda(target)
        elif not isinstance(target, Runnable):
            self.target = RunnableLambda(lambda inputs: target.invoke(inputs))
        self.is_chain = _is_chain(self.target)

    def check(self, forwarded_key: str | None, remembered: list[str]) -> None:
        """Refuse, at build time, a chain that could not get the question or give the answer."""
        if not self.is_chain:
            return
        needs = [key for key in _needs(self.target) if key not in (*_HISTORY_KEYS, *remembered)]
        if forwarded_key and len(needs) > 1 and forwarded_key not in needs:
            raise InputError(
                f"The destination {self.name!r} takes {needs}, but the router gives "
                f"{forwarded_key!r}. Rename the input that should get the question."
            )
        gives = self.target.output_keys
        if self.answer_key and set(gives) - _BESIDE_THE_ANSWER and not self._answer_among([*gives]):
            raise InputError(
                f"The destination {self.name!r} gives {gives}, but the answer must be "
                f"{self.answer_key!r}. Rename the output that holds it."
            )

    def answer(self, request: Request, run: Run) -> Steps[Answer]:
        forwarded = request.text if request.next_inputs is None else request.next_inputs
        if not isinstance(forwarded, dict):  # custom routers give the question bare
            forwarded = {self.question_key: forwarded}
        history = {} if request.history is None else {"history": request.history}
        given, finish = {**history, **request.variables}, FinishWatcher(ignoring=NOSTREAM)
        steps = self._call(forwarded, given, replace(run, watcher=finish))
        outputs = yield from in_session(request.session, steps)
        finish.check_stream()

        ending = (
            outputs.get("finish_reason") or finish.stop or ("stop" if finish.saw_a_call else None)
        )
        if ending and (self.says_ending or ending != "stop"):
            outputs = outputs | {"finish_reason": ending}
        text = outputs.get(self.answer_key or answer_in(outputs, given) or "text", "")
        return _Result(str(text), ending, sources=outputs.get("sources"), extras=outputs)

    def _call(self, forwarded: Values, given: Values, run: Run) -> Steps[Values]:
        """`forwarded` is the router's `next_inputs`; `given` is what the caller gave."""
        if self.is_chain:
            inputs = self._chain_inputs(self.target, forwarded, given)
            return (yield from self._call_chain(inputs, run))
        question, first = next(iter(forwarded.values()), ""), _first_step(self.target)
        if "messages" in getattr(first, "channels", ()):  # a LangGraph graph or agent
            return (yield from self._call_graph(first, question, given, run))
        if _is_chain(first):
            return (
                yield from self._call_runnable(self._chain_inputs(first, forwarded, given), run)
            )
        if isinstance(first, BaseLanguageModel) or str in (first.InputType, self.target.InputType):
            return (yield from self._call_runnable(question, run))
        prompt = first if isinstance(first, BasePromptTemplate) else None
        inputs = self._fitted(forwarded, given, prompt.input_variables if prompt else [])
        return (yield from self._call_runnable(_for_prompt(given | inputs, prompt), run))

    def _chain_inputs(self, chain: Any, forwarded: Values, given: Values) -> Values:
        prompt, needs = _prompt_of(chain), _needs(chain)
        optional = [
            *getattr(chain, "optional_keys", ()),
            *getattr(prompt, "optional_variables", ()),
        ]
        wanted = [key for key in (*needs, *optional) if key not in memory_keys(chain)]
        if "chat_history" in wanted and "chat_history" not in given:
            given = given | {"chat_history": given.get("history", History())}
        # Only what the chain asks for: a memory can't tell the question among extra inputs.
        inputs = {key: given[key] for key in (*memory_keys(chain), *optional) if key in given}
        inputs |= self._fitted(forwarded, given, needs)
        earlier = inputs.get("chat_history")
        if hasattr(chain, "get_chat_history") and isinstance(earlier, History | str):
            inputs["chat_history"] = _messages(earlier)  # a ConversationalRetrievalChain
        return _for_prompt(inputs, prompt)

    def _fitted(self, forwarded: Values, given: Values, needs: list[str]) -> Values:
        inputs = dict(forwarded)
        missing = [key for key in needs if key not in forwarded]
        unused = [key for key in forwarded if key not in (*needs, *_HISTORY_KEYS)]
        open_keys = [key for key in missing if key not in (*given, *_HISTORY_KEYS)]
        if len(open_keys) == 1 and len(unused) == 1:
            inputs[open_keys.pop()] = inputs.pop(unused[0])
        if open_keys:
            raise InputError(f"Missing some input keys: {set(open_keys)}, for {self.name!r}.")
        return {key: given.get(key, "") for key in missing} | inputs

    def _call_chain(self, inputs: Values, run: Run) -> Steps[Values]:
        source = self._answer_among(self.target.output_keys) or self.answer_key
        streamed = {source: self.answer_key or source} if source else None
        if streamed and getattr(self.target, "takes_history", False):  # an expert
            streamed["reasoning"] = "reasoning"
        outputs = yield from outputs_of(self.target, inputs, run, streamed, with_inputs=True)
        if source not in outputs:  # an agent that is built on a Runnable declares no outputs
            source = answer_in(outputs, inputs)
        return self._with_answer(outputs, source)

    def _call_graph(self, graph: Any, question: Any, given: Values, run: Run) -> Steps[Values]:
        history, config = given.get("history"), run.child()
        earlier = _messages(history) if isinstance(history, History | list) else []
        if hasattr(graph.checkpointer, "get_tuple") and (session := session_of(config)):
            earlier, config = [], run.child(thread_id=session)  # it has the earlier turns itself
        inputs = {"messages": [*earlier, ("user", question)]}
        state = yield from run.invoke(self.target, inputs, config)
        return self._as_outputs(
            state["messages"][-1] if isinstance(state, dict) and "messages" in state else state
        )

    def _call_runnable(self, input: Any, run: Run) -> Steps[Values]:
        target = checking_streams(self.target, run.streaming)
        if not run.streaming:
            return self._as_outputs((yield from run.invoke(target, input)), input)

        def show(chunk: Any) -> Values:
            text = text_of(chunk) if isinstance(chunk, str | BaseMessage) else ""
            return {self.answer_key or "text": text} if text else {}

        chunks = yield from run.relay(target, input, show)
        if all(isinstance(chunk, str | BaseMessage) for chunk in chunks):
            return self._as_outputs("".join(map(text_of, chunks)))
        # Plain dicts and models are snapshots, as from a JSON parser; the others are parts.
        in_parts = isinstance(chunks[0], AddableDict | list)
        return self._as_outputs(reduce(operator.add, chunks) if in_parts else chunks[-1], input)

    def _as_outputs(self, result: Any, input: Any = None) -> Values:
        key = self.answer_key or "text"
        if not isinstance(result, dict):
            return {key: text_of(result) if isinstance(result, BaseMessage) else result}
        if self.answer_key is None:
            return dict(result)
        source = self._answer_among(result, input if isinstance(input, dict) else ())
        return self._with_answer(result, source) if source else {key: result}

    def _with_answer(self, outputs: Values, source: str | None) -> Values:
        if self.answer_key is None or source not in outputs:
            return dict(outputs)
        return {**outputs, self.answer_key: outputs[source]}

    def _answer_among(self, keys: Collection[str], inputs: Collection[str] = ()) -> str | None:
        return self.answer_key if self.answer_key in keys else answer_in(keys, inputs)


def answer_in(keys: Collection[str], inputs: Collection[str] = ()) -> str | None:
    """The key of a result that holds its answer, if only one can. Chains repeat their `inputs`."""
    answers = [key for key in keys if key not in _BESIDE_THE_ANSWER]
    if len(answers) > 1:
        answers = [key for key in answers if key not in (*inputs, "input", "query", "question")]
    if "output" in answers and _AGENT_STREAM.issuperset(answers):
        return "output"
    return answers[0] if len(answers) == 1 else None


def _is_chain(target: Any) -> bool:
    return hasattr(target, "input_keys") and hasattr(target, "output_keys")


def _prompt_of(chain: Any) -> Any:
    """The prompt that gets a chain's inputs, or an agent's."""
    agent = getattr(chain, "agent", chain)
    for step in getattr(getattr(agent, "runnable", None), "steps", ()):
        if isinstance(step, BasePromptTemplate):
            return step
    return getattr(getattr(agent, "llm_chain", agent), "prompt", None)


def _needs(chain: Any) -> list[str]:
    if chain.input_keys or not hasattr(chain, "agent"):
        return own_input_keys(chain)
    # An agent that is built on a Runnable declares no inputs.
    variables = getattr(_prompt_of(chain), "input_variables", ["input"])
    return [key for key in variables if key not in (*_AGENTS_OWN, *memory_keys(chain))]


def _messages(history: Any) -> list[BaseMessage]:
    return convert_to_messages(History.of(history).messages())


def _first_step(runnable: Any) -> Any:
    """What gets the input, inside pipelines and wrappers such as `with_retry`."""
    match runnable:
        case (
            RunnableSequence(first=inner)
            | RunnableBindingBase(bound=inner)
            | RunnableWithFallbacks(runnable=inner)
            | DynamicRunnable(default=inner)
        ):
            return _first_step(inner)
    return runnable


def _for_prompt(inputs: Values, prompt: Any) -> Values:
    """Give history as text, or as messages where the prompt has a placeholder for them."""
    placeholders = getattr(prompt, "input_types", {})
    fitted = dict(inputs)
    for key, value in inputs.items():
        if isinstance(value, History):
            fitted[key] = list(value.messages()) if key in placeholders else str(value)
        elif key in placeholders and isinstance(value, str) and (key in _HISTORY_KEYS or not value):
            fitted[key] = _messages(value)
        elif prompt is not None and key not in placeholders and _is_messages(value):
            fitted[key] = get_buffer_string(value)
    return fitted


def _is_messages(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, BaseMessage) for item in value)
