"""The equations of motion of a robot whose base floats, for controllers."""
