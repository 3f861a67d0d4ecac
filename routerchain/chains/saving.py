"""Writing a chain's settings in the form that langchain-classic's `load_chain` reads."""

import json
import warnings
from pathlib import Path
from typing import Any

import yaml
from langchain_core.language_models import BaseLanguageModel
from langchain_core.output_parsers import BaseOutputParser, StrOutputParser
from langchain_core.prompts import BasePromptTemplate

from routerchain.core.errors import InputError

_COMMON = "verbose tags metadata"
_DOCUMENTS = "input_key output_key document_variable_name"
_FIELDS = {
    "llm_chain": "prompt llm output_key output_parser return_final_only llm_kwargs",
    "stuff_documents_chain": f"{_DOCUMENTS} llm_chain document_prompt document_separator",
    "refine_documents_chain": f"{_DOCUMENTS} initial_llm_chain refine_llm_chain "
    "initial_response_name document_prompt",
    "map_reduce_documents_chain": f"{_DOCUMENTS} llm_chain reduce_documents_chain",
    "reduce_documents_chain": "combine_documents_chain collapse_documents_chain token_max",
    "map_rerank_documents_chain": f"{_DOCUMENTS} llm_chain rank_key answer_key",
    "retrieval_qa": "combine_documents_chain input_key output_key return_source_documents",
}


def save(chain: Any, path: Path) -> None:
    if path.suffix not in (".json", ".yaml", ".yml"):
        raise InputError(f"{path} must be json or yaml.")
    settings = _settings(chain)
    text = json.dumps(settings, indent=4) if path.suffix == ".json" else yaml.safe_dump(settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _settings(chain: Any) -> dict[str, Any]:
    if chain.memory is not None:
        raise InputError("A chain with a memory can't be saved as settings. Pickle it.")
    kind = chain._chain_type
    if kind in _FIELDS:
        names = f"{_COMMON} {_FIELDS[kind]}".split()
    else:
        names = [name for name, field in type(chain).model_fields.items() if not field.exclude]
    return {name: _plain(getattr(chain, name)) for name in names} | {"_type": kind}


def _plain(value: Any) -> Any:
    if hasattr(type(value), "_chain_type"):
        return _settings(value)
    if type(value) is StrOutputParser:
        return {"_type": "default"}
    if isinstance(value, BaseLanguageModel | BasePromptTemplate | BaseOutputParser):
        with warnings.catch_warnings(action="ignore"):  # only the deprecated `dict` adds `_type`
            settings = value.dict()
        if parser := getattr(value, "output_parser", None):
            settings["output_parser"] = _plain(parser)
        return settings
    return [_plain(item) for item in value] if isinstance(value, list) else value
