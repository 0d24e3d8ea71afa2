"""Rockets and propellers."""
