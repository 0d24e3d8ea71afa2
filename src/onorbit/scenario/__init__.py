"""Scenario files: reading them, the keys that they may have, and building what they ask for."""
