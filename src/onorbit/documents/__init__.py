"""YAML files as plain data that knows its lines, overrides on it, and the wording of its faults."""
