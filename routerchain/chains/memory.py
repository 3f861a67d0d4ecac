"""Memories: what a chain recalls before a call and records after it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from langchain_core.load import Serializable
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, get_buffer_string
from pydantic import BaseModel, ConfigDict, Field

from routerchain.chains.async_history import drafted, off_the_loop
from routerchain.chains.legacy import Legacy
from routerchain.chains.locks import lock_for
from routerchain.chains.session_memory import copies_of, keep_copies, split_by_session
from routerchain.core.errors import InputError
from routerchain.core.reasoning import split_reasoning


class ChatMessageHistory(Legacy, BaseModel):
    """A list of messages, with the methods of LangChain's chat histories.

    Args:
        messages: The messages to start with.

    Example:
        ```python
        from routerchain import ChatMessageHistory, ConversationBufferMemory

        history = ChatMessageHistory()
        history.add_user_message("Hello")
        assert ConversationBufferMemory(chat_memory=history).buffer == "Human: Hello"
        ```
    """

    messages: list[BaseMessage] = Field(default_factory=list)

    def add_messages(self, messages: Iterable[BaseMessage]) -> None:
        for message in messages:
            self.add_message(message)

    def add_message(self, message: BaseMessage) -> None:
        self.messages.append(message)

    def add_user_message(self, message: HumanMessage | str) -> None:
        self.add_message(HumanMessage(message) if isinstance(message, str) else message)

    def add_ai_message(self, message: AIMessage | str) -> None:
        self.add_message(AIMessage(message) if isinstance(message, str) else message)

    def clear(self) -> None:
        self.messages = []

    async def aget_messages(self) -> list[BaseMessage]:
        return self.messages

    async def aadd_messages(self, messages: Iterable[BaseMessage]) -> None:
        self.add_messages(messages)

    async def aclear(self) -> None:
        self.clear()

    def __str__(self) -> str:
        return get_buffer_string(self.messages)


class BaseMemory(Legacy, Serializable, ABC):
    """The base of all memories: it adds inputs to a chain's call, and is told each result.

    Unknown keyword arguments are ignored, as they always were: old programs pass them.

    Example:
        ```python
        from routerchain import BaseMemory

        class LastAnswer(BaseMemory):
            memory_variables = ["last"]
            last: str = ""

            def load_memory_variables(self, inputs):
                return {"last": self.last}

            def save_context(self, inputs, outputs):
                self.last = outputs["text"]

            def clear(self):
                self.last = ""

        assert LastAnswer().load_memory_variables({}) == {"last": ""}
        ```
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    @property
    @abstractmethod
    def memory_variables(self) -> list[str]:
        """The inputs that this memory adds to a call."""

    @abstractmethod
    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Return a value for each of `memory_variables`, given a call's inputs."""

    @abstractmethod
    def save_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        """Record a call's inputs and outputs."""

    @abstractmethod
    def clear(self) -> None:
        """Forget everything."""

    async def aload_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return dict(await off_the_loop(self, self.load_memory_variables, inputs))

    async def asave_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        await off_the_loop(self, self.save_context, inputs, outputs)

    async def aclear(self) -> None:
        await off_the_loop(self, self.clear)

    def __getstate__(self) -> dict[Any, Any]:
        return {**super().__getstate__(), "sessions": copies_of(self)}

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        keep_copies(self, state.get("sessions", {}))

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        twin = super().__deepcopy__(memo)
        keep_copies(twin, copy.deepcopy(copies_of(self), memo))
        return twin


split_by_session(BaseMemory)


class BaseChatMemory(BaseMemory):
    """The base of memories that record each turn as two messages.

    A subclass says what a prompt gets, with `memory_variables` and `load_memory_variables`.

    Args:
        chat_memory: Where messages are kept: a `ChatMessageHistory`, or any of LangChain's.
        input_key: The input to record, if the chain has several.
        output_key: The output to record, if the chain has several.
        return_messages: Whether a prompt gets a list of messages, in place of a transcript.

    Example:
        ```python
        from routerchain import BaseChatMemory

        class Counting(BaseChatMemory):
            memory_variables = ["turns"]

            def load_memory_variables(self, inputs):
                return {"turns": len(self.chat_memory.messages) // 2}

        memory = Counting()
        memory.save_context({"input": "Hello"}, {"text": "Hi"})
        assert memory.load_memory_variables({}) == {"turns": 1}
        ```
    """

    chat_memory: Any = Field(default_factory=ChatMessageHistory)
    input_key: str | None = None
    output_key: str | None = None
    return_messages: bool = False

    if not TYPE_CHECKING:  # mypy would allow any attribute

        def __getattribute__(self, name):
            value = super().__getattribute__(name)
            return drafted(value) if name == "chat_memory" else value

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        question, answer = self._get_input_output(inputs, outputs)
        if isinstance(answer, str):
            answer = split_reasoning(answer)[1]
        with lock_for(self):  # a question and its answer stay together
            self.chat_memory.add_messages([HumanMessage(question), AIMessage(answer)])

    def clear(self) -> None:
        self.chat_memory.clear()

    def _get_input_output(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> tuple[Any, Any]:
        asked = [key for key in inputs if key not in (*self.memory_variables, "stop")]
        answered = ["output"] if "output" in outputs else list(outputs)  # an agent's answer
        return (
            inputs[self.input_key or _only(asked, "input")],
            outputs[self.output_key or _only(answered, "output")],
        )


class ConversationBufferMemory(BaseChatMemory):
    r"""A memory that keeps every message, and gives a prompt the latest of them.

    It also takes the arguments of `BaseChatMemory`.

    Args:
        memory_key: The prompt variable that gets the conversation.
        human_prefix: What the user is called in a transcript.
        ai_prefix: What the model is called in a transcript.
        max_characters: How much of the conversation a prompt gets, or None for all of it.

    Example:
        ```python
        from routerchain import ConversationBufferMemory

        memory = ConversationBufferMemory()
        memory.save_context({"input": "Hello"}, {"text": "Hi"})
        assert memory.load_memory_variables({}) == {"history": "Human: Hello\nAI: Hi"}
        ```
    """

    memory_key: str = "history"
    human_prefix: str = "Human"
    ai_prefix: str = "AI"
    max_characters: int | None = 64_000

    @property
    def memory_variables(self) -> list[str]:
        return [self.memory_key]

    @property
    def buffer(self) -> Any:
        return self._formatted(self.buffer_as_messages)

    @property
    def buffer_as_messages(self) -> list[BaseMessage]:
        messages: list[BaseMessage] = self.chat_memory.messages
        return messages

    @property
    def buffer_as_str(self) -> str:
        return get_buffer_string(self.buffer_as_messages, self.human_prefix, self.ai_prefix)

    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return {self.memory_key: self._formatted(self._recalled())}

    def _recalled(self) -> list[BaseMessage]:
        return latest(self.buffer_as_messages, self.max_characters)

    def _whole_conversation(self) -> dict[str, Any]:
        """For a result: the history's own list, if the prompt got a shortened copy of it."""
        is_plain = (
            type(self).load_memory_variables is ConversationBufferMemory.load_memory_variables
        )
        if not (is_plain and self.return_messages and self.max_characters):
            return {}
        if "messages" not in getattr(self.chat_memory, "__dict__", ()):  # it is in a database
            return {}
        messages = self.buffer_as_messages
        is_cut = messages is self.chat_memory.messages and self._recalled() is not messages
        return {self.memory_key: messages} if is_cut else {}

    def _formatted(self, messages: list[BaseMessage]) -> Any:
        if self.return_messages:
            return messages
        return get_buffer_string(messages, self.human_prefix, self.ai_prefix)


class GivenHistory(ConversationBufferMemory):
    """Keeps nothing, and passes on the history that the calling chain gives, if any."""

    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return {self.memory_key: inputs.get(self.memory_key, "")}

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        pass

    def for_session(self, session_id: str) -> Self:
        return self


def _only(keys: list[str], kind: str) -> str:
    if len(keys) != 1:
        raise InputError(f"One {kind} key expected, got {keys}. Set the memory's {kind}_key.")
    return keys[0]


def latest(messages: list[BaseMessage], characters: int | None) -> list[BaseMessage]:
    """The same list if it all fits: programs rely on a result's messages to go on growing."""
    if characters is None or sum(len(message.text) for message in messages) <= characters:
        return messages
    kept = []
    for message in reversed(messages):
        if len(message.text) > characters:
            kept.append(message.model_copy(update={"content": message.text[:characters] + "…"}))
            break
        kept.append(message)
        characters -= len(message.text)
    return kept[::-1]
