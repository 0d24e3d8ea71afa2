"""What a sweep is: all that its results depend on, as its folder records it."""

import json
import os
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.replacing import replacing
from onorbit.base.text_files import MEGABYTE, read_bytes
from onorbit.base.versions import installed_versions
from onorbit.campaign.bundle import Bundle
from onorbit.campaign.checksums import dump_with_checksum, load_checked
from onorbit.results.run_folder import SWEEP_MANIFEST

FORMAT = 1

# The scenario and the files count by their content.
_MAY_CHANGE = ("format", "scenario", "runs", "timeout", "envelopes", "files")


@dataclass(frozen=True)
class Manifest:
    name: str
    source: str  # the sweep file's path
    definition: dict[str, Any]  # its keys
    origins: list[tuple[list[str], str, int | None]]  # the file and line of each
    nominal: dict[str, Any]
    bundle: Bundle
    versions: dict[str, str]
    started: str = ""
    token: str = ""  # tells this folder's work from others' on a shared cluster
    format: int = FORMAT

    def difference_from(self, other: "Manifest") -> str | None:
        """Name something that would give this sweep's runs other results than the other's."""
        mine, theirs = self.definition, other.definition
        for key in (*mine, *theirs):
            values = (json.dumps(one.get(key) or None, sort_keys=key != "grid") for one in (mine, theirs))
            if key not in _MAY_CHANGE and len(set(values)) > 1:
                return f"`{key}` differs"
        if (mine.get("runs") is None) != (theirs.get("runs") is None):
            return "only one of them has `runs`"
        for one, another in ((self, other), (other, self)):
            if extra := one._files() - another._files():
                return f"{next(iter(extra))[0]} differs"
        return "a variable that xacro reads differs" if self.bundle.variables != other.bundle.variables else None

    def version_change(self) -> str | None:
        """Name the packages whose installed versions are not those that the sweep began with."""
        now = installed_versions()
        changed = [f"{name} {was} (now {now.get(name)})" for name, was in self.versions.items() if now.get(name) != was]
        return ", ".join(changed) or None

    def _files(self) -> Counter[tuple[str, str]]:
        """By name and content, so that the project may be moved."""
        source = os.path.realpath(self.source)
        return Counter((Path(path).name, digest) for path, digest in self.bundle.digests.items() if path != source)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / SWEEP_MANIFEST) as temporary:
        temporary.write_bytes(dump_with_checksum(asdict(manifest), indent=1))


def read_manifest(folder: Path) -> Manifest:
    path = folder / SWEEP_MANIFEST
    if not os.path.isfile(path):
        raise InputError(f"holds no {SWEEP_MANIFEST}", Location(folder), "Give a folder that `onorbit sweep` wrote.")
    if (data := load_checked(read_bytes(path, 200 * MEGABYTE))) is None:
        mend = "Put it back as `onorbit sweep` wrote it, or start the sweep again in another folder."
        raise InputError("is damaged, or has been edited", Location(path), mend)
    if data["format"] != FORMAT:
        raise InputError("was written by a later onorbit", Location(path), "Upgrade onorbit.")
    data["bundle"] = Bundle(**data["bundle"])
    return Manifest(**data)
