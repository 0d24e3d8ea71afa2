"""The force between shapes that touch. MuJoCo finds where they do, and solves for the friction."""
