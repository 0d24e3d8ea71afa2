"""The file that takes each run as it finishes, one to a line, so that no crash loses a finished run."""

import os
from contextlib import suppress
from io import FileIO
from pathlib import Path

from onorbit.base.errors import InputError, Location, SimulationError
from onorbit.campaign.checksums import dump_with_checksum, load_checked
from onorbit.campaign.jobs import Row
from onorbit.results.run_folder import try_lock

JOURNAL = "journal.jsonl"


class Journal:
    """Holds the folder against other drivers while it is open."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = FileIO(folder / JOURNAL, "a")
        if not try_lock(self._file):
            self._file.close()
            mend = "Wait for it, or choose another folder with --out."
            raise InputError("is in use by a sweep that is still running", Location(folder), mend)
        self.rows, length = read_rows(folder)
        self._file.truncate(length)

    def add(self, run: int, row: Row) -> None:
        row = {"run": run} | row
        line = memoryview(dump_with_checksum(row) + b"\n")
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


def read_rows(folder: Path) -> tuple[dict[int, Row], int]:
    """Return the finished runs, and the length of the journal's whole lines.

    A run's last entry counts. A damaged entry is passed over, so its run is done again.
    """
    rows, length = {}, 0
    with suppress(FileNotFoundError), (folder / JOURNAL).open("rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                length += len(line)
                if row := load_checked(line):
                    rows[row["run"]] = row
    return rows, length
