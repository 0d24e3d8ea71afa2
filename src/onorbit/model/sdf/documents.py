"""SDF files as trees, and the models that <include> brings in from them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from onorbit.base.errors import InputError
from onorbit.model.context import Reading
from onorbit.model.description import Model, Settings
from onorbit.model.sdf.vocabulary import remark_on_unread

Version = tuple[int, int]

OLDEST_VERSION: Version = (1, 4)
NEWEST_VERSION: Version = (1, 11)
FRAME_SEMANTICS: Version = (1, 7)  # from here on, links, joints, frames and models share one set of names


@dataclass(frozen=True)
class IncludedModel(Settings):
    """A <model> that stands where its <include> stood, and keeps the rules of its own file."""

    version: Version = NEWEST_VERSION
    source: Path | None = None
    merged: bool = False
    urdf: Model | None = None  # what a URDF describes, beside any SDF children
    attachments: Mapping[tuple[str, str], tuple[Settings, ...]] = field(default_factory=dict)  # its sensors, by owner


def parse_version(text: str) -> Version | None:
    match = re.fullmatch(r"(\d{1,3})\.(\d{1,3})(?:\.\d+)?", text.strip())
    return (int(match[1]), int(match[2])) if match else None


def checked_version(document: Settings, reading: Reading) -> Version:
    """Check a file's <sdf> element, remark on what will not be read, and return its version."""
    if document.tag != "sdf":
        mend = 'Put the model or world inside <sdf version="1.11">.'
        raise InputError(f"the root element is <{document.tag}>, not <sdf>", document.where, mend)
    stated = document.attributes.get("version", "")
    version = parse_version(stated)
    if not stated:
        reading.remark("warning", "<sdf> has no version, so it is read as 1.11", document.where)
    elif version is None:
        raise InputError(f"'{stated}' is not an SDFormat version", document.where, "Give one from 1.4 to 1.11.")
    elif version < (1, 2):  # these kept their values in attributes
        raise InputError(f"SDFormat {stated} is too old", document.where, "Convert it with Gazebo's `gz sdf -p`.")
    elif not OLDEST_VERSION <= version <= NEWEST_VERSION:
        nearest = "1.4" if version < OLDEST_VERSION else "1.11"
        reading.remark("warning", f"SDFormat {stated} is read as {nearest}", document.where)
    remark_on_unread(document, reading)
    return version or NEWEST_VERSION
