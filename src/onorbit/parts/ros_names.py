"""What links, joints and models are called in ROS."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from onorbit.model.description import SCOPE

FRAMES = ("eci", "world", "lvlh")
_ROS_NAME = re.compile(r"(/[A-Za-z_]\w*)+|/", re.ASCII)
_MAX_LENGTH = 180  # leaves room for a prefix and a suffix within ROS 2's limit and a file name's


def short_names(scoped: Sequence[str], reserved: Collection[str] = ()) -> list[str]:
    """Return `link` for `model::link`, as existing nodes expect, or `model/link` where that would be ambiguous."""
    local = [name.split(SCOPE, 1)[-1] for name in scoped]
    uses = Counter([*local, *reserved])
    chosen = [short if uses[short] == 1 else name for short, name in zip(local, scoped, strict=True)]
    # tf2 drops a leading slash.
    return unique([name.replace(SCOPE, "/").lstrip("/") or "unnamed" for name in chosen], scoped, reserved)


def frame_names(links: Sequence[str]) -> list[str]:
    return short_names(links, FRAMES)


def topic_parts(names: Sequence[str]) -> list[str]:
    """Return a distinct piece of a topic name for each name, valid in ROS 1 and ROS 2."""
    valid = ["/".join(map(_token, name.split("/")))[:_MAX_LENGTH].rstrip("/_") for name in names]
    return unique(valid, names)


def unique(wanted: Sequence[str], originals: Sequence[str], reserved: Collection[str] = ()) -> list[str]:
    """Number the repeats. A name that is still its original has the first claim."""
    names, taken, spoken_for = list(wanted), set(reserved), set(wanted)
    for index in sorted(range(len(names)), key=lambda index: wanted[index] != originals[index]):
        number = 1
        while names[index] in taken or (number > 1 and names[index] in spoken_for):
            number += 1
            names[index] = f"{wanted[index]}_{number}"
        taken.add(names[index])
    return names


def _token(text: str) -> str:
    unaccented = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    token = "_".join(re.findall("[A-Za-z0-9]+", unaccented)) or "unnamed"
    return f"n{token}" if token[0].isdigit() else token


def absolute_name(name: str) -> str:
    return "/" + "/".join(part for part in name.strip().split("/") if part)


def is_ros_name(name: str) -> bool:
    return bool(_ROS_NAME.fullmatch(absolute_name(name)))
