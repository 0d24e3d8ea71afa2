"""What the full gravity field costs: on ETS-VII against MuJoCo's bare step, and on a day's flight against brahe.

The flight is a pair like GRACE-FO, 205 km apart at 490 km, with degree 70, the Sun, the Moon and NRLMSIS. Each tool's
error is against its own tightest run. brahe gets the fastest of its settings whose error is no larger than ours.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from astropy_iers_data import IERS_A_FILE
from helpers.peers import BRAHE, python_with
from timing import bare_steps, best_times, load, verdict

import onorbit

FIELD = {"degree": 70, "third_bodies": ["sun", "moon"]}
START, DURATION, MASS, COEFFICIENT = "2021-07-17T00:00:00", 86400.0, 600.0, 2.3
WEATHER = {"f107": 75.0, "f107a": 79.1, "ap": 3}
LEADER = np.array([-656550.0, -6461647.0, -2223284.0, 374.734, 2435.605, -7216.609])
OFFSET = np.array([-9449.0, -62900.0, 195373.0, -22.115, -215.824, -70.687])
TOLERANCE, TIGHTEST = 1e-8, 1e-10
SETTINGS = [("RKN1210", 1e-15), *((name, 10.0**-k) for name in ("RKN1210", "RKF78") for k in range(10, 15))]

BALL = f"""<robot name="ball"><link name="body"><visual><geometry><sphere radius="{np.pi**-0.5}"/></geometry></visual>
<inertial><mass value="{MASS}"/><inertia ixx="400" iyy="400" izz="400" ixy="0" ixz="0" iyz="0"/></inertial>
</link></robot>"""


def on_ets7() -> bool:
    sim = load(onorbit.example_path("ets7"), {"environment.drag": False, "environment.gravity": FIELD})
    sim.advance(683)
    times = best_times({"bare": bare_steps(sim, 200), "ours": lambda: sim.advance(200 * sim.step)}, 40)
    return verdict("ets7 in the full field / bare step", times["ours"] / times["bare"], 1.35)


def fly(model: Path, tolerance: float) -> tuple[float, np.ndarray]:
    state = {"position": (LEADER[:3] / 1e3).tolist(), "velocity": (LEADER[3:] / 1e3).tolist()}
    offset = {"position": OFFSET[:3].tolist(), "velocity": OFFSET[3:].tolist()}
    scenario = {
        "step": "auto",
        "tolerance": tolerance,
        "orbit": {"type": "numerical", "time_start": START, "drag_coefficient": COEFFICIENT, **state},
        "environment": {"gravity": FIELD, "contacts": False, "atmosphere": {"type": "nrlmsis", **WEATHER}},
        "models": [
            {"name": name, "file": str(model), "frame": "world", **own} for name, own in (("c", {}), ("d", offset))
        ],
    }
    sim = onorbit.load(scenario)
    began = time.process_time()
    sim.advance(DURATION)
    return time.process_time() - began, np.array([model.state("eci").position for model in sim.models.values()])


def beside_brahe() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (model := Path(folder, "ball.urdf")).write_text(BALL)
        _, tightest = fly(model, TIGHTEST)
        seconds, ends = min((fly(model, TOLERANCE) for _ in range(3)), key=lambda flight: flight[0])
    error = np.linalg.norm(ends - tightest, axis=1).max()
    case = {"orientation_file": IERS_A_FILE, "degree": FIELD["degree"], "area": 1.0, "coefficient": COEFFICIENT}
    case |= {"mass": MASS, "start": START, "duration": DURATION, "settings": SETTINGS, **WEATHER}
    case["states"] = [LEADER.tolist(), (LEADER + OFFSET).tolist()]
    command = [python_with(*BRAHE), Path(__file__).parent / "helpers/brahe_pair.py", json.dumps(case)]
    best, *others = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    theirs = [
        (each["seconds"], np.linalg.norm(np.subtract(each["ends"], best["ends"]), axis=1).max()) for each in others
    ]
    for (method, tolerance), (took, miss) in zip(SETTINGS[1:], theirs, strict=True):
        print(f"     brahe's {method} at {tolerance:g}: {took:.2f} s, {miss:.2g} m")
    equal = min([took for took, miss in theirs if miss <= error] or [best["seconds"]])
    apart = np.linalg.norm(tightest - best["ends"], axis=1).max()
    detail = f"{seconds:.2f} s for {error:.2g} m, against {equal:.2f} s; the two tools end {apart:.2g} m apart"
    return verdict("a day of the pair / brahe", seconds / equal, 1.0, detail)


if __name__ == "__main__":
    sys.exit(not all([on_ets7(), beside_brahe()]))
