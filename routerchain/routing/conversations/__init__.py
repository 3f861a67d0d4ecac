"""Routing a message in the light of its conversation, with no LLM. See docs/follow-ups.md."""
