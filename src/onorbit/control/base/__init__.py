"""Controllers of a spacecraft's base: they fly it with thrusters and wheels."""
