"""How an object declares what changes in it during a run, so that snapshots can keep that by name.

    class Winch(Device):
        _saved = saved(mode="_mode", brake="_brake_timer")

Each keyword is a name in snapshot files, and so stays when its attribute is renamed. The attribute may be dotted, or a
property. It holds an array, a `Stateful`, plain data (None, numbers, texts and tuples of them), or a list, set or dict.
The members of those are plain data or `Stateful`. A subclass adds to the names of its bases.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, cast

Saved = Mapping[str, Any]  # by name, each value; that of a `Stateful` is a `Saved` again


def saved(**attributes: str) -> Mapping[str, str]:
    return attributes


def fill_absent(state: Saved, **values: Any) -> None:
    """For `_make_room`: give what a part starts with to a snapshot from before there was such a part."""
    cast(dict[str, Any], state).update({**values, **state})


class Stateful:
    _saved: ClassVar[Mapping[str, str]] = saved()
    _saved_as: str | None = None  # its own name, where no owner declares it

    def _make_room(self, state: Saved) -> None:
        """Make whatever a run had made or resized, before that run's state is put into a newly built simulation."""
