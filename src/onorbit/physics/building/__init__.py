"""From placed descriptions to MuJoCo's model."""
