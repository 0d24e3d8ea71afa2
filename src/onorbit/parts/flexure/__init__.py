"""Links that bend: by their modes, or as beams."""
