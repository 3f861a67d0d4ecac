"""What becomes of a request's field that the server doesn't have.

Clients add fields for their own bookkeeping, and OpenAI adds more each year, so an unknown one is
ignored. It is refused if the answer would have been another with it: the table has those, and a
misspelt name counts as one.
"""

from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from routerchain.server.failures import ApiError

# With the values that ask for nothing, which chat UIs send whether or not they use the feature.
_CHANGES_THE_ANSWER: dict[str, tuple[Any, ...]] = {
    "n": (1,),
    "best_of": (1,),
    "logprobs": (),
    "top_logprobs": (),
    "logit_bias": (),
    "functions": (),
    "function_call": ("none", "auto"),
    "modalities": (["text"],),
    "audio": (),
    "image": (),
    "web_search_options": (),
    "moderation": (),
    "background": (),
    "conversation": (),
    "prompt": (),
    # Of the other API, or of other providers.
    **dict.fromkeys(("messages", "input", "instructions", "system", "previous_response_id"), ()),
    **dict.fromkeys(("max_output_tokens", "text", "response_format", "reasoning", "thinking"), ()),
    **dict.fromkeys(("min_p", "mirostat", "num_predict", "think", "chat_template_kwargs"), ()),
    **dict.fromkeys(("format", "grammar", "json_schema", "structured_outputs"), ()),
    **dict.fromkeys(("guided_json", "guided_regex", "guided_choice", "guided_grammar"), ()),
    **dict.fromkeys(("repeat_penalty", "repetition_penalty", "typical_p"), (1,)),
    "top_k": (-1,),
}
_ON_WHEN_EMPTY = "web_search_options"
_HARMLESS_TO_MISS = frozenset({"model", "user", "metadata", "include"})
_MOST_FIELDS = 200
_LONGEST_NAME = 40


def check_unknown(fields: dict[str, Any], known: frozenset[str]) -> None:
    """Refuse the first of a body's fields that is not `known` and can't be ignored."""
    if len(fields) > _MOST_FIELDS:
        raise ApiError(400, "invalid_request", f"Send at most {_MOST_FIELDS} fields.")
    for name, value in fields.items():
        if name in known or value is None:
            continue
        if name in _CHANGES_THE_ANSWER:
            if (value or name == _ON_WHEN_EMPTY) and value not in _CHANGES_THE_ANSWER[name]:
                raise unsupported(name)
        elif len(name) <= _LONGEST_NAME and (meant := _meant(name, known)):
            raise unsupported(name, f"Did you mean '{meant}'?")


def unsupported(param: str, advice: str = "") -> ApiError:
    message = f"'{param}' is not supported. {advice}".rstrip()
    return ApiError(400, "unsupported_parameter", message, param)


@lru_cache(maxsize=1024)
def _meant(name: str, known: frozenset[str]) -> str | None:
    matches = get_close_matches(name.lower(), known - _HARMLESS_TO_MISS, n=1, cutoff=0.85)
    return matches[0] if matches else None
