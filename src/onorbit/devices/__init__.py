"""Links, joints and models as named things that can be read and commanded."""
