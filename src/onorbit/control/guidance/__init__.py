"""Where a controlled frame should be, and the reference that leads it there."""
