"""The prompt of a router in LangChain's style."""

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
"""The prompt of the router that `MultiPromptChain.from_prompts` builds.

Fill in `destinations` with `str.format`, which leaves a template for `input`.

Example:
    ```python
    from routerchain import MULTI_PROMPT_ROUTER_TEMPLATE

    template = MULTI_PROMPT_ROUTER_TEMPLATE.format(destinations="poet: verse")
    assert "{input}" in template
    ```
"""
