"""The polynomial that meets a value, a rate and an acceleration at both ends."""

from typing import Any


def upper_terms(rise: Any, v0: Any, v1: Any, a0: Any, a1: Any) -> tuple[Any, Any, Any]:
    """Return the factors of s³, s⁴ and s⁵, where s runs from 0 to 1. It serves arrays and compiled code alike."""
    return (
        10 * rise - 6 * v0 - 4 * v1 - 1.5 * a0 + 0.5 * a1,
        -15 * rise + 8 * v0 + 7 * v1 + 1.5 * a0 - a1,
        6 * rise - 3 * v0 - 3 * v1 - 0.5 * a0 + 0.5 * a1,
    )
