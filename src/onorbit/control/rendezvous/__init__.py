"""Burns, transfers and aborts about a client, and how safe it is to coast."""
