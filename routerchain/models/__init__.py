"""Language models: building them by name, calling them, and reading how a call ended."""
