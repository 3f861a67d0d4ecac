"""What a model's error means, whichever provider's client raised it."""

import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from routerchain.models.providers import openai_base_url

Kind = Literal["timeout", "unreachable", "broke_off", "too_long", "rate_limit", "invalid", "failed"]

CHECK_THE_ADDRESS = (
    "Check that OPENAI_BASE_URL is the API's address, as in http://localhost:11434/v1."
)
# By name, since providers' SDKs and the HTTP libraries under them each define their own.
_CLASSES: dict[Kind, set[str]] = {
    "timeout": {"TimeoutError", "ModelTimeoutError", "APITimeoutError", "TimeoutException"}
    | {"ReadTimeoutError", "ConnectTimeoutError"},
    "too_long": {"ContextOverflowError"},
    "rate_limit": {"ModelRateLimitError"},
    "invalid": {"ModelInvalidRequestError"},
    "broke_off": {"IncompleteStreamError"},
    "unreachable": {"ModelConnectionError", "APIConnectionError", "ConnectError"}
    | {"EndpointConnectionError"},
}
_CLIENTS_OWN = {"ModelError", "OpenAIError", "APIError", "TransportError", "BotoCoreError"}
_STATUSES: dict[int | None, Kind] = {400: "invalid", 422: "invalid", 429: "rate_limit"}
_IN_A_BEDROCK_STREAM = {"throttlingException": 429, "validationException": 400}
_ADVICE: dict[int | None, str] = {
    401: "Check the API key (OPENAI_API_KEY for OpenAI).",
    403: "Check that the API key may use this model.",
    404: "Check the model's name, and OPENAI_BASE_URL if you set it.",
    429: "Wait and try again, or check the account's quota.",
    **dict.fromkeys(range(500, 600), "The model's server failed. Try again, or read its log."),
}


@dataclass(frozen=True, slots=True)
class Failure:
    kind: Kind
    status: int | None
    said: str
    """The provider's words, which can quote keys and prompts."""
    retry_after: str | None


def failure_of(error: BaseException) -> Failure | None:
    """None if the error is not a model's."""
    causes = list(islice(_causes(error), 8))
    own = _class_names(error)
    if not (own & _CLIENTS_OWN or _status(error) or _raised_in_a_model(error)):
        return None
    classes = own.union(*map(_class_names, causes))
    status = next(filter(None, map(_status, causes)), None)
    kind = next((kind for kind, names in _CLASSES.items() if names & classes), None)
    if getattr(error, "type", None) == "exceed_context_size_error":  # llama.cpp's
        kind = "too_long"
    wait = next(filter(None, map(_retry_after, causes)), None)
    return Failure(kind or _STATUSES.get(status, "failed"), status, _said(error), wait)


def failure_name(error: BaseException) -> str:
    """A failure in a few words, without the provider's text."""
    failure = failure_of(error)
    return f"HTTP {failure.status}" if failure and failure.status else type(error).__name__


def explain_failure(error: Exception) -> str | None:
    """The cause and the fix, if `error` is a model provider's failure."""
    if (failure := failure_of(error)) is None:
        return None
    cause = " ".join(str(error)[:400].split())
    if failure.kind == "timeout":
        cause = "It timed out."
        advice = "Check the server, or allow more seconds with ROUTERCHAIN_TIMEOUT."
    elif failure.kind == "unreachable":
        url = getattr(getattr(error, "request", None), "url", None)
        where = url.copy_with(userinfo=b"") if url else "the provider's address"
        advice = f"Check that a server is running at {where}."
    elif failure.kind == "broke_off":
        cause, advice = "The reply broke off before its end.", "Try again."
    elif failure.status or _class_names(error) & _CLIENTS_OWN:
        advice = _ADVICE.get(failure.status, "")
    else:
        cause = f"It gave no usable reply ({type(error).__name__}: {cause})."
        advice = CHECK_THE_ADDRESS if openai_base_url() else ""
    return f"The model call failed. {cause}\n{advice}".strip()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _class_names(error: BaseException) -> set[str]:
    return {kind.__name__ for kind in type(error).__mro__}


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    if isinstance(response, Mapping):  # botocore
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        status = _IN_A_BEDROCK_STREAM.get(response.get("Error", {}).get("Code"), status)
    elif "APIError" in _class_names(error) and isinstance(getattr(error, "code", None), int):
        status = getattr(error, "code", None)  # Google
    else:
        status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    return status if isinstance(status, int) and status >= 400 else None


def _retry_after(error: BaseException) -> str | None:
    response = getattr(error, "response", None)
    headers: Any = getattr(error, "headers", None) or getattr(response, "headers", None)
    if isinstance(response, Mapping):
        headers = response.get("ResponseMetadata", {}).get("HTTPHeaders")
    wait = str((headers or {}).get("retry-after", ""))
    return wait if wait.isascii() and wait.isdigit() else None


def _said(error: BaseException) -> str:
    body = getattr(error, "body", None)
    return str(body.get("message", error) if isinstance(body, dict) else error)


def _raised_in_a_model(error: BaseException) -> bool:
    """Clients meet a web page or an empty reply with any error, even IndexError."""
    return any(
        frame.f_globals.get("__name__", "").startswith("langchain_core.language_models.")
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )
