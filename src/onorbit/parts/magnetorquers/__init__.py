"""Magnetorquers, and the dipole that a craft has anyway."""
