"""A chat program's own requests about a conversation, such as for its title.

They quote the conversation. Routed as questions, each would call the same tools again, or start
another hand-off.
"""

from dataclasses import replace

from routerchain.answering.assistant import Assistant
from routerchain.answering.expert import ExpertAnswerer
from routerchain.core.decision import Decision
from routerchain.core.router import router_from

_A_CHORE = Decision(None, reason="the chat program's own request")


def assistant_for(text: str, assistant: Assistant) -> Assistant:
    """For one of Open WebUI's tasks, only the default, and with nothing to do but talk."""
    if not (text.startswith("### Task:") and "</chat_history>" in text):
        return assistant
    default = assistant.default
    if isinstance(default, ExpertAnswerer):
        expert = replace(default.expert, handoff=False, output=None)
        default = replace(default, expert=expert, tools=None)
    return Assistant(router_from(lambda question: _A_CHORE), {}, default)
