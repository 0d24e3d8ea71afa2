from dataclasses import dataclass

ITSELF = "onorbit, "  # how the source of a case begins if it is not independent


@dataclass(frozen=True)
class Case:
    """One comparison of onorbit with something else."""

    name: str
    source: str
    error: float
    limit: float
    unit: str

    @property
    def is_independent(self) -> bool:
        return not self.source.startswith(ITSELF)
