"""MJCF: MuJoCo compiles the file, and the result becomes a description."""
