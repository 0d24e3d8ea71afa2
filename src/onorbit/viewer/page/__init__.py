"""The page in the browser: its server, its 3D scene and its controls."""
