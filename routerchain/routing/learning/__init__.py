"""A cascade that learns from its LLM's decisions, and from people's corrections."""
