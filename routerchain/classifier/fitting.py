"""Fitting a model to a catalog. Whatever differs between catalogs is chosen here, from the
catalog's own examples, by scoring each as if it had been left out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from routerchain.classifier.arrays import Bools, Floats, Ints
from routerchain.classifier.calibration import Calibration, Level
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.examples import Examples, background
from routerchain.classifier.features import Features, Space, static_features
from routerchain.classifier.foreign import Languages, translations
from routerchain.classifier.gibberish import Gibberish
from routerchain.classifier.lexical import Vocabulary, count_terms
from routerchain.classifier.model import EarlyExit, Model, Tier, margin
from routerchain.classifier.scoring import LANDMARKS, Regression

LEXICAL_SHARES = (0.15, 0.5, 0.95)
MULTILINGUAL_EXTRA_SHARE = 0.25
UNREAD_SHARE = 0.7
EXTRA_POOLING_WEIGHT = 0.6
SIGN_TEST_Z = 1.5
EXIT_EXAMPLES = 500
EXIT_ERRORS = 0.008
EXIT_UNRELATED = 0.03
LEAST_MARGIN = 3.0
_HELD_OUT_ROWS = 3000
_TRIAL_ROWS = 600
_TRIAL_LABELS = 40
_LARGEST_LEFT_OUT = 1000
_TRANSLATED_ROWS = 300
_FOLDS = 3


class Fitting:
    def __init__(self, examples: Examples, encoder: Encoder, progress: bool | None) -> None:
        self._encoder = encoder
        self._labels = np.array([row.label for row in examples.rows])
        self._example_rows = np.flatnonzero([row.kind == "example" for row in examples.rows])
        self._experts = sum(name is not None for name in examples.destinations)
        self._with_examples = len(set(self._labels[self._example_rows])) / (
            self._labels.item(-1) + 1
        )

        # Features are of the catalog's texts and then of the background's, language by language.
        self._texts = [*(row.text for row in examples.rows), *chain(*background())]
        ends = np.cumsum([len(self._labels), *map(len, background())])
        self._languages = np.split(np.arange(len(self._texts)), ends)[1:-1]
        counted = [count_terms(text) for text in self._texts]
        self.vocabulary = Vocabulary.fit(counted[: len(self._labels)])
        poolings = encoder.cached_embeddings(self._texts, progress)
        self.features = [
            Features(own, encoder.coverage(text), self.vocabulary.tfidf(terms))
            for own, text, terms in zip(poolings, self._texts, counted, strict=True)
        ]

    def model(self) -> Model:
        rows = _spread(self._example_rows, _HELD_OUT_ROWS)
        full, held_out = self._tier(self.features, self._full_space(), rows)
        if self._encoder.is_multilingual:
            full = replace(full, languages=(self._fit_languages(),))
        # With few examples, nothing shows when an early exit is safe.
        early_exit = self._early_exit(rows, held_out) if len(rows) >= EXIT_EXAMPLES else None
        return Model(self.vocabulary, full, (early_exit,) if early_exit else ())

    def held_out(self, space: Space) -> Iterator[Floats]:
        """Every example's probabilities, each as if the catalog lacked it."""
        rows = self._example_rows
        if len(self._labels) <= LANDMARKS:
            return self._tier(self.features, space, rows)[1]
        # An example that shapes a cluster's centre isn't quite left out, so they take turns.
        folds = [rows[start::_FOLDS] for start in range(_FOLDS)]
        chances = [iter(list(self._tier(self.features, space, f, unseen=f)[1])) for f in folds]
        return (next(chances[i % _FOLDS]) for i in range(len(rows)))

    def _fit_languages(self) -> Languages:
        """A description shares few words with a question in any language, so it needs no help."""
        sections = [[self.features[row] for row in rows] for rows in self._languages]
        return Languages.fit(self.features[: len(self._labels)], sections, self._with_examples)

    def _full_space(self) -> Space:
        centre = self._centre(self.features)
        # Examples are worded as questions will be. Descriptions aren't: they get one pooling.
        weights = np.full(len(centre), EXTRA_POOLING_WEIGHT * self._with_examples, np.float32)
        weights[0] = 1
        usual, *others = LEXICAL_SHARES
        space = Space(centre, weights, usual)
        if self._encoder.is_multilingual:
            space = self._multilingual(space)
        return self._best_of([space, *(replace(space, lexical_share=share) for share in others)])

    def _multilingual(self, space: Space) -> Space:
        """Such an encoder knows each language less well, and some not at all: words count more."""
        gibberish = Gibberish.fit(self._encoder, space.centre)
        own = self.features[: len(self._labels)]
        unread = float(np.median([gibberish.likeness(f.poolings - space.centre) for f in own]))
        share = space.lexical_share + MULTILINGUAL_EXTRA_SHARE * self._with_examples
        share += unread * (UNREAD_SHARE - share)
        return replace(space, lexical_share=share, gibberish=(gibberish,))

    def _best_of(self, spaces: Sequence[Space]) -> Space:
        """The first, unless a later one routes held-out examples better by more than chance."""
        some_labels = _spread(np.arange(self._labels[-1] + 1), _TRIAL_LABELS)
        each = _TRIAL_ROWS // len(some_labels)
        groups = [_spread(np.flatnonzero(self._labels == label), each) for label in some_labels]
        rows = np.concatenate(groups)
        labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        tested = np.flatnonzero(np.isin(rows, self._example_rows))

        def right(space: Space) -> Ints:
            points = [space.place(self.features[row]) for row in rows]
            scores = Regression(points, labels, len(self.vocabulary.hashes)).held_out_scores(tested)
            return np.array(
                np.array([each.argmax() for each in scores]) == labels[tested], np.int64
            )

        usual = right(spaces[0])
        changes = [right(space) - usual for space in spaces[1:]]
        gains = [each.sum() if _passes_sign_test(each) else 0 for each in changes]
        return spaces[int(np.argmax([0, *gains]))]

    def _early_exit(self, rows: Ints, full: Iterator[Floats]) -> EarlyExit | None:
        """The same model on static features, trusted only where it does as well as the full one."""
        features = [static_features(text, self._encoder, self.vocabulary) for text in self._texts]
        centre = self._centre(features)
        space = Space(centre, np.ones(1, np.float32), 0.0 if centre.size else 1.0)
        tier, quick = self._tier(features, space, rows)

        labels = self._labels[rows]
        guesses, margins = np.array([(each.argmax(), margin(each)) for each in quick]).T
        worse = (guesses != labels) & (labels == [each.argmax() for each in full])
        unrelated = [margin(tier.probabilities(features[row])) for row in self._languages[0]]
        least_margin = max(
            float(np.quantile(margins * worse, 1 - EXIT_ERRORS)),
            float(np.quantile(unrelated, 1 - EXIT_UNRELATED)),
            LEAST_MARGIN,
        )
        return EarlyExit(tier, least_margin) if (margins > least_margin).mean() > 0.2 else None

    def _centre(self, features: Sequence[Features]) -> Floats:
        centre: Floats = np.mean([features[row].poolings for row in self._languages[0]], axis=0)
        return centre

    def _tier(
        self, features: Sequence[Features], space: Space, rows: Ints, unseen: Ints | None = None
    ) -> tuple[Tier, Iterator[Floats]]:
        """A fitted tier, and its held-out probabilities for `rows`, made as they are read."""
        points = [space.place(each) for each in features]
        fit = Regression(points, self._labels, len(self.vocabulary.hashes), unseen)

        best = np.zeros(len(points), np.float32)
        unrelated = np.arange(len(self._labels), len(points))
        best[unrelated] = [each[: self._experts].max() for each in fit.held_out_scores(unrelated)]
        for row, scores in zip(rows, fit.held_out_scores(rows), strict=True):
            best[row] = scores[self._labels[row]]
        typical = rows
        if self._encoder.is_multilingual:
            typical = _spread(rows, _TRANSLATED_ROWS)
            for row, same in self._translations(typical):
                best[row] = fit.own_score_without(row, same)
        coverage = np.array([each.coverage for each in features])
        calibration = self._calibration(best, self._near_topic(fit), typical, coverage >= 0.5)

        chances = map(calibration.probabilities, fit.held_out_scores(rows), coverage[rows].tolist())
        return Tier(space, fit.shards, calibration), chances

    def _translations(self, rows: Ints) -> Iterator[tuple[int, Ints]]:
        """Those of the rows that their expert also has in other languages, each with those texts.

        They are left out together. Or an example would score as no new question does, and a
        catalog would refuse more questions for having been translated.
        """
        centre, size = self._centre(self.features), len(self.vocabulary.hashes)
        for label in np.unique(self._labels[rows]):
            own = np.flatnonzero(self._labels == label)
            asked = np.flatnonzero(np.isin(own, rows))
            found = translations([self.features[row] for row in own], asked, centre, size)
            yield from ((own.item(i), own[same]) for i, same in found)

    def _near_topic(self, fit: Regression) -> Floats:
        """Each text's best score if its expert were not in the catalog. NaN for those not tried."""
        best = np.full(len(self._labels), np.nan, np.float32)
        sizes = np.bincount(self._labels)[: self._experts]
        for label in _spread(np.flatnonzero(sizes <= _LARGEST_LEFT_OUT), _TRIAL_LABELS).tolist():
            best[self._labels == label] = fit.scores_without(label)[:, : self._experts].max(axis=1)
        return best

    def _calibration(self, scores: Floats, near: Floats, rows: Ints, covered: Bools) -> Calibration:
        rows = rows[self._labels[rows] < self._experts]

        def level(kind: Bools) -> Level | None:
            if kind[: len(self._labels)].mean() < 0.1:
                return None
            languages = [each for each in self._languages if kind[each].mean() > 0.5]
            languages = languages or self._languages  # a multilingual encoder covers them all
            own = rows[kind[rows]]
            tried = own[~np.isnan(near[own])]
            return Level.fit(scores[self._own_language(languages)], scores[own], near[tried])

        levels = [each for each in (level(covered), level(~covered)) if each]
        return Calibration(levels[0], levels[-1])

    def _own_language(self, languages: Sequence[Ints]) -> Ints:
        """The background that shares most terms with the catalog. A near tie goes to the first."""
        shared = [np.mean([self.features[i].terms.coverage for i in rows]) for rows in languages]
        return languages[0 if shared[0] * 1.5 >= max(shared) else int(np.argmax(shared))]


def _passes_sign_test(changes: Ints) -> bool:
    """Whether wins (1) outnumber losses (-1) by more than chance, in the normal approximation."""
    return bool(changes.sum() > SIGN_TEST_Z * math.sqrt(np.count_nonzero(changes)))


def _spread(values: Ints, most: int) -> Ints:
    """At most `most` of the values, evenly spaced."""
    count = min(most, len(values))
    return values[np.arange(count) * len(values) // max(count, 1)]
