"""Reads the scenario files of the Stonefish simulator."""
