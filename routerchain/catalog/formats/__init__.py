"""The files of a catalog, and tables of examples: from text to experts, and back."""
