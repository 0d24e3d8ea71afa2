"""The points of a `path` orbit: their file formats, their checks and their joining."""
