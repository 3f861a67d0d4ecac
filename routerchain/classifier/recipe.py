"""How a sentence-transformers model makes a text's vector, as its configuration files say."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

_POOLINGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_BERT = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}


@dataclass(frozen=True)
class Recipe:
    """The defaults are all-MiniLM-L6-v2's."""

    layers: int = 6
    heads: int = 12
    epsilon: float = 1e-12
    most_tokens: int = 256
    lower_case: bool = False
    """Whether text is put in lower case before the tokenizer, which may do so itself."""
    pooling: str = "mean"
    pools_prompt: bool = True
    query_prompt: str = ""
    document_prompt: str = ""

    @classmethod
    def read(cls, find: Callable[[str], Path | None]) -> Self:
        """`find` gives one of the model's files. ValueError says why the model can't be run."""

        def settings(name: str, *, needed: bool = False) -> Any:
            if (file := find(name)) is None and needed:
                raise ValueError(f"it has no {name}")
            return json.loads(file.read_bytes()) if file else {}

        network = settings("config.json", needed=True)
        for key, value in _BERT.items():
            if network.get(key, value) != value:
                raise ValueError(f"its {key} is {network[key]!r}, not {value!r}")
        modules = settings("modules.json", needed=True)
        steps = [module["type"].rpartition(".")[2] for module in modules]
        if steps not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
            raise ValueError(f"its steps are {', '.join(steps)}, not Transformer and Pooling")

        pooling = settings(f"{modules[1]['path']}/config.json", needed=True)
        text = settings("sentence_bert_config.json")
        length = text.get("max_seq_length") or settings("tokenizer_config.json").get(
            "model_max_length"
        )
        places = network["max_position_embeddings"]
        model = settings("config_sentence_transformers.json")
        prompts = model.get("prompts") or {}
        usual = prompts.get(model.get("default_prompt_name"), "")
        for_documents = filter(None, map(prompts.get, ("document", "passage", "corpus")))
        return cls(
            layers=network["num_hidden_layers"],
            heads=network["num_attention_heads"],
            epsilon=network.get("layer_norm_eps", cls.epsilon),
            most_tokens=int(min(length or places, places)),
            lower_case=bool(text.get("do_lower_case")),
            pooling=_pooling_mode(pooling),
            pools_prompt=pooling.get("include_prompt", True),
            query_prompt=prompts.get("query") or usual,
            document_prompt=next(for_documents, usual),
        )


def _pooling_mode(settings: dict[str, Any]) -> str:
    modes = settings.get("pooling_mode") or [m for key, m in _POOLINGS.items() if settings.get(key)]
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode == "mean_sqrt_len_tokens":  # it differs from the mean only in length
        return "mean"
    if mode not in ("mean", "cls", "max"):
        raise ValueError(f"its pooling is {mode or 'missing'}, not one of mean, cls and max")
    return mode
