"""A sweep's folder: what the sweep is, the copy of its files, and a journal that holds each run as it finishes."""

import json
import os
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from io import FileIO
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location, SimulationError
from onorbit.base.text_files import MEGABYTE, read_bytes
from onorbit.campaign.bundle import Bundle, Contents, unpack
from onorbit.campaign.jobs import Row, installed_versions
from onorbit.results.run_folder import replacing, try_lock

FORMAT = 1
MANIFEST, JOURNAL, FILES, TABLE, REPORT = "sweep.json", "journal.jsonl", "files", "runs.parquet", "report.html"

_MAY_CHANGE = ("format", "scenario", "runs", "timeout", "files")  # the scenario and the files count by their content
_ELSEWHERE = "Choose another folder with --out."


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

    def _files(self) -> Counter[tuple[str, str]]:
        """By name and content, so that the project may be moved."""
        source = os.path.realpath(self.source)
        return Counter((Path(path).name, digest) for path, digest in self.bundle.digests.items() if path != source)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not os.path.isfile(path):
        raise InputError(f"holds no {MANIFEST}", Location(folder), "Give a folder that `onorbit sweep` wrote.")
    content = read_bytes(path, 200 * MEGABYTE)
    try:
        data = json.loads(content)
        if data["format"] == FORMAT:
            return Manifest(**data | {"bundle": Bundle(**data["bundle"])})
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError("is damaged", Location(path), "Start the sweep again in another folder.") from None
    raise InputError("was written by a later onorbit", Location(path), "Upgrade onorbit.")


def version_change(manifest: Manifest) -> str | None:
    now = installed_versions()
    changed = [f"{name} {was} (now {now.get(name)})" for name, was in manifest.versions.items() if now.get(name) != was]
    return ", ".join(changed) or None


def read_rows(folder: Path) -> tuple[dict[int, Row], int]:
    """Return the finished runs, and the length of the journal's whole lines. A run's last entry counts."""
    rows, length = {}, 0
    with suppress(FileNotFoundError), (folder / JOURNAL).open("rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                length += len(line)
                with suppress(ValueError, TypeError, KeyError):  # a damaged entry's run is simply done again
                    row = json.loads(line)
                    rows[int(row["run"])] = row
    return rows, length


class Journal:
    """Holds the folder against other drivers while it is open."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            taken = [name for name in (FILES, TABLE, REPORT) if os.path.lexists(folder / name)]
            if taken and not os.path.exists(folder / JOURNAL) and not os.path.exists(folder / MANIFEST):
                raise InputError(
                    f"already holds '{taken[0]}', which is never overwritten", Location(folder), _ELSEWHERE
                )
            self._file = FileIO(folder / JOURNAL, "a")
        except OSError as problem:
            raise InputError(f"cannot hold the sweep: {problem.strerror}", Location(folder), _ELSEWHERE) from None
        if not try_lock(self._file):
            self._file.close()
            raise InputError("is in use by a sweep that is still running", Location(folder), _ELSEWHERE)
        self.rows, length = read_rows(folder)
        self._file.truncate(length)

    def settle(self, manifest: Manifest, contents: Contents) -> Manifest:
        """Begin the sweep here, or make sure that it is the one that was begun. Return what to go on with."""
        if os.path.exists(self.folder / MANIFEST):
            earlier = read_manifest(self.folder)
            if difference := manifest.difference_from(earlier):
                mend = f"{_ELSEWHERE} To finish the earlier sweep as it was, give this folder in place of the file."
                raise InputError(f"holds a different sweep: {difference}", Location(self.folder), mend)
            if change := version_change(earlier):
                mend = f"Install those versions. Or start afresh: {_ELSEWHERE.lower()}"
                raise InputError(f"holds runs that were made with {change}", Location(self.folder), mend)
            limits = {key: manifest.definition.get(key) for key in ("runs", "timeout")}
            manifest = replace(earlier, definition=earlier.definition | limits)
        elif self.rows:
            raise InputError(
                f"holds runs, but no {MANIFEST} that says what they are", Location(self.folder), _ELSEWHERE
            )
        else:
            started = datetime.now().astimezone().isoformat(timespec="seconds")
            manifest = replace(manifest, started=started, token=uuid.uuid4().hex)
            try:
                unpack(manifest.bundle, contents, self.folder / FILES)
            except OSError as problem:
                raise InputError(f"cannot hold the sweep: {problem}", Location(self.folder), _ELSEWHERE) from None
        with replacing(self.folder / MANIFEST) as temporary:
            temporary.write_text(json.dumps(asdict(manifest), indent=1), encoding="utf-8")
        return manifest

    def add(self, run: int, row: Row) -> None:
        row = {"run": run} | row
        line = memoryview(json.dumps(row).encode() + b"\n")
        try:
            while line:
                line = line[self._file.write(line) :]
            os.fsync(self._file.fileno())
        except OSError as problem:
            cause = f"{self.folder / JOURNAL} cannot be written: {problem.strerror}"
            raise SimulationError(f"{cause}. Free some space, and resume the sweep.") from None
        self.rows[run] = row

    def close(self) -> None:
        self._file.close()
