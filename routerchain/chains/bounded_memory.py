"""Memories that stay small: by a window, a number of tokens, or a summary."""

import logging
from bisect import bisect_left
from typing import Any, Self

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage, SystemMessage, get_buffer_string
from langchain_core.prompts import BasePromptTemplate, PromptTemplate
from pydantic import field_validator

from routerchain.chains.llm import LLMChain
from routerchain.chains.locks import lock_for
from routerchain.chains.memory import BaseChatMemory, ConversationBufferMemory, latest
from routerchain.core.errors import InputError, RouterChainError
from routerchain.core.router import NOSTREAM
from routerchain.models.calling import reply_of
from routerchain.models.finish import early_stop

logger = logging.getLogger(__name__)

BACKLOG_CHARACTERS = 64_000
"""What a prompt gets, at most, of the messages that a summary doesn't cover yet."""

SUMMARY_PROMPT = PromptTemplate.from_template(
    "Rewrite the summary of this conversation so that it also covers the new lines. Keep names, "
    "numbers and open requests.\n\nSummary:\n{summary}\n\nNew lines:\n{new_lines}\n\nNew summary:"
)


class UnfinishedSummary(RouterChainError):
    """The model's summary was cut off, filtered, refused or empty."""


class ConversationBufferWindowMemory(ConversationBufferMemory):
    r"""A memory that keeps every message, and gives a prompt the last `k` turns.

    It also takes the arguments of `ConversationBufferMemory`.

    Args:
        k: How many turns a prompt gets. A turn is a question and its answer.

    Example:
        ```python
        from routerchain import ConversationBufferWindowMemory

        memory = ConversationBufferWindowMemory(k=1)
        memory.save_context({"input": "One"}, {"text": "1"})
        memory.save_context({"input": "Two"}, {"text": "2"})
        assert memory.load_memory_variables({}) == {"history": "Human: Two\nAI: 2"}
        ```
    """

    k: int = 5

    @property
    def buffer_as_messages(self) -> list[BaseMessage]:
        return super().buffer_as_messages[-2 * self.k :] if self.k > 0 else []


class ConversationTokenBufferMemory(ConversationBufferMemory):
    """A memory that keeps the latest messages that fit in a number of tokens.

    It also takes the arguments of `ConversationBufferMemory`.

    Args:
        llm: The model whose tokeniser does the counting.
        max_token_limit: How many tokens of messages a prompt gets.

    Example:
        ```python
        from routerchain import ConversationChain, ConversationTokenBufferMemory, load_model

        llm = load_model("openai:gpt-5.5")
        memory = ConversationTokenBufferMemory(llm=llm, max_token_limit=500)
        chain = ConversationChain(llm=llm, memory=memory)
        ```
    """

    llm: BaseLanguageModel  # type: ignore[type-arg]
    max_token_limit: int = 2000
    max_characters: int | None = None
    _pruned: tuple[Any, ...] = ()
    """The texts that were pruned, but that `chat_memory` still has in a file or database."""

    @property
    def buffer_as_messages(self) -> list[BaseMessage]:
        messages, count = super().buffer_as_messages, len(self._pruned)
        return messages[count:] if count and _texts(messages[:count]) == self._pruned else messages

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        with lock_for(self):
            super().save_context(inputs, outputs)
            self.prune()

    def prune(self) -> None:
        messages = self.buffer_as_messages

        def fits_from(start: int) -> bool:
            return self.llm.get_num_tokens_from_messages(messages[start:]) <= self.max_token_limit

        if not fits_from(0):
            self._let_go(messages, bisect_left(range(len(messages)), True, key=fits_from))

    def _let_go(self, messages: list[BaseMessage], count: int) -> None:
        stored = self.chat_memory.messages
        if stored is messages:
            del stored[:count]
        else:
            self._pruned = _texts(stored[: len(stored) - len(messages) + count])

    def clear(self) -> None:
        super().clear()
        self._pruned = ()


class _Summarizing(BaseChatMemory):
    memory_key: str = "history"
    human_prefix: str = "Human"
    ai_prefix: str = "AI"
    llm: BaseLanguageModel  # type: ignore[type-arg]
    prompt: BasePromptTemplate = SUMMARY_PROMPT  # type: ignore[type-arg]
    summary_message_cls: type[BaseMessage] = SystemMessage

    @field_validator("prompt")
    @classmethod
    def _check_prompt(cls, prompt: Any) -> Any:
        if set(prompt.input_variables) != {"summary", "new_lines"}:
            raise InputError(
                f"A summary prompt takes summary and new_lines, not {prompt.input_variables}."
            )
        return prompt

    @property
    def memory_variables(self) -> list[str]:
        return [self.memory_key]

    def predict_new_summary(self, messages: list[BaseMessage], existing_summary: str) -> str:
        new_lines = get_buffer_string(messages, self.human_prefix, self.ai_prefix)
        chain = LLMChain(llm=self.llm, prompt=self.prompt, return_final_only=False)
        inputs = {"summary": existing_summary, "new_lines": new_lines}
        generation = chain.invoke(inputs, {"tags": [NOSTREAM]})["full_generation"][0]
        reply = reply_of(getattr(generation, "message", generation.text))
        ending = early_stop(generation.generation_info or {}) or reply.finish_reason
        if ending != "stop" or not reply.text.strip():
            why = "empty" if ending == "stop" else ending
            raise UnfinishedSummary(f"The model didn't finish the summary ({why}).")
        return reply.text

    def _summary_with(self, messages: list[BaseMessage], summary: str) -> str | None:
        try:
            return self.predict_new_summary(messages, summary)
        except UnfinishedSummary as error:
            logger.warning("%s The messages are kept, and the next turn tries again.", error)
            return None


class ConversationSummaryMemory(_Summarizing):
    """A memory that gives a prompt a summary, which a model rewrites after each turn.

    It also takes the arguments of `BaseChatMemory`.

    Args:
        llm: The model that writes the summary.
        buffer: The summary to start from.
        memory_key: The prompt variable that gets the summary.

    Example:
        ```python
        from routerchain import ConversationSummaryMemory, load_model

        memory = ConversationSummaryMemory(llm=load_model("openai:gpt-5.5"))
        memory.save_context({"input": "My kettle leaks"}, {"text": "We will replace it."})
        print(memory.buffer)
        ```
    """

    buffer: str = ""
    _behind: int = 0
    """How many of the latest messages the summary doesn't cover."""

    @classmethod
    def from_messages(
        cls,
        llm: BaseLanguageModel[Any],
        chat_memory: Any,
        *,
        summarize_step: int = 2,
        **kwargs: Any,
    ) -> Self:
        """Summarise a history that exists, `summarize_step` messages at a time."""
        memory, messages = cls(llm=llm, chat_memory=chat_memory, **kwargs), chat_memory.messages
        for start in range(0, len(messages), summarize_step):
            memory._behind += len(messages[start : start + summarize_step])
            memory._catch_up(messages[: start + summarize_step])
        return memory

    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        rest = self.chat_memory.messages[-self._behind :] if self._behind else []
        rest = latest(rest, BACKLOG_CHARACTERS)
        if self.return_messages:
            return {self.memory_key: [self.summary_message_cls(content=self.buffer), *rest]}
        lines = get_buffer_string(rest, self.human_prefix, self.ai_prefix)
        return {self.memory_key: "\n".join(filter(None, [self.buffer, lines]))}

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        with lock_for(self):
            super().save_context(inputs, outputs)
            self._behind += 2
            self._catch_up(self.chat_memory.messages)

    def _catch_up(self, messages: list[BaseMessage]) -> None:
        if (summary := self._summary_with(messages[-self._behind :], self.buffer)) is not None:
            self.buffer, self._behind = summary, 0

    def clear(self) -> None:
        super().clear()
        self.buffer, self._behind = "", 0


class ConversationSummaryBufferMemory(ConversationTokenBufferMemory, _Summarizing):
    """A memory that keeps the latest messages whole, after a summary of the others.

    It also takes the arguments of `ConversationBufferMemory`.

    Args:
        llm: The model that counts tokens and writes the summary.
        max_token_limit: How many tokens of messages are kept whole.
        moving_summary_buffer: The summary to start from.

    Example:
        ```python
        from routerchain import ConversationSummaryBufferMemory, load_model

        memory = ConversationSummaryBufferMemory(
            llm=load_model("openai:gpt-5.5"), moving_summary_buffer="The user has a kettle."
        )
        assert "kettle" in memory.load_memory_variables({})["history"]
        ```
    """

    moving_summary_buffer: str = ""

    @property
    def buffer(self) -> Any:
        return self.load_memory_variables({})[self.memory_key]

    def _recalled(self) -> list[BaseMessage]:
        summary, messages = self.moving_summary_buffer, super()._recalled()
        return [self.summary_message_cls(content=summary), *messages] if summary else messages

    def _let_go(self, messages: list[BaseMessage], count: int) -> None:
        # In this order, a failed model call loses no message.
        summary = self._summary_with(messages[:count], self.moving_summary_buffer)
        if summary is not None:
            self.moving_summary_buffer = summary
            super()._let_go(messages, count)

    def clear(self) -> None:
        super().clear()
        self.moving_summary_buffer = ""


def _texts(messages: list[BaseMessage]) -> tuple[Any, ...]:
    """Messages themselves can't be compared: a store may give them new ids on each read."""
    return tuple(message.content for message in messages)
