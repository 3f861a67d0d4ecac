"""The old `OpenAI` class switched to the chat API when it was given a chat model's name."""

from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.messages import HumanMessage
from langchain_core.outputs import Generation, LLMResult

from routerchain.migrate.table import CHAT_MODEL_NAME

_OF_THE_RUN = ("callbacks", "callback_manager", "verbose", "tags", "metadata", "cache")


class OpenAIChat(BaseLLM):
    """Text in and text out, through a chat model."""

    chat: BaseChatModel

    @property
    def _llm_type(self) -> str:
        return "openai-chat"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return dict(self.chat._identifying_params)

    @property
    def model_name(self) -> str:
        return str(self._identifying_params["model_name"])

    def get_token_ids(self, text: str) -> list[int]:
        return self.chat.get_token_ids(text)

    def _generate(
        self,
        prompts: list[str],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> LLMResult:
        # Below `invoke`, so that callbacks see one run, and this model's tokens as its own.
        results = [
            self.chat._generate_with_cache([HumanMessage(text)], stop, run_manager, **kwargs)
            for text in prompts
        ]
        return LLMResult(
            generations=[
                [Generation(text=each.text, generation_info=each.generation_info) for each in said]
                for said in (result.generations for result in results)
            ],
            llm_output=self.chat._combine_llm_outputs([result.llm_output for result in results]),
        )


def chat_as_text(chat: type[BaseChatModel], fields: dict[str, Any]) -> OpenAIChat | None:
    """The model for these arguments of `OpenAI`, if they name a chat model."""
    if not CHAT_MODEL_NAME.match(fields.get("model_name") or fields.get("model") or ""):
        return None
    own = {key: fields.pop(key) for key in _OF_THE_RUN if key in fields}
    if fields.get("max_tokens") == -1:  # meant "as many as fit"
        del fields["max_tokens"]
    return OpenAIChat(chat=chat(cache=False, **fields), **own)
