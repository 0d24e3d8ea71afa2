"""Finds a pattern of coloured markers in a camera's images, so that controllers can aim at it."""
