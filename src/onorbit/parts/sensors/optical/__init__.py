"""Sensors that cast rays."""
