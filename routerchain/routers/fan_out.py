"""`FanOutChain`: several experts answer a question that spans them, and the answers are merged."""

import re
from dataclasses import replace
from typing import Any

from langchain_core.runnables.utils import AddableDict
from pydantic import Field

from routerchain.chains.base import Values
from routerchain.chains.llm import LLMChain
from routerchain.core.decision import Decision
from routerchain.core.steps import Steps, together
from routerchain.models.calling import Reply, ask
from routerchain.models.loading import without_streaming
from routerchain.models.run import NOSTREAM, Run
from routerchain.routers.expert import ExpertChain
from routerchain.routers.multi_prompt import MultiPromptChain

MERGE_TEMPLATE = """\
Several experts have answered one question. Combine their answers into one reply to the person who
asked, in that person's language. Keep every fact and warning, say each thing once, and add nothing.
Where the experts disagree, say so. Leave out an expert's remarks on what is outside their field.

Question:
{question}

{answers}"""

_BREAK = re.compile(
    r"(?<=[.?!;])\s+|(?<=[。？！；\n])"
    r"|,?\s(?:and also|and then|and|also|plus)\s|，(?:另外|还有|并且|顺便)",
    re.IGNORECASE,
)
_SHORTEST_PART = 12
"""In UTF-8 bytes, which make three English words and four Chinese characters about equal."""
_MAX_PARTS = 6
_RUNNER_UP = 0.3
"""The score at which an expert who came second, for the whole question, is asked as well."""


class FanOutChain(MultiPromptChain):
    """Routes the question and each of its parts, and asks the experts that they lead to.

    The decision's `ranking` lists those experts, and the result has their `answers` by name.
    """

    max_experts: int = Field(default=3, ge=1)
    merge_llm: Any = None
    """Merges the answers, in place of the model that summarises. With neither, they are joined."""

    def _route(self, inputs: Values, run: Run) -> Steps[tuple[Decision, Values]]:
        route = super()._route
        whole, forwarded = yield from route(inputs, run)
        scores = {whole.destination: whole.confidence} if whole.destination else {}
        parts = _parts(inputs[self._question_key]) if self.max_experts > 1 else []
        # With the history, a part such as "thanks for that" would pass for a follow-up.
        routes = [route(inputs | {self._question_key: part, "history": ""}, run) for part in parts]
        for part, _ in (yield from together(routes)):
            if part.destination:
                scores.setdefault(part.destination, part.confidence)
        for name, score in whole.ranking if whole.destination else ():
            if score >= _RUNNER_UP and name in self.destination_chains:
                scores.setdefault(name, score)
        if not scores:
            return whole, forwarded
        first, *others = scores.items()
        panel = (first, *sorted(others, key=lambda pair: -pair[1]))[: self.max_experts]
        reason = whole.reason
        if others or whole.destination is None:
            reason += f"; fan-out to {', '.join(name for name, _ in panel)}"
        name, confidence = first
        decision = replace(whole, destination=name, confidence=confidence, ranking=panel)
        return replace(decision, reason=reason), forwarded

    def _answer(
        self, decision: Decision, forwarded: Values, given: Values, run: Run
    ) -> Steps[Values]:
        if decision.destination is None or len(decision.ranking) == 1:
            outputs = yield from super()._answer(decision, forwarded, given, run)
            return outputs | {"answers": {decision.destination or "default": outputs["text"]}}
        names = [name for name, _ in decision.ranking]
        quiet = Run(run.child(NOSTREAM))
        results = yield from together(
            [self._answer_quietly(name, forwarded, given, quiet) for name in names],
            run.config.get("max_concurrency"),
        )
        answers = {name: result["text"] for name, result in zip(names, results, strict=True)}
        outputs = {"answers": answers}
        if sources := [source for result in results for source in result.get("sources", ())]:
            outputs["sources"] = list(dict.fromkeys(sources))
        merged = yield from self._merge(given[self._question_key], answers, run)
        endings = [merged.finish_reason, *(each.get("finish_reason", "stop") for each in results)]
        early = next((ending for ending in endings if ending != "stop"), "stop")
        return outputs | merged.outputs() | {"finish_reason": early}

    def _answer_quietly(
        self, name: str, forwarded: Values, given: Values, run: Run
    ) -> Steps[Values]:
        """Token callbacks would otherwise get several answers at once, interleaved."""
        destination = self._ready(name, run)
        if isinstance(expert := destination.target, ExpertChain | LLMChain):
            destination.target = expert.model_copy(update={"llm": without_streaming(expert.llm)})
        return destination.call(forwarded, given, run)

    def _merge(self, question: str, answers: dict[str, str], run: Run) -> Steps[Reply]:
        """A fixed response is never reworded: it follows the merged text as it was written."""
        written = {name: text for name, text in answers.items() if not self._is_fixed(name)}
        llm = self.summary_llm if self.merge_llm is None else self.merge_llm
        if len(written) < 2 or llm is None:
            return Reply("\n\n".join(answers.values()))
        quoted = "\n\n".join(f"Answer from {name}:\n{text}" for name, text in written.items())
        prompt = MERGE_TEMPLATE.format(question=question, answers=quoted)
        merged = yield from ask(llm, prompt, run)
        fixed = "".join(f"\n\n{text}" for name, text in answers.items() if name not in written)
        if fixed:
            yield AddableDict(text=fixed)
        return replace(merged, text=merged.text + fixed)

    def _is_fixed(self, name: str) -> bool:
        chain = self.destination_chains[name]
        return isinstance(chain, ExpertChain) and chain.expert.response is not None


def _parts(question: str) -> list[str]:
    """Its sentences and clauses. A long text asks its questions at the start or at the end."""
    pieces = (piece.strip() for piece in _BREAK.split(question))
    parts = [piece for piece in pieces if len(piece.encode(errors="replace")) >= _SHORTEST_PART]
    if len(parts) > _MAX_PARTS:
        return parts[: _MAX_PARTS // 2] + parts[-_MAX_PARTS // 2 :]
    return parts if len(parts) > 1 else []
