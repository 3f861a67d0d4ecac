"""What routers say to a language model."""

from routerchain.core.history import History

# `.format(destinations=...)` leaves a template whose one variable is {input}: hence four braces.
MULTI_PROMPT_ROUTER_TEMPLATE = """\
Decide which one of the destinations below should handle the input. Don't answer the input.

<< DESTINATIONS >>
{destinations}

<< REPLY FORMAT >>
Reply with one JSON object in a Markdown code block, and nothing else:
```json
{{{{"destination": "<name>", "next_inputs": "<input>"}}}}
```
"destination" is a name from the list, spelt exactly, or "DEFAULT" if none of them suits the input.
"next_inputs" is the whole input, in its own language. Reword it only if that makes it clearer.

<< INPUT >>
{{input}}

<< OUTPUT >>
"""

# The message comes last: small models then route better, and servers can cache what precedes it.
NAME_ONLY_TEMPLATE = """\
Choose the expert who should answer the message.

{experts}
- DEFAULT: anything else

{reply_format}

{conversation}Message: {input}"""

_RECENT_TURNS = 2
_TURN_CHARACTERS = 300


def recent_conversation(history: History) -> str:
    """A little context, so that a follow-up can be told from a new topic."""
    lines = []
    for turn in history.turns[-_RECENT_TURNS:]:
        speaker = f"Expert {turn.destination}" if turn.destination else "Assistant"
        lines += [f"User: {_clipped(turn.input)}", f"{speaker}: {_clipped(turn.text)}"]
    recent = "\n".join(lines) or history.summary[-2 * _RECENT_TURNS * _TURN_CHARACTERS :]
    return f"The conversation so far, for context only:\n{recent}\n\n" if recent else ""


def _clipped(text: str) -> str:
    return " ".join(text[:_TURN_CHARACTERS].split()) + "…" * (len(text) > _TURN_CHARACTERS)
