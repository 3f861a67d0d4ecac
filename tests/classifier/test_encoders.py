"""Encoders by name: a tiny sentence-transformers model in a folder, and a provider's."""

import json
import math

import numpy as np
import pytest
from safetensors.numpy import save_file

from routerchain import check_catalog
from routerchain.classifier import load_encoder
from routerchain.core.errors import InputError, SetupError

TOKENS = ["[UNK]", "[CLS]", "[SEP]", "query", "passage", "red", "green", "blue"]
WIDTH, HEADS = 32, 2
LAYER = "encoder.layer.0"


def random_weights(seed=0):
    rng, shapes = np.random.default_rng(seed), {}
    for kind, rows in {"word": len(TOKENS), "position": 16, "token_type": 2}.items():
        shapes[f"embeddings.{kind}_embeddings.weight"] = rows, WIDTH
    dense = [f"{part}.dense" for part in ("attention.output", "intermediate", "output")]
    for name in [*(f"attention.self.{part}" for part in ("query", "key", "value")), *dense]:
        shapes |= {f"{LAYER}.{name}.weight": (WIDTH, WIDTH), f"{LAYER}.{name}.bias": (WIDTH,)}
    weights = {name: rng.normal(0, 0.15, shape) for name, shape in shapes.items()}
    for name in ("embeddings", f"{LAYER}.attention.output", f"{LAYER}.output"):
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.1, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.1, WIDTH)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def token_vectors(text):
    """BERT in full precision, as its paper gives it."""
    weights = random_weights()

    def linear(x, name):
        return x @ weights[f"{LAYER}.{name}.weight"].T + weights[f"{LAYER}.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    ids = [TOKENS.index(token) for token in ["[CLS]", *text.split(), "[SEP]"]]
    rows = {"word": ids, "position": slice(len(ids)), "token_type": 0}
    x = sum(weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items())
    x = norm(x, "embeddings")
    query, key, value = (
        linear(x, f"attention.self.{part}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
        for part in ("query", "key", "value")
    )
    attention = np.exp(query @ key.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
    attended = np.hstack(attention / attention.sum(-1, keepdims=True) @ value)
    x = norm(x + linear(attended, "attention.output.dense"), f"{LAYER}.attention.output")
    wide = linear(x, "intermediate.dense")
    wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    return norm(x + linear(wide, "output.dense"), f"{LAYER}.output")


@pytest.fixture
def model(tmp_path):
    """Write the model, with changes to its files, and give its folder."""

    def write(*, network=(), pooling=None, steps=(), prompts=None, length=16, seed=0):
        steps = enumerate(["Transformer", "Pooling", *steps])
        marks = {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]}
        pieces = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
        vocabulary = {token: i for i, token in enumerate(TOKENS)}
        sizes = {"num_hidden_layers": 1, "num_attention_heads": HEADS}
        files = {
            "config.json": {"model_type": "bert", "max_position_embeddings": 16, **sizes}
            | dict(network),
            "modules.json": [{"path": f"{i}_{s}", "type": f"models.{s}"} for i, s in steps],
            "1_Pooling/config.json": pooling or {"pooling_mode_mean_tokens": True},
            "sentence_bert_config.json": {"max_seq_length": length, "do_lower_case": True},
            "config_sentence_transformers.json": {"prompts": prompts},
            "tokenizer.json": {
                "version": "1.0",
                "added_tokens": [],
                "pre_tokenizer": {"type": "BertPreTokenizer"},
                "post_processor": marks,
                "model": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": vocabulary, **pieces},
            },
        }
        (tmp_path / "1_Pooling").mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / name).write_text(json.dumps(content))
        save_file(random_weights(seed), tmp_path / "model.safetensors")
        return tmp_path

    return write


def assert_along(vector, expected):
    assert vector @ expected / np.linalg.norm(expected) > 0.999


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_mean_tokens": True}, lambda vectors: vectors.mean(axis=0)),
        ({"pooling_mode_cls_token": True}, lambda vectors: vectors[0]),
        ({"pooling_mode": "max"}, lambda vectors: vectors.max(axis=0)),
    ],
)
def test_a_folders_model_is_pooled_as_it_says(model, pooling, pool):
    [vector] = load_encoder(model(pooling=pooling)).encode(["Red GREEN blue"])
    assert_along(vector, pool(token_vectors("red green blue")))


@pytest.mark.parametrize(("pooled", "start"), [(True, 0), (False, 2)])
def test_questions_and_documents_get_their_prompts(model, pooled, start):
    prompts = {"query": "query ", "passage": "passage "}
    pooling = {"pooling_mode": "mean", "include_prompt": pooled}
    encoder = load_encoder(str(model(prompts=prompts, pooling=pooling)))
    assert_along(encoder.encode(["red"])[0], token_vectors("query red")[start:].mean(axis=0))
    [document] = encoder.encode_cached(["red"])
    assert_along(document, token_vectors("passage red")[start:].mean(axis=0))


def test_a_text_past_the_models_length_is_read_in_windows(model):
    [vector] = load_encoder(model(length=4)).encode(["red green red green"])
    assert_along(vector, token_vectors("red green").mean(axis=0))


def test_a_model_that_was_trained_again_is_read_again(model):
    before, after = (load_encoder(model(seed=seed)).encode_cached(["red"])[0] for seed in (0, 1))
    assert before @ after < 0.9


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"network": {"model_type": "mpnet"}}, "its model_type is 'mpnet'"),
        ({"network": {"hidden_act": "relu"}}, "its hidden_act is 'relu'"),
        ({"network": {"num_hidden_layers": 2}}, "its files can't be read"),
        ({"steps": ["Dense"]}, "its steps are Transformer, Pooling, Dense"),
        ({"pooling": {"pooling_mode_lasttoken": True}}, "its pooling is lasttoken"),
    ],
)
def test_another_kind_of_model_is_refused_with_the_reason(model, change, why):
    with pytest.raises(SetupError, match=why):
        load_encoder(model(**change))


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "modules.json"])
def test_a_damaged_or_missing_file_is_reported(model, name):
    file = model() / name
    file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(SetupError, match="can't be read"):
        load_encoder(file.parent)
    file.unlink()
    with pytest.raises(SetupError, match=f"it has no {name}"):
        load_encoder(file.parent)


@pytest.mark.parametrize("name", ["", "multilingal", "./no/such/folder"])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(InputError, match="Give english, multilingual"):
        load_encoder(name)


def test_a_providers_embeddings_are_named_and_sent_text(provider):
    check_catalog("support", embeddings="openai:named-in-python")
    assert {body["model"] for body in provider.requests} == {"named-in-python"}
    assert all(isinstance(text, str) for body in provider.requests for text in body["input"])


@pytest.mark.parametrize(
    "command",
    [["route", "hi"], ["ask", "hi"], ["chat"], ["check"], ["eval"], ["diff", "tutor", "support"]],
    ids=lambda command: command[0],
)
def test_every_command_takes_an_encoder(cli, command):
    result = cli(*command, "--encoder", "nonsense")
    assert (result.returncode, "no encoder or folder called 'nonsense'" in result.stderr) == (
        2,
        True,
    )
