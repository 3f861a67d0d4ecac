"""OpenAI's Responses API: the same answer as a chat completion, in another shape, and stored."""
