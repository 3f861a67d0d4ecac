"""`RouterOutputParser`: LangChain's interface to the reader in `replies`."""

from collections.abc import Collection
from contextvars import ContextVar
from typing import Any, NamedTuple

from langchain_core.exceptions import OutputParserException
from langchain_core.output_parsers import BaseOutputParser

from routerchain.chains.legacy import Legacy
from routerchain.core.errors import excerpt
from routerchain.core.names import match_name
from routerchain.routers.replies import UnreadableReply, read_reply


class Asked(NamedTuple):
    """What the router knows about the reply that it is about to parse."""

    question: str | None = None
    names: Collection[str] = ()
    cut_off: bool = False


asked: ContextVar[Asked | None] = ContextVar("asked", default=None)
"""`parse` takes the reply alone, and subclasses and wrappers call it so. The rest travels here."""


class RouterOutputParser(Legacy, BaseOutputParser[dict[str, Any]]):
    """Reads `destination` and `next_inputs` from a model's reply, and never guesses."""

    default_destination: str = "DEFAULT"
    next_inputs_type: type = str
    next_inputs_inner_key: str = "input"

    def parse(self, text: str) -> dict[str, Any]:
        question, names, cut_off = asked.get() or Asked()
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
            "destination": resolve_name(reply["destination"], names, self.default_destination),
            "next_inputs": {self.next_inputs_inner_key: forwarded},
        }

    @property
    def _type(self) -> str:
        return "router"


def resolve_name(written: str | None, names: Collection[str], default: str) -> str | None:
    """The route that a model meant, None for the default, or an unknown name as it was written."""
    if written is None or written in names:
        return written
    if match_name(written, [default]):
        return None
    return match_name(written, names) or written
