"""LangChain's router classes: shells of the plain routers, and the behaviour of the old ones."""
