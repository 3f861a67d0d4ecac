"""Prompt constants that old programs import to build their own default chain."""

from routerchain.chains.llm import CONVERSATION_PROMPT

DEFAULT_TEMPLATE = CONVERSATION_PROMPT.template
"""The text of `ConversationChain`'s prompt, with the variables `history` and `input`.

Example:
    ```python
    from routerchain import DEFAULT_TEMPLATE

    print(DEFAULT_TEMPLATE.format(history="", input="Hello"))
    ```
"""
