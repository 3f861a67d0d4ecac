"""Every bound on input, each well above real use. docs/limits.md lists them for users."""

from routerchain.core.errors import InputError, LimitError
from routerchain.core.text import well_formed

QUESTION_CHARACTERS = 1_000_000
REPLY_CHARACTERS = 2_000_000
REPLY_VALUES = 20_000
FILE_BYTES = 64 * 2**20
FILE_VALUES = 2**20
PROGRAM_BYTES = 2 * 2**20
REQUEST_BYTES = 8 * 2**20
NESTING_DEPTH = 50
YAML_ALIAS_NODES = 100_000
EXPERTS = 10_000
PATTERN_SIZE = 100_000
PATTERN_SECONDS = 1
GROUPED_QUESTIONS = 10_000
REQUEST_ITEMS = 10_000
CORRECTED_CHARACTERS = 10_000
SESSION_ID_CHARACTERS = 500
SESSION_MEMORY_CHARACTERS = 128 * 2**20
STORED_RESPONSE_DAYS = 30
STORED_RESPONSE_BYTES = 2**30
MEMORY_RESPONSE_BYTES = 64 * 2**20
MEMORY_SESSIONS = 100_000
DATABASE_WAIT_SECONDS = 15
EDIT_WAIT_SECONDS = 60
TOOL_SECONDS = 30
TOOL_ROUNDS = 10
TOOL_CALLS = 50
TOOL_TURN_SECONDS = 300
TOOL_RESULT_CHARACTERS = 50_000
MCP_START_SECONDS = 60
HANDOFF_SECONDS = 10


def checked_question(text: object) -> str:
    """Return `text` if it can be routed; refuse it before any model is called otherwise."""
    if not isinstance(text, str):
        raise InputError(f"A question must be text, not {type(text).__name__}.")
    if len(text) > QUESTION_CHARACTERS:
        raise LimitError(
            f"The question is longer than the limit of {QUESTION_CHARACTERS:,} characters. "
            "Send a shorter one."
        )
    return well_formed(text)
