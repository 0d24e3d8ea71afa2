"""Saves, restores and copies a whole simulation: the state that its parts declare, and users' own objects."""
