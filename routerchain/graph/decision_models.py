"""LangChain's decision models as routers, and routers as decision models."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from langchain_core import decisions
from langchain_core.decisions import BaseDecisionModel, Choice, ChoiceAnswer, ClassifierResponse
from langchain_core.messages import BaseMessage
from langchain_core.runnables import ensure_config
from pydantic import ConfigDict, Field, field_validator

from routerchain.catalog import Catalog, CatalogSource, Expert
from routerchain.chains.routers.base import RouterChain, router_of
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.names import match_name
from routerchain.core.router import NOSTREAM, Question, Router, one_by_one, second_opinion
from routerchain.core.steps import Steps, adrive, drive
from routerchain.graph.conversation import Conversation
from routerchain.graph.routing import decide
from routerchain.models.messages import text_of
from routerchain.models.run import Run
from routerchain.routing.prompts import recent_conversation, shortlist

_INSTRUCTIONS = "Which expert should answer the user's message?"
_EXAMPLES = 5
_RANKED = 10
_SURE = 0.8
_NOTHING_FITS = ("default", "other", "none_of_the_above")


class DecisionModelRouter(RouterChain):
    """Asks a `BaseDecisionModel` to choose among a catalog's experts and its default.

    Args:
        catalog: The experts.
        model: Any of LangChain's decision models.
        threshold: Fall back when the model's confidence is below this.

    Example:
        ```python
        from routerchain import DecisionModelRouter, EmbeddingRouterChain, RouterDecisionModel

        model = RouterDecisionModel(router=EmbeddingRouterChain.from_catalog("tutor"))
        print(DecisionModelRouter.from_catalog("tutor", model).decide("Why did Rome fall?"))
        ```
    """

    model_config = ConfigDict(extra="forbid")

    catalog: Catalog
    model: BaseDecisionModel
    threshold: float = Field(default=0.0, ge=0, le=1)

    @classmethod
    def from_catalog(cls, catalog: CatalogSource, model: BaseDecisionModel, **kwargs: Any) -> Self:
        """Take the catalog by its path or name too."""
        return cls(catalog=Catalog.load(catalog), model=model, **kwargs)

    def _plain(self) -> Router:
        return _ByDecisionModel(self.catalog, self.model, self.threshold)


@dataclass(frozen=True)
class _ByDecisionModel(Router):
    catalog: Catalog
    model: BaseDecisionModel
    threshold: float

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return one_by_one(lambda q: second_opinion(self._ask(q), q, "decision model"), questions)

    def _ask(self, question: Question) -> Steps[Decision]:
        if not question.text.strip():
            return Decision(None, reason="the question is empty")
        names, run = shortlist(question, self.catalog), Run(question.config)
        criteria = {name: _criteria(self.catalog[name]) for name in names}
        criteria[self.catalog.default.name] = "Anything that no other expert covers."
        state: Any = question.text
        if context := recent_conversation(question.history).strip():
            state = {"conversation": context, "message": question.text}
        choice = Choice(instructions=_INSTRUCTIONS, criteria=criteria)
        request = {"state": state, "questions": {"expert": choice}}
        response = yield from run.invoke(self.model, request, run.child(NOSTREAM))
        return self._decision(response.choices["expert"], criteria)

    def _decision(self, answer: ChoiceAnswer, offered: Collection[str]) -> Decision:
        name = match_name(answer.choice, offered)
        if name is None:
            return Decision.undecided(f"decision model: unknown name {excerpt(answer.choice, 60)}")
        scores = [pair for pair in answer.probabilities.items() if pair[0] in self.catalog]
        ranking = tuple(sorted(scores, key=lambda pair: -pair[1])[:_RANKED])
        confidence, sure = answer.confidence, answer.confidence >= _SURE
        if name not in self.catalog:
            return Decision(None, confidence, ranking, "decision model: no expert fits", sure)
        if confidence < self.threshold:
            reason = "decision model: below the threshold"
            return Decision(None, 1 - confidence, ranking, reason, sure=False)
        return Decision(name, confidence, ranking, "decision model", sure)


class RouterDecisionModel(BaseDecisionModel):
    """Answers `Choice` questions whose labels are the router's routes.

    The router knows its routes already, so it reads neither instructions nor criteria.

    Args:
        router: Any router.
        default: The label for a fallback, if it isn't `default`, `other` or `none_of_the_above`.

    Example:
        ```python
        from routerchain import DecisionModelRouter, EmbeddingRouterChain, RouterDecisionModel

        model = RouterDecisionModel(router=EmbeddingRouterChain.from_catalog("tutor"))
        print(DecisionModelRouter.from_catalog("tutor", model).decide("Why did Rome fall?"))
        ```
    """

    model_config = ConfigDict(extra="forbid")

    router: Any
    default: str | None = None
    model: str = "router"

    @field_validator("router")
    @classmethod
    def _check_router(cls, router: Any) -> Any:
        router_of(router)
        return router

    @property
    def _provider(self) -> str:
        return "routerchain"

    def _classify(
        self, state: decisions.State, questions: dict[str, decisions.Question]
    ) -> ClassifierResponse:
        return drive(self._steps(state, questions))

    async def _aclassify(
        self, state: decisions.State, questions: dict[str, decisions.Question]
    ) -> ClassifierResponse:
        return await adrive(self._steps(state, questions))

    def _steps(self, state: Any, questions: Mapping[str, Any]) -> Steps[ClassifierResponse]:
        for key, asked in questions.items():
            if not isinstance(asked, Choice):
                kind = type(asked).__name__
                raise InputError(f"A router answers only Choice questions; {key!r} is a {kind}.")
            if self.default is not None and self.default not in asked.criteria:
                raise InputError(
                    f"The default {self.default!r} is not among the labels of {key!r}."
                )
        labels = {label: None for asked in questions.values() for label in asked.criteria}
        decision = yield from decide(self.router, _question(state), labels, Run(ensure_config()))
        answers = {key: self._answer(decision, asked.criteria) for key, asked in questions.items()}
        return ClassifierResponse(model=self.model, answers=dict(answers))

    def _answer(self, decision: Decision, labels: Collection[str]) -> ChoiceAnswer:
        scores = dict.fromkeys(labels, 0.0)
        for name, score in decision.ranking:
            if label := match_name(name, labels):
                scores[label] = score
        if decision.destination in labels:
            choice, confidence = decision.destination, decision.confidence
        elif choice := self.default or next((x for x in _NOTHING_FITS if x in labels), None):
            confidence = decision.confidence if decision.destination is None else 0.0
        else:  # a Choice has no way to decline
            choice, confidence = max(scores.items(), key=lambda pair: pair[1])
        assert choice is not None
        # The other labels share what is left, so that the probabilities add up to one.
        others = {label: score for label, score in scores.items() if label != choice}
        total = sum(others.values())
        probabilities = {
            label: (1 - confidence) * (score / total if total else 1 / len(others))
            for label, score in others.items()
        }
        probabilities[choice] = confidence if others else 1.0
        return ChoiceAnswer(
            type="choice", choice=choice, confidence=confidence, probabilities=probabilities
        )


def _criteria(expert: Expert) -> Any:
    if not expert.examples:
        return expert.description
    return {"description": expert.description, "examples": list(expert.examples[:_EXAMPLES])}


def _question(state: Any) -> Question:
    messages = state.get("messages") if isinstance(state, Mapping) else state
    if isinstance(messages, list | tuple) and all(isinstance(m, BaseMessage) for m in messages):
        return Conversation.of(messages).question()
    return Question("\n".join(_texts(state)))


def _texts(value: Any) -> Iterator[str]:
    """The text anywhere in a structured state, leaving out media."""
    if isinstance(value, str | BaseMessage):
        yield text_of(value)
    elif isinstance(value, Mapping):
        if value.get("type") not in ("image", "image_url", "audio", "video", "file"):
            yield from _texts([item for key, item in value.items() if key != "type"])
    elif isinstance(value, Sequence):
        for item in value:
            yield from _texts(item)
