"""The routers. Only `llm` imports LangChain, so that routing locally starts quickly."""
