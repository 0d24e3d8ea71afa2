"""The hardware of a model: one folder for each kind, all on the contract of kind.py."""
