"""The keys that a scenario may have. The docstring under each is what editors show for it."""
