"""Fit routerchain/routing/conversations/moves.npz: which move a message makes, by ridge regression.

It learns from the model-written messages.tsv and moves.toml, and from what people wrote in the
tuning part of the conversations.
"""

from importlib.resources import files
from pathlib import Path

import numpy as np
from dialogues import UNSCORED, Dialogues

from routerchain.routing.conversations.moves import SLOTS, Linear, Move, lines_by_move, slots_of

RIDGE = {"words": 2.0, "english": 4.0, "multilingual": 4.0}
POOLING_WEIGHTS = np.array([0.5, 0.5, 0.7], np.float32)
"""The last pooling is of a middle layer, which says most about wording."""
WEIGHTS = {"opens": 1, "continues": 1, "chats": 2, "returns": 4}
"""Or the rare moves would seldom score enough."""
BUNDLED_WEIGHT = 4
SWITCH_WEIGHT = 4
"""People change the subject in few of their messages, and less plainly than a model does."""


def examples():
    """A text, its move, its weight, and its topic if a person wrote it."""
    for move, texts in lines_by_move().items():
        yield from ((text, move, BUNDLED_WEIGHT, None) for text in texts)
    for line in Path(__file__).with_name("messages.tsv").read_text("utf-8").splitlines():
        move, text = line.split("\t")
        yield text, move, 1, None
    for name in ("sgd-dev", "crosswoz-val"):
        for conversation in Dialogues.load(name, "tuning").conversations:
            last = UNSCORED
            for said in (said for said in conversation if said.kind != UNSCORED):
                move = "continues" if said.destination == last else "opens"
                weight = SWITCH_WEIGHT if move == "opens" and last != UNSCORED else 1
                yield said.text, move, weight, str(said.destination)
                last = said.destination


def fitted(name, encoder):
    """The model, and the scores that it would give each person's message without that topic."""
    rows = [row for row in examples() if encoder is None or encoder.coverage(row[0]) >= 0.5]
    texts, moves, weights, topics = zip(*rows, strict=True)
    words = np.zeros((len(texts), SLOTS), np.float32)
    for row, slots in zip(words, map(slots_of, texts), strict=True):
        np.add.at(row, slots, len(slots) ** -0.5)
    poolings = encoder.query_embeddings(texts) if encoder else np.zeros((len(texts), 3, 0))
    centre = poolings.mean(axis=0)
    scale = POOLING_WEIGHTS / np.sqrt(((poolings - centre) ** 2).sum(axis=2).mean(axis=0) + 1e-9)
    dense = ((poolings - centre) * scale[:, None]).reshape(len(texts), -1).astype(np.float32)

    targets = np.equal.outer(moves, Move._fields).astype(np.float32)
    penalties = RIDGE[name] / np.multiply(weights, [WEIGHTS[move] for move in moves])
    inverse = np.linalg.inv(words @ words.T + dense @ dense.T + 1 + np.diag(penalties))
    duals = inverse @ targets
    of_dense = (dense.T @ duals) * scale.repeat(centre.shape[1])[:, None]
    model = Linear(duals.sum(axis=0) - centre.ravel() @ of_dense, words.T @ duals, of_dense)

    held_out = {}
    for topic in set(topics) - {None}:
        own = np.flatnonzero(np.equal(topics, topic))
        scores = targets[own] - np.linalg.solve(inverse[np.ix_(own, own)], duals[own])
        held_out.update(zip([texts[i] for i in own], scores, strict=True))
    return model, held_out


def main(encoders):
    """Write the file. Returns the held-out scores, by model and then by text."""
    arrays, held_out = {}, {}
    for name in RIDGE:
        model, held_out[name] = fitted(name, encoders.get(name))
        arrays |= {f"{name}.{k}": v.astype(np.float16) for k, v in model._asdict().items()}
    np.savez_compressed(str(files("routerchain.routing.conversations") / "moves.npz"), **arrays)
    return held_out
