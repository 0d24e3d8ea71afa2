"""Message definitions and the one topic table."""
