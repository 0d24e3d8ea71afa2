from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """One comparison of onorbit with something independent of it."""

    name: str
    source: str
    error: float
    limit: float
    unit: str
