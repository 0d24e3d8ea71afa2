"""The scenario's `recording` section: which topics are recorded, and how often."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from onorbit.scenario.validation import Section


def _as_list(given: Any) -> Any:
    """Take one text as names with spaces or commas between them, as `rosbag record` and `--set` give them."""
    return given.replace(",", " ").split() if isinstance(given, str) else given


Rate = Annotated[float, Field(gt=1e-9)]  # Hz
Patterns = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class RecordingSection(Section):
    topics: Patterns = ("*",)  # names or globs
    also: Patterns = ()  # more topics, which need not exist: a launch file's rosbag list
    exclude: Patterns = ()
    rate: Rate = 10.0  # of each topic that has no rate of its own
    rates: dict[str, Rate] = Field(default_factory=dict)  # by name or glob; the last match counts
