"""The view in a browser, live or replayed, and pictures and videos of a run."""
