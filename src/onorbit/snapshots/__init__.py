"""Saves, restores and copies a whole simulation, by walking its objects. No class needs code for that."""
