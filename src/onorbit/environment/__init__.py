"""Gravity, atmosphere and Sun, as pure functions of place and time."""
