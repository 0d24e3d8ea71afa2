"""What the page can show: a replay, a live run or a posed model."""
