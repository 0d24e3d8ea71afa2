"""What error control costs on public robots with light fingers, beside version 0.1, which had none.

Each version is timed in a process of its own, and they take turns. The robots are not part of this repository: give
a folder that has them with an index.json, as `MODELS`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import ROOT, best_times, load, released_source, verdict

import onorbit

MODELS = Path(os.environ.get("MODELS", ROOT.parent / "shared" / "models")).resolve()
ROBOTS, SECONDS, TURNS = os.environ.get("ROBOTS", "panda astrobee").split(), 4.0, 3


def robot(name: str) -> onorbit.Simulation:
    [entry] = [each for each in json.loads((MODELS / "index.json").read_text()) if each["name"] == name]
    scenario = {
        "orbit": {"semi_major_axis": 6928.137},
        "environment": {"drag": False},
        "packages": {package: str(MODELS / folder) for package, folder in entry.get("packages", {}).items()},
        "allow_missing_meshes": True,
        "models": [{"file": str(MODELS / entry["entry"]), "args": entry["xacro_args"], "servos": {"*": {}}}],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scenario.yaml").write_text(json.dumps(scenario))
        return load(Path(folder, "scenario.yaml"))


def jobs_of(name: str) -> dict[str, Callable[[], None]]:
    sim = robot(name)
    servos, coordinates = sim._parts.servos, sim._engine.mechanism.coordinates
    driven = [each for row, each in enumerate(coordinates) if not servos.why_not_drivable(row)]
    goals = {each.name: (max(each.axis.lower, -2) + 2 * min(each.axis.upper, 2)) / 3 for each in driven}

    def hold() -> None:
        sim.reset()
        sim.advance(SECONDS)

    def move() -> None:
        """Step commands, so that the joints saturate, ride their speed limits and settle."""
        sim.reset()
        for joint, goal in goals.items():
            sim.joint(joint).set_position(goal)
        sim.advance(SECONDS)

    return {f"{name} holding": hold, f"{name} moving": move}


def times_of(source: Path) -> dict[str, float]:
    command, environment = [sys.executable, __file__, "--time"], os.environ | {"PYTHONPATH": str(source)}
    return dict(json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout))


def main() -> bool:
    if not MODELS.is_dir():
        print(f"skipped: there is no folder {MODELS}")
        return True
    with tempfile.TemporaryDirectory() as folder:
        old_source = released_source(Path(folder))
        turns = [(times_of(old_source), times_of(ROOT / "src")) for _ in range(TURNS)]
    passes = []
    for name in turns[0][0]:
        old, new = (min(turn[version][name] for turn in turns) for version in (0, 1))
        passes.append(verdict(f"{name} / version 0.1", new / old, 1.5, f"{1e3 * new:.1f} and {1e3 * old:.1f} ms"))
    return all(passes)


if __name__ == "__main__":
    if "--time" in sys.argv:
        print(json.dumps(best_times({title: job for name in ROBOTS for title, job in jobs_of(name).items()})))
    else:
        sys.exit(not main())
