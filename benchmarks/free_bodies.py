"""The cost of a step against the number of free bodies, in low orbit with gravity, drag and contacts on.

The bodies are boxes that tumble 3 m apart and never touch. They fly in files of five along the wind, so four in five
are shaded however many there are. In a cube the shade deepens as it grows, and with it the rays' work for each
body, so that figure is printed but not judged.
"""

import functools
import itertools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import bare_steps, best_times, load, verdict

import onorbit

COUNTS = (10, 30, 100)
SPACING = 3.0  # m
STEPS, ROUNDS = 100, 8
MAX_GROWTH = 1.25  # of the cost per body: a cost that went with the square of the number would give 10

BOX = """<robot name="box"><link name="body">
  <inertial><mass value="50"/><inertia ixx="2.2" iyy="4.8" izz="5.7" ixy="0" ixz="0" iyz="0"/></inertial>
  <collision><geometry><box size="1 0.6 0.4"/></geometry></collision>
</link></robot>"""
LAYOUTS = {
    "files": [(x, y, z) for x in range(4) for z in range(5) for y in range(5)],
    "cube": sorted(itertools.product(range(5), repeat=3), key=max),
}


def swarm(folder: Path, places: list[tuple[int, ...]]) -> onorbit.Simulation:
    spins = np.random.default_rng(0).normal(0, 0.02, (len(places), 3)).tolist()
    models = [
        {"name": f"box{index}", "file": "box.urdf", "position": [SPACING * x for x in place], "angular_velocity": spin}
        for index, (place, spin) in enumerate(zip(places, spins, strict=True))
    ]
    orbit = {"semi_major_axis": 6928.137, "inclination": 35}
    (folder / "box.urdf").write_text(BOX)
    (folder / "swarm.yaml").write_text(json.dumps({"format": 1, "orbit": orbit, "models": models}))
    return load(folder / "swarm.yaml")


def costs_per_body(layout: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        sims = {count: swarm(Path(folder), LAYOUTS[layout][:count]) for count in COUNTS}
    jobs = {f"onorbit {count}": functools.partial(sim.advance, STEPS * sim.step) for count, sim in sims.items()}
    times = best_times(jobs | {f"bare {count}": bare_steps(sim, STEPS) for count, sim in sims.items()}, ROUNDS)
    costs = []
    for count in COUNTS:
        ours, bare = (times[f"{name} {count}"] / STEPS / count * 1e6 for name in ("onorbit", "bare"))
        print(
            f"{layout}, {count}: {ours * count:.0f} µs a step, {ours:.2f} µs a body; bare mj_step {bare:.2f} µs a body"
        )
        costs.append(ours)
    return costs


def main() -> bool:
    costs_per_body("cube")
    fewest, *_, most = costs_per_body("files")
    return verdict(f"cost per body at {COUNTS[-1]} / at {COUNTS[0]}", most / fewest, MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(not main())
