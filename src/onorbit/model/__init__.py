"""One neutral robot description, and a reader per file format."""
