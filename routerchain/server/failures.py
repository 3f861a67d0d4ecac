"""What went wrong, as one of OpenAI's errors."""

import logging
import traceback
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from routerchain.core.errors import InputError, LimitError, OutputError, SetupError
from routerchain.core.tracing import request_id
from routerchain.models.failures import failure_of
from routerchain.server.responses import Json
from routerchain.sessions import StorageError


def with_request_id(record: logging.LogRecord) -> bool:
    """A log filter. The id ends a line's text, and is the record's `request_id`."""
    if not hasattr(record, "request_id"):
        record.request_id = current = request_id.get()
        if current:
            first, newline, rest = record.getMessage().partition("\n")
            record.msg, record.args = f"{first} [{current}]{newline}{rest}", None
    return True


logger = logging.getLogger("routerchain.server")
logger.addFilter(with_request_id)

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = status, code, param, headers
        self.acts: Mapping[str, Any] = {}

    def after(self, acts: Mapping[str, Any] | None) -> "ApiError":
        """OpenAI's clients try again by themselves, which would repeat what the expert has done."""
        if acts:
            self.acts, self.headers = acts, {**(self.headers or {}), "X-Should-Retry": "false"}
        return self

    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status, kind)
        error = {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        return {"error": error | {"request_id": request_id.get(), **self.acts}}

    def response(self) -> Json:
        return Json(self.body(), self.status, self.headers)


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case RequestValidationError():
            return _from_validation(error.errors()[0])
        case HTTPException():
            code = "not_found" if error.status_code == 404 else "invalid_request"
            return ApiError(error.status_code, code, error.detail, headers=error.headers)
        case LimitError():
            return ApiError(413, "too_large", str(error))
        case InputError():
            return ApiError(400, "invalid_request", str(error))
        case OutputError():
            return ApiError(502, "invalid_output", str(error))
        case StorageError():
            logger.error("%s", error)
            return ApiError(503, "storage_unavailable", "The server's database is unavailable.")
        case SetupError():
            return ApiError(503, "not_configured", str(error), headers={"X-Should-Retry": "false"})
    return _from_model(error) or _unexpected(error)


def _from_validation(problem: Mapping[str, Any]) -> ApiError:
    if problem["type"] == "json_invalid" or len(problem["loc"]) == 1:
        message = "The body must be a JSON object, sent as Content-Type: application/json."
        return ApiError(400, "invalid_json", message)
    param = ".".join(map(str, problem["loc"][1:]))[:200]
    if problem["type"] == "extra_forbidden":
        return ApiError(400, "unsupported_parameter", f"'{param}' is not supported.", param)
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return ApiError(400, "invalid_value", f"{param}: {message}.", param)


def _from_model(error: Exception) -> ApiError | None:
    """A provider's words are passed on only when they are about the client's own request. The
    others may name the operator's account or quote part of its key."""
    failure = failure_of(error)
    if isinstance(error, TimeoutError) or (failure and failure.kind == "timeout"):
        return ApiError(504, "model_timeout", "The model did not answer in time.")
    if failure is None:
        return None
    match failure.kind:
        case "too_long":
            message = "The conversation is too long for the model. Send fewer or shorter messages."
            return ApiError(400, "context_length_exceeded", message, "messages")
        case "rate_limit":
            headers = {"Retry-After": failure.retry_after} if failure.retry_after else None
            message = "The model is rate limited."
            return ApiError(429, "model_rate_limited", message, headers=headers)
        case "invalid":
            message = f"The model refused the request: {failure.said:.500}"
            return ApiError(400, "model_refused", message)
    cause = f"status {failure.status}" if failure.status else type(error).__name__
    logger.warning("The model's provider failed (%s).", cause)
    return ApiError(502, "model_failed", f"The model's provider failed ({cause}).")


def _unexpected(error: Exception) -> ApiError:
    # The frames without the message, which may quote the conversation.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s in a request:\n%s", type(error).__name__, frames)
    return ApiError(500, "internal_error", "The server failed. Its log says where.")
