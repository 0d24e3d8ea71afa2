"""The scenario's `recording` section: which topics are recorded, and how often."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from onorbit.scenario.keys.headings import HeadingKeys


def _as_list(given: Any) -> Any:
    """Take one text as names with spaces or commas between them, as `rosbag record` and `--set` give them."""
    return given.replace(",", " ").split() if isinstance(given, str) else given


Rate = Annotated[float, Field(gt=1e-9)]
Patterns = Annotated[tuple[str, ...], BeforeValidator(_as_list, json_schema_input_type=tuple[str, ...] | str)]


class RecordingKeys(HeadingKeys):
    topics: Patterns = ("*",)
    """The topics to record, by name or glob."""
    also: Patterns = ()
    """More topics, which only warn if they do not exist."""
    exclude: Patterns = ()
    """The topics to leave out, by name or glob."""
    rate: Rate = 10.0
    """In Hz, for each topic that has no rate of its own."""
    rates: dict[str, Rate] = Field(default_factory=dict)
    """In Hz, by a topic's name or glob. The last match counts."""
