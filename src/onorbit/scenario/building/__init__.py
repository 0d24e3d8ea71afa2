"""Builds what a scenario asks for. `assembly.py` gives the order."""
