"""Meshes: their files, their textures and their convex hulls."""
