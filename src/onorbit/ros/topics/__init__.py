"""The rows of the topic table, a file for each family."""
