"""Scenarios and models that ship in the package."""
