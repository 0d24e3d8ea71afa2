"""The MuJoCo model of a scene, the integrator and its hook table."""
