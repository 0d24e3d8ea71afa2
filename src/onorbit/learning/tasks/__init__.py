"""The ready tasks, with their scenes."""
