"""How long a user waits for an answer, against version 0.1: whole processes, timed by the clock.

Both versions run on this environment's libraries, each with a cache of its own for kernels and for Python's bytecode. A
first run has no kernels. The other figures are the least of several turns. Each version flies its own examples.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import ROOT, released_source, verdict

TURNS = 4
ONE_SECOND = "import onorbit; onorbit.load(onorbit.example_path('ets7')).advance(1)"
LIBRARIES = "import numpy, numba, mujoco, lxml.etree, ruamel.yaml; from pydantic import BaseModel"
# What a sweep's worker does for each seed, after its first.
SEEDS = """
import time, onorbit
for seed in range(5):
    if seed == 1:
        began = time.perf_counter()
    onorbit.load(onorbit.example_path("capture"), {"seed": seed}).advance(900)
print((time.perf_counter() - began) / 4)
"""


class Version:
    def __init__(self, source: Path, folder: Path) -> None:
        self._kernels, self._out = folder / "kernels", folder / "out"
        self._environment = os.environ | {
            "PYTHONPATH": str(source),
            "ONORBIT_CACHE": str(self._kernels),
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
        }

    def python(self, *arguments: str) -> tuple[float, bytes]:
        began, command = time.perf_counter(), [sys.executable, "-W", "ignore", *arguments]
        done = subprocess.run(command, env=self._environment, capture_output=True, check=True)
        return time.perf_counter() - began, done.stdout

    def run(self, example: str, is_first: bool = False) -> float:
        for folder in (self._out, self._kernels) if is_first else (self._out,):
            shutil.rmtree(folder, ignore_errors=True)
        return self.python("-m", "onorbit", "run", example, "--out", str(self._out))[0]


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        versions = Version(released_source(folder), folder / "old"), Version(ROOT / "src", folder / "new")
        for version in versions:  # for the bytecode, which installing makes
            version.run("ets7")
        passes = []
        for title, limit, turns, measure in (
            ("onorbit run ets7", 0.5, TURNS, lambda version: version.run("ets7")),
            ("importing, loading ets7 and 1 s", 0.5, TURNS, lambda version: version.python("-c", ONE_SECOND)[0]),
            ("first run of ets7", 0.4, 1, lambda version: version.run("ets7", is_first=True)),
            ("first run of capture", 0.4, 1, lambda version: version.run("capture", is_first=True)),
            ("a seed of capture", 0.5, 1, lambda version: float(version.python("-c", SEEDS)[1])),
        ):
            old, new = map(min, zip(*([measure(version) for version in versions] for _ in range(turns)), strict=True))
            passes.append(verdict(f"{title} / version 0.1", new / old, limit, f"{new:.2f} and {old:.2f} s"))
        floor = min(versions[1].python("-c", LIBRARIES)[0] for _ in range(TURNS))
        print(f"     importing the main libraries and nothing else: {floor:.2f} s")
    return all(passes)


if __name__ == "__main__":
    sys.exit(not main())
