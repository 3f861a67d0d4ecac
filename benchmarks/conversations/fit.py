"""Fit moves.npz and then weights.toml, in routerchain/routing/conversations, on the tuning part.

The router plays the conversations with the weights that it has, and those are then fitted to the
situations that it met, its own mistakes included. That is repeated until they settle.
"""

from collections import defaultdict
from importlib.resources import files
from itertools import chain
from pathlib import Path

import fit_moves
import numpy as np
from dialogues import (
    CASE_FILES,
    ENGLISH_CATALOG,
    NO_EXAMPLES,
    UNSCORED,
    Dialogues,
    as_messages,
    own_cases,
    play,
)

from routerchain import Catalog
from routerchain.classifier import load_encoder
from routerchain.classifier.encoder import Encoder
from routerchain.routing.conversations.belief import Weights
from routerchain.routing.conversations.moves import Move, Moves
from routerchain.routing.local import LocalRouter

ROUNDS = 8
STEP = 0.4
PENALTY = 0.5
OWN_CASE_WEIGHTS = {"follow-ups": 0.75, "switches": 0.5, "off-topic": 0.5}
"""Our cases have as many of each kind, whereas most of people's messages follow up."""
# A set, an encoder, the experts taken away, and the weight. Taking experts away makes turns that
# no expert serves, on other subjects.
VARIANTS = [
    ("sgd-dev", "english", (), 2),
    ("sgd-dev", "english", ("Hotels", "Weather", "Banks"), 0.25),
    ("sgd-dev", "multilingual", ("Restaurants", "Services"), 0.15),
    ("sgd-dev", "provider", ("Buses",), 0.15),
    (f"sgd-dev, {NO_EXAMPLES}", "english", (), 0.25),
    ("crosswoz-val", "multilingual", (), 1.5),
    (f"crosswoz-val, {ENGLISH_CATALOG}", "multilingual", (), 0.25),
    ("crosswoz-val", "english", (), 0.15),
]
HEADER = """\
# The weight of each clue in belief.py. benchmarks/conversations/fit.py writes this file, and
# docs/follow-ups.md says what it is fitted on.
"""


class Remembering(Encoder):
    """Embeds each text once. As `provider`, it has only what a provider's model has."""

    def __init__(self, name):
        self._is_provider = name == "provider"
        self._encoder = load_encoder("english" if self._is_provider else name)
        self._poolings = {}
        self.name = None if self._is_provider else self._encoder.name
        self.is_multilingual = self._encoder.is_multilingual

    @property
    def identity(self):
        return self._encoder.identity + "-plain" * self._is_provider

    def query_embeddings(self, texts):
        if new := [text for text in texts if text not in self._poolings]:
            self._poolings.update(zip(new, self._encoder.query_embeddings(new), strict=True))
        poolings = np.array([self._poolings[text] for text in texts])
        return poolings[:, :1] if self._is_provider else poolings

    def static_embedding(self, text):
        return (super() if self._is_provider else self._encoder).static_embedding(text)

    def coverage(self, text):
        return (super() if self._is_provider else self._encoder).coverage(text)

    def has_word(self, word):
        return (super() if self._is_provider else self._encoder).has_word(word)


class Recording:
    """Weights that note the options that they are asked about."""

    def __init__(self, of_clues):
        self._weights, self.asked = Weights(defaultdict(float, of_clues)), []

    def chances(self, options):
        self.asked.append(options)
        return self._weights.chances(options)

    def choices(self, last_topic, topic, weight):
        """The latest decision's choices: of the last turn's topic, if it made one, and its own."""
        asked, self.asked = self.asked[-2:], []
        for options in asked:
            is_about_message = any(option.is_new for option in options)
            right = topic if is_about_message else last_topic
            if any(option.destination == right for option in options):
                yield options, right, weight


class HeldOut(Moves):
    """Moves that know no more of a tuning message's topic than they will of a user's."""

    def __init__(self, encoder, held_out):
        super().__init__(encoder)
        self._held_out = held_out["words"], held_out.get(encoder.name)

    def of(self, text, poolings, coverage):
        rough, fine = self._held_out
        scores = np.array(super().of(text, poolings, coverage))
        if text in rough and fine is None:  # half of an adapted model is the words' model
            scores += (rough[text] - super().of(text, None, 0)) * (1 - coverage / 2)
        elif text in rough:
            scores = rough[text] + coverage * (fine.get(text, rough[text]) - rough[text])
        return Move(*scores.tolist())


def router_with(weights, catalog, encoder, held_out):
    router = LocalRouter.from_catalog(catalog, encoder, progress=False)
    router.tracker.weights, router.tracker._reader.moves = weights, HeldOut(encoder, held_out)
    return lambda text, turns: router.decide(text, history=turns)


def situations(of_clues, encoders, held_out):
    recording = Recording(of_clues)
    for name, encoder, without, weight in VARIANTS:
        dialogues = Dialogues.load(name, "tuning", without)
        decide = router_with(recording, dialogues.catalog, encoders[encoder], held_out)
        for conversation in dialogues.conversations:
            last = UNSCORED
            for said, _ in play(conversation, decide):
                yield from recording.choices(last, said.destination, weight)
                last = said.destination
    for catalog, cases in chain(*(own_cases(file, "tuning").items() for file in CASE_FILES)):
        for encoder in encoders:
            decide = router_with(recording, Catalog.load(catalog), encoders[encoder], held_out)
            for turns, said in cases:
                weight = OWN_CASE_WEIGHTS[said.kind] * (2 if encoder == "english" else 1)
                decide(said.text, turns)
                yield from recording.choices(UNSCORED, said.destination, weight)
                decide(said.text, as_messages(turns))  # which decides the earlier turns too
                recording.asked.clear()
                decide(said.text, as_messages(turns))
                yield from recording.choices(turns[-1].destination, said.destination, weight)


def fitted(choices, start):
    """Newton's method on the likelihood of the right destination, by whichever option."""
    options = [option for each, _, _ in choices for option in each]
    names = list(dict.fromkeys(name for option in options for name in option.clues))
    clues = np.array([[option.clues.get(name, 0.0) for name in names] for option in options])
    right = np.array([o.destination == topic for each, topic, _ in choices for o in each])
    sizes = np.array([len(each) for each, _, _ in choices])
    starts, counts = sizes.cumsum() - sizes, np.repeat([count for *_, count in choices], sizes)

    def summed(values):
        return np.add.reduceat(values, starts).repeat(sizes, axis=0)

    weights = np.array([start.get(name, 0.0) for name in names], float)
    for _ in range(25):
        odds = np.exp(clues @ weights)
        chances, wanted = odds / summed(odds), odds * right / summed(odds * right)
        centred = clues - summed(chances[:, None] * clues)
        slope = clues.T @ (counts * (wanted - chances)) - PENALTY * weights
        curvature = (centred.T * (counts * chances)) @ centred + PENALTY * np.eye(len(names))
        weights += 0.5 * np.linalg.solve(curvature, slope)
    loss = -np.average(np.log(summed(chances * right))[starts], weights=counts[starts])
    print(f"{len(choices)} choices, log loss {loss:.4f}")
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def on_new_topics(of_clues, encoder, held_out):
    """How the tuning part of sgd-dev is routed if the moves were fitted without each topic."""
    dialogues = Dialogues.load("sgd-dev", "tuning")
    router = router_with(Weights(of_clues), dialogues.catalog, encoder, held_out)
    turns = [turn for each in dialogues.conversations for turn in play(each, router)]
    for kinds in [("stay", "switch", "unserved"), ("unserved",)]:
        right = [made.destination == said.destination for said, made in turns if said.kind in kinds]
        print(f"On new topics, {100 * np.mean(right):.1f}% are right of {', '.join(kinds)}.")


def main(encoders):
    of_clues, held_out = Weights.load().of_clues, fit_moves.main(encoders)
    for _ in range(ROUNDS):
        new = fitted(list(situations(of_clues, encoders, held_out)), of_clues)
        # A full step would overshoot, since the weights also change the situations.
        of_clues = {k: round(STEP * new[k] + (1 - STEP) * of_clues.get(k, 0.0), 2) for k in new}
    lines = "".join(f"{name} = {weight}\n" for name, weight in of_clues.items())
    path = files("routerchain.routing.conversations") / "weights.toml"
    Path(str(path)).write_text(f"{HEADER}\n{lines}", "utf-8")
    on_new_topics(of_clues, encoders["english"], held_out)


if __name__ == "__main__":
    main({name: Remembering(name) for name in ("english", "multilingual", "provider")})
