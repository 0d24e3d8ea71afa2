"""Mission phases, and the requirements that a run must meet."""
