"""Task-space control of arms on a floating base."""
