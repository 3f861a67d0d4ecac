"""Several experts answer a question that spans them, and their answers are merged."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from routerchain.answering.assistant import Assistant
from routerchain.answering.expert import expert_of
from routerchain.answering.request import Answer, Request
from routerchain.core.decision import Decision
from routerchain.core.router import NOSTREAM
from routerchain.core.steps import Steps, together
from routerchain.models.calling import ask
from routerchain.models.run import Run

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


@dataclass(frozen=True)
class FanOut(Assistant):
    """Routes the question and each of its parts. The decision's `ranking` has those to ask."""

    max_experts: int = 3
    merge_llm: Any = None

    def decide(self, request: Request, config: Any = None) -> Steps[Decision]:
        decide = super().decide
        whole = yield from decide(request, config)
        scores = {whole.destination: whole.confidence} if whole.destination else {}
        parts = _parts(request.text) if self.max_experts > 1 else []
        # With the history, a part such as "thanks for that" would pass for a follow-up.
        alone = replace(request, history=None, variables={**request.variables, "history": ""})
        for part in (yield from together([decide(replace(alone, text=p), config) for p in parts])):
            if part.destination:
                scores.setdefault(part.destination, part.confidence)
        for name, score in whole.ranking if whole.destination else ():
            if score >= _RUNNER_UP and name in self.experts and not self._acts(name):
                scores.setdefault(name, score)
        # A person or a JSON object is the whole answer, and can't be merged with others.
        alone_name = next((name for name in scores if self._acts(name, ("handoff",))), None)
        if alone_name or (whole.destination and self._acts(whole.destination, ("output",))):
            name = str(alone_name or whole.destination)
            scores = {name: scores[name]}
        elif len(scores) > 1:
            scores = {n: s for n, s in scores.items() if not self._acts(n, ("output",))}
        if not scores:
            return whole
        first, *others = scores.items()
        panel = (first, *sorted(others, key=lambda pair: -pair[1]))[: self.max_experts]
        reason = whole.reason
        if others or whole.destination is None:
            reason += f"; fan-out to {', '.join(name for name, _ in panel)}"
        name, chance = first
        return replace(whole, destination=name, confidence=chance, ranking=panel, reason=reason)

    def answer(self, decision: Decision, request: Request, run: Run) -> Steps[Answer]:
        unmergeable = request.offered_tools or request.response_format
        if decision.destination is None or len(decision.ranking) == 1 or unmergeable:
            answer = yield from super().answer(decision, request, run)
            texts = {decision.destination or "default": answer.text}
            return replace(answer, extras={**answer.extras, "answers": texts})
        names = [name for name, _ in decision.ranking]
        # Quietly, or the answers' tokens would come out interleaved.
        quiet = Run(run.child(NOSTREAM), tool_runs=run.tool_runs)
        steps = [self.experts[name].answer(request, quiet) for name in names]
        answers = yield from together(steps, run.config.get("max_concurrency"))
        merged = yield from self._merge(request.text, dict(zip(names, answers, strict=True)), run)
        endings = (each.finish_reason for each in (merged, *answers))
        sources = [source for answer in answers for source in answer.sources or ()]
        return replace(
            merged,
            finish_reason=next((end for end in endings if end not in ("stop", None)), "stop"),
            sources=list(dict.fromkeys(sources)) or None,
            tool_runs=list(run.tool_runs),
            extras={"answers": {n: each.text for n, each in zip(names, answers, strict=True)}},
        )

    def _acts(self, name: str, keys: Iterable[str] = ("tools", "output", "handoff")) -> bool:
        expert = expert_of(self.experts[name])
        return any(getattr(expert, key, None) for key in keys)

    def _merge(self, question: str, answers: dict[str, Answer], run: Run) -> Steps[Answer]:
        """A fixed response is never reworded: it follows the merged text as it was written."""
        written = {name: answer.text for name, answer in answers.items() if not answer.fixed}
        if len(written) < 2 or self.merge_llm is None:
            return Answer("\n\n".join(answer.text for answer in answers.values()))
        quoted = "\n\n".join(f"Answer from {name}:\n{text}" for name, text in written.items())
        prompt = MERGE_TEMPLATE.format(question=question, answers=quoted)
        merged = yield from ask(self.merge_llm, prompt, run)
        if fixed := "".join(f"\n\n{answer.text}" for answer in answers.values() if answer.fixed):
            yield {"text": fixed}
        return Answer(merged.text + fixed, merged.finish_reason, merged.reasoning)


def _parts(question: str) -> list[str]:
    """Its sentences and clauses. A long text asks its questions at the start or at the end."""
    pieces = (piece.strip() for piece in _BREAK.split(question))
    parts = [piece for piece in pieces if len(piece.encode(errors="replace")) >= _SHORTEST_PART]
    if len(parts) > _MAX_PARTS:
        return parts[: _MAX_PARTS // 2] + parts[-_MAX_PARTS // 2 :]
    return parts if len(parts) > 1 else []
