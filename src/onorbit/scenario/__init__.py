"""The scenario schema and its readers."""
