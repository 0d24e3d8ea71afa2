"""Picks topics by name or glob."""

from collections.abc import Collection, Iterable

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.names import names_matching


def match_topics(patterns: Iterable[str], names: Collection[str], where: Location = NOWHERE) -> list[str]:
    """Return the names that match any pattern, in their order. `*` also spans slashes; the leading one is optional."""
    matched: set[str] = set()
    for pattern in patterns:
        glob = "/" + pattern.strip().removeprefix("/")
        matches = names_matching(glob, names)
        if not matches:
            raise InputError(f"'{pattern}' matches no topic", where, list_choices(glob, names))
        matched.update(matches)
    return [name for name in names if name in matched]
