"""The keys of a sweep file, and the inputs that they give each run."""
