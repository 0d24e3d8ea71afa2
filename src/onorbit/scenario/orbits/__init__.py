"""Reads a scenario's `orbit`, or an orbit file, into a reference orbit."""
