"""`RouterOutputParser`: LangChain's interface to the reader in `replies`."""

from typing import Any

from langchain_core.exceptions import OutputParserException
from langchain_core.output_parsers import BaseOutputParser

from routerchain.chains.legacy import Legacy
from routerchain.chains.routers.base import asking
from routerchain.core.errors import excerpt
from routerchain.core.names import route_meant
from routerchain.routing.replies import UnreadableReply, read_reply


class RouterOutputParser(Legacy, BaseOutputParser[dict[str, Any]]):
    """Reads `destination` and `next_inputs` from a model's reply, and never guesses.

    It repairs syntax and skips reasoning. A cut-off name, conflicting decisions or a refusal
    raises `OutputParserException`.

    Args:
        default_destination: The name that stands for the default chain.
        next_inputs_type: The type that `next_inputs` must have in the reply.
        next_inputs_inner_key: The input under which the destination gets it.

    Example:
        ```python
        from routerchain import RouterOutputParser

        reply = 'Sure! {"destination": "poet", "next_inputs": "A haiku",}'
        assert RouterOutputParser().parse(reply)["destination"] == "poet"
        ```
    """

    default_destination: str = "DEFAULT"
    next_inputs_type: type = str
    next_inputs_inner_key: str = "input"

    def parse(self, text: str) -> dict[str, Any]:
        """The reply's `destination` and `next_inputs`. An unreadable one raises."""
        about = asking.get()
        question = about.question.text or None if about else None
        names = tuple(about.question.names or ()) if about else ()
        cut_off = about is not None and about.cut_off
        try:
            unwrap = self.next_inputs_type is str
            reply = read_reply(text, question=question, names=names, cut_off=cut_off, unwrap=unwrap)
        except UnreadableReply as error:
            raise OutputParserException(str(error), llm_output=text) from None

        forwarded = reply["next_inputs"]
        if not isinstance(forwarded, self.next_inputs_type):
            forwarded = question
        if not isinstance(forwarded, self.next_inputs_type):
            raise OutputParserException(
                f"The router's reply has no usable next_inputs: {excerpt(text)}", llm_output=text
            )
        return reply | {
            "destination": route_meant(reply["destination"], names, self.default_destination),
            "next_inputs": {self.next_inputs_inner_key: forwarded},
        }

    @property
    def _type(self) -> str:
        return "router"
