"""Ray queries on the models' moving geometry."""
