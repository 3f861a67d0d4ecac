"""From a question to its answer. `assistant` has the one path that every interface takes."""
