"""Estimators and filters, and the believed scene in which controllers use them."""
