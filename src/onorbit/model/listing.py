"""Names in a message, cut short where there are many."""

from collections.abc import Collection
from itertools import islice

from onorbit.base.errors import MAX_NAMES_LISTED


def list_some(names: Collection[str], limit: int = MAX_NAMES_LISTED) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(islice(names, limit)) + more
