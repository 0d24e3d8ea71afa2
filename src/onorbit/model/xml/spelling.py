"""Tells a misspelt tag or attribute from one that is merely unknown."""

import difflib
from collections.abc import Iterable


def lookalike(name: str, others: Iterable[str]) -> str | None:
    """Return the one of `others` that differs from `name` only by case or a slip of the keys."""
    lowered = {other.lower(): other for other in others}
    shuffled = [other for other in lowered if sorted(other) == sorted(name.lower())]
    alike = shuffled or difflib.get_close_matches(name.lower(), lowered, n=1, cutoff=0.75)
    return lowered[alike[0]] if alike else None
