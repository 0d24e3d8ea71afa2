"""Reference trajectories, frames, elements and time. Nothing here knows of robots."""
