"""Propellant, and the mass that it gives its link."""
