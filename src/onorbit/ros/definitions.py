"""The messages, services and actions that a plain ROS installation lacks, as each distribution lays them out.

They are in msg/<package>/. A line that ends in a span of distributions, such as `# humble..jazzy`, `# jazzy..` or
`# ..noetic`, exists only in those. A span alone on the first line counts for the whole file.
"""

import os
import re
from pathlib import Path

DEFINITIONS_FOLDER = Path(__file__).with_name("msg")
ROS1, DEFAULT_DISTRIBUTION = "noetic", "jazzy"
ROS1_PACKAGES = {"stonefish_ros2": "stonefish_ros"}
_ORDER = (ROS1, "humble", "jazzy", "kilted", "lyrical")
_SPAN = re.compile(r"(.*?) *# (\w*)\.\.(\w*)")


def ros2_distribution() -> str:
    """Return the latest that we know and that is no newer than $ROS_DISTRO. Their names go by the alphabet."""
    name = os.environ.get("ROS_DISTRO", "").strip().lower()
    if not name or os.environ.get("ROS_VERSION") == "1":
        return DEFAULT_DISTRIBUTION
    return max((known for known in _ORDER[1:] if known <= name), default=_ORDER[1])


def definitions(distribution: str, pattern: str = "*/*") -> dict[Path, str]:
    """Return the text of each file that matches, and that the distribution has."""
    found = {}
    for file in sorted(DEFINITIONS_FOLDER.glob(pattern)):
        lines = [_line_in(distribution, line) for line in file.read_text(encoding="utf-8").splitlines()]
        if lines[0] is not None:
            found[file] = "".join(f"{line}\n" for line in lines if line)
    return found


def _line_in(distribution: str, line: str) -> str | None:
    if not (span := _SPAN.fullmatch(line)):
        return line
    first, last = _ORDER.index(span[2] or _ORDER[0]), _ORDER.index(span[3] or _ORDER[-1])
    return span[1] if first <= _ORDER.index(distribution) <= last else None
