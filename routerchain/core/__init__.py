"""The types and rules that everything else shares. Nothing here imports LangChain."""
