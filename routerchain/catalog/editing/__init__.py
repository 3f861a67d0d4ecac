"""Changing a user's files safely, and leaving the rest of each as it was."""
