"""Testing what experts say. Only the modules that call a model import LangChain."""
