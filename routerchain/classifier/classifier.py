"""Making decisions with a fitted model."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, reduce
from itertools import chain
from numbers import Real
from typing import Self

import numpy as np

from routerchain.catalog import Catalog
from routerchain.classifier import cache
from routerchain.classifier.certainty import Certainty, Estimate
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import Examples, plain
from routerchain.classifier.features import (
    Embedded,
    Features,
    PointIndex,
    embed_missing,
    extract_features,
    static_features,
)
from routerchain.classifier.fitting import Fitting
from routerchain.classifier.loading import EncoderChoice, load_encoder
from routerchain.classifier.model import Model, margin
from routerchain.classifier.passages import (
    ENCODED_PASSAGES,
    WHOLE_CHARACTERS,
    PassageSelector,
    combine,
    split_passages,
)
from routerchain.classifier.spelling import Speller
from routerchain.core.decision import Decision, Neighbour
from routerchain.core.errors import InputError
from routerchain.core.workers import stop_if_caller_left
from routerchain.limits import checked_question

DEFAULT_THRESHOLD = 0.5
SHORTLIST = 10
_BATCH = 256


class Classifier:
    """Routes questions to a catalog's experts, with no LLM and without importing LangChain.

    Make one with `from_catalog`. It can be shared between threads, used after a fork, and copied.
    It can be pickled too, provided that any `embeddings` you gave it can.

    Example:
        ```python
        from routerchain import Catalog
        from routerchain.classifier import Classifier

        classifier = Classifier.from_catalog(Catalog.load("experts"))
        assert classifier.decide("Write a poem about spring").destination == "poet"
        ```
    """

    def __init__(
        self, examples: Examples, encoder: Encoder, model: Model, threshold: float
    ) -> None:
        self.threshold = threshold
        self._examples = examples
        self._encoder = encoder
        self._model = model
        self._vocabulary = model.vocabulary
        self._names = [name for name in examples.destinations if name is not None]
        self._exact = examples.exact_labels()
        self._certainty = Certainty.of(examples)
        self._speller = Speller(examples, encoder)

    @classmethod
    def from_catalog(
        cls,
        catalog: Catalog,
        embeddings: EncoderChoice = None,
        *,
        threshold: float | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Fit a classifier to a catalog, or load the fit from the cache if no text has changed.

        Args:
            catalog: The experts, whose examples and descriptions are learned from.
            embeddings: An encoder's name, or any LangChain `Embeddings`: see `load_encoder`.
            threshold: The probability that an expert must reach to get a question. The default is
                the catalog's, or else 0.5.
            progress: Whether to show a bar on stderr. By default, a terminal gets one for a long
                wait.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("experts"), threshold=0.7)
            ```
        """
        if threshold is None:
            threshold = DEFAULT_THRESHOLD if catalog.threshold is None else catalog.threshold
        threshold = _checked_threshold(threshold)  # before the wait for a fit
        if not catalog:
            raise InputError("The catalog has no experts to route to. Add at least one.")
        examples, encoder = Examples.of(catalog), load_encoder(embeddings, catalog)
        key = cache.digest(cache.code_digest(), encoder.identity, len(catalog), examples.rows)
        if arrays := cache.load_arrays("fits", key):
            return cls(examples, encoder, Model.from_arrays(arrays), threshold)
        model = Fitting(examples, encoder, progress).model()
        cache.save_arrays("fits", key, model.to_arrays())
        return cls(examples, encoder, model, threshold)

    @property
    def threshold(self) -> float:
        """The probability, from 0 to 1, that an expert must reach to get a question.

        It can be set, and changes no probability. No decision is `sure` with a confidence below it.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("experts"))
            classifier.threshold = 0.9
            ```
        """
        return self._threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        self._threshold = _checked_threshold(threshold)

    def with_threshold(self, threshold: float) -> Self:
        """Make a copy with another threshold. It shares the fitted model, so it costs nothing.

        Args:
            threshold: The copy's threshold, from 0 to 1.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("experts"))
            careful = classifier.with_threshold(0.9)
            assert (classifier.threshold, careful.threshold) == (0.5, 0.9)
            ```
        """
        other = copy(self)
        other.threshold = threshold
        return other

    def decide(self, text: str, *, explain: bool = False) -> Decision:
        """Decide which expert gets a question. The destination is None if none is likely enough.

        Args:
            text: The question.
            explain: Whether to put the most similar examples in the decision's `nearest`.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("experts"))
            decision = classifier.decide("Can my landlord evict me without notice?")
            print(decision.destination, decision.confidence, decision.ranking)
            ```
        """
        return self.decide_many([text], explain=explain)[0]

    def decide_many(
        self,
        texts: Sequence[str],
        *,
        explain: bool = False,
        embedded: Embedded | None = None,
    ) -> list[Decision]:
        """Make the decisions that `decide` would make, in order, but sooner.

        Args:
            texts: The questions.
            explain: Whether to put the most similar examples in each decision's `nearest`.
            embedded: A dict for a caller who needs the texts' vectors too. Those in it aren't made
                again, and those that are made are added. A long question has one for each passage.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("experts"))
            poem, food = classifier.decide_many(["Write me a poem", "How do I cook risotto?"])
            assert (poem.destination, food.destination) == ("poet", None)
            ```
        """
        if isinstance(texts, str):
            raise InputError("decide_many takes a list of questions. For one, use decide.")
        texts = [checked_question(text) for text in texts]
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [
            decision
            for batch in batches
            for decision in self._decide_batch(batch, explain, embedded)
        ]

    def is_example(self, text: str) -> bool:
        """Tell whether a text is one of the catalog's examples, ignoring case and spacing.

        Args:
            text: The question.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("support"))
            assert classifier.is_example("connect me to an agent")
            ```
        """
        return plain(text) in self._exact

    def nearest(self, text: str, k: int = 3) -> tuple[Neighbour, ...]:
        """Find the examples and descriptions that are most like a text, or any passage of it.

        Args:
            text: The question.
            k: How many to return. The most similar comes first.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("experts"))
            for text, expert, similarity in classifier.nearest("A haiku about rain"):
                print(text, expert, similarity)
            ```
        """
        if not checked_question(text).strip():
            return ()
        points = map(self._model.full.space.place, self._features(self._passages(text)))
        similarities = reduce(np.maximum, map(self._all_texts.similarities, points))
        rows, destinations = self._examples.rows, self._examples.destinations
        return tuple(
            Neighbour(rows[i].text, destinations[rows[i].label], min(float(similarities[i]), 1.0))
            for i in np.argsort(-similarities, kind="stable")[:k]
        )

    def leave_one_out(self) -> list[tuple[str, str | None, Decision]]:
        """Decide each of the catalog's examples as if the catalog lacked it.

        Returns:
            For each example, its text, the expert that it belongs to, and the decision.

        Example:
            ```python
            from routerchain import Catalog
            from routerchain.classifier import Classifier

            classifier = Classifier.from_catalog(Catalog.load("experts"))
            for text, expert, decision in classifier.leave_one_out():
                if decision.destination != expert:
                    print(text, "would go to", decision.destination)
            ```
        """
        held_out = Fitting(self._examples, self._encoder, None).held_out(self._model.full.space)
        rows = [row for row in self._examples.rows if row.kind == "example"]
        return [
            (
                row.text,
                self._examples.destinations[row.label],
                self._decision(row.text, Estimate(chances)),
            )
            for row, chances in zip(rows, held_out, strict=True)
        ]

    def _decide_batch(
        self, texts: Sequence[str], explain: bool, embedded: Embedded | None
    ) -> list[Decision]:
        passages = {text: self._passages(text) for text in texts if text.strip()}
        estimates = self._estimates(list(chain(*passages.values())), embedded)
        decisions = []
        for text in texts:
            if text not in passages:
                decisions.append(Decision(None, 1.0, (), "embedding: the question is empty"))
                continue
            combined = combine([estimates[part] for part in passages[text]], len(self._names))
            exact = self._exact.get(text, self._exact.get(plain(text)))
            if exact is None and not self._is_plain(text, combined):
                text, combined = self._respelt(text, combined, embedded) or (text, combined)
            made = self._decision(text, combined, exact)
            decisions.append(replace(made, nearest=self.nearest(text)) if explain else made)
        return decisions

    def _is_plain(self, text: str, estimate: Estimate) -> bool:
        """Whether an expert so clearly fits that correcting the spelling is not worth its time."""
        if estimate.is_early:
            return True
        chance = estimate.chances[: len(self._names)].max().item()
        return self._certainty.of_label(text, chance, estimate.evidence)

    def _respelt(
        self, text: str, as_typed: Estimate, embedded: Embedded | None
    ) -> tuple[str, Estimate] | None:
        """The question with its spelling corrected, and its estimate, if that fits a label better.

        A long question has enough right words, and a provider gets only what the user typed.
        """
        if len(text) > WHOLE_CHARACTERS or self._encoder.is_remote:
            return None
        if (corrected := self._speller.correct(text)) == text:
            return None
        estimate = self._estimates([corrected], embedded)[corrected]
        return (corrected, estimate) if estimate.chances.max() > as_typed.chances.max() else None

    def _passages(self, text: str) -> list[str]:
        """The parts of a question that are encoded: a bounded number, whatever its length."""
        stop_if_caller_left()
        passages = split_passages(text)
        # A Chinese passage says three times what an English one does, and drowns a request in it.
        as_they_are = 1 if self._encoder.is_multilingual else ENCODED_PASSAGES
        return passages if len(passages) <= as_they_are else self._selector.select(passages)

    def _estimates(self, texts: Sequence[str], embedded: Embedded | None) -> dict[str, Estimate]:
        """Each label's probability: from the early exit where it is sure, else from the encoder."""
        estimates = {}
        for early_exit in self._model.early_exits:
            for text in texts:
                quick = early_exit.tier.probabilities(
                    static_features(text, self._encoder, self._vocabulary)
                )
                if margin(quick) > early_exit.least_margin and quick.argmax() < len(self._names):
                    estimates[text] = Estimate(quick, self._certainty.quick_evidence(text), True)
        unsettled = [text for text in dict.fromkeys(texts) if text not in estimates]
        if unsettled:
            full = map(self._model.full.estimate, self._features(unsettled, embedded))
            estimates.update(zip(unsettled, full, strict=True))
        return estimates

    def _features(
        self, texts: Sequence[str], embedded: Embedded | None = None
    ) -> Iterator[Features]:
        encoder, poolings = self._encoder, {} if embedded is None else embedded
        embed_missing(texts, encoder, poolings)
        average = self._model.full.space.centre
        for text in texts:
            yield extract_features(text, poolings.get(text, average), encoder, self._vocabulary)

    def _decision(self, text: str, estimate: Estimate, exact: int | None = None) -> Decision:
        """Nothing else reads the threshold, so that one run shows what any other would give."""
        (chances, evidence, _), experts = estimate, len(self._names)
        order = (-chances[:experts]).argsort(kind="stable")[:SHORTLIST].tolist()
        if exact is not None:
            chances, evidence = (np.arange(len(chances)) == exact).astype(np.float32), None
            order = [i for i in dict.fromkeys([exact, *order]) if i < experts][:SHORTLIST]
        ranking = tuple([(self._names[i], chances.item(i)) for i in order])
        name, chance = ranking[0]
        if chance >= self.threshold and exact != experts:
            reason = "embedding" if exact is None else "embedding: the question is an example"
            return Decision(
                name, chance, ranking, reason, self._certainty.of_label(text, chance, evidence)
            )

        none_fits = max(1 - float(chances[:experts].sum()), 0.0)
        sure = none_fits >= self.threshold and (
            self._certainty.of_label(text, float(chances[experts:].sum()), evidence)
            or self._certainty.of_none(text, none_fits, evidence)
        )
        why = "no expert fits" if none_fits >= 0.5 else "no expert is likely enough"
        return Decision(None, none_fits, ranking, f"embedding: {why}", sure)

    @cached_property
    def _selector(self) -> PassageSelector:
        return PassageSelector(self._examples, self._encoder)

    @cached_property
    def _all_texts(self) -> PointIndex:
        """Only explanations need every text of the catalog, so it is read when one is asked for."""
        fitting = Fitting(self._examples, self._encoder, None)
        points = map(self._model.full.space.place, fitting.features[: len(self._examples.rows)])
        return PointIndex.build(list(points), len(self._vocabulary.hashes))


def _checked_threshold(threshold: object) -> float:
    if not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise InputError(f"threshold is a probability, from 0 to 1, not {threshold!r}.")
    return float(threshold)
