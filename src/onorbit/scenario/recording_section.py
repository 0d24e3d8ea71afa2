"""The scenario's `recording` section: which topics are recorded, and how often."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat

from onorbit.scenario.validation import Section


def _as_list(given: Any) -> Any:
    """Take one text as names with spaces or commas between them, as `rosbag record` and `--set` give them."""
    return given.replace(",", " ").split() if isinstance(given, str) else given


Patterns = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class RecordingSection(Section):
    topics: Patterns = ("*",)  # names or globs
    exclude: Patterns = ()
    rate: PositiveFloat = 10.0  # Hz, of each topic that has no rate of its own
    rates: dict[str, PositiveFloat] = Field(default_factory=dict)  # Hz, by name or glob; the last match counts
