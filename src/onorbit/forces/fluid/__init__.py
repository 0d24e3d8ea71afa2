"""Buoyancy, drag and added mass in air or water."""
