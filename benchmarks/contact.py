"""Contact beside Drake and Exudyn, `docking` against real time, and the cost of materials that touch nothing.

The impact is that of `validation/impact.py`. Each peer uses its own compiled contact element, with the same law of Hunt
and Crossley. Their friction is smoothed below a speed, `creep`, where onorbit's sticks.

- Agreement is between onorbit at its default settings and each peer's converged answer, which is printed for
  `validation/contact_cases.py` to store. A velocity's error is a share of what the impact changed it by.
- For speed, onorbit's errors against SciPy are the accuracy to reach. Each peer tries its integrators, with several
  `creep`s, at ever finer steps or tolerances. A setting counts if it and the next finer are both as near to the peer's
  own converged answer, in peak and in velocities. The fastest of those is timed in turns with onorbit, without set-up.
- The materials are on two spinning craft that touch nothing, and are timed against the same craft with none.

The first run installs the peers from PyPI into `.venv-drake` and `.venv-exudyn`.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from helpers.peers import python_with
from timing import best_times, load, verdict

import onorbit

sys.path.append(str(Path(__file__).parents[1]))
from tests.contact_scenes import body, box, collision, cylinder, sphere
from tests.scenes import simulate
from validation import impact

Settings = dict[str, Any]
Run = Callable[[Settings], impact.Outcome | None]

AGREEMENT, SPEED_UP, REAL_TIME, IDLE = 0.02, 3, 50, 1.03
CREEPS = (1e-5, 3e-5, 1e-4, 1e-6)  # m/s
STEPS = [{"step": impact.DURATION / round(15 * 2 ** (n / 3))} for n in range(31)]
TOLERANCES = [{"step": impact.DURATION / 10, "tolerance": 10 ** (-n / 2)} for n in range(2, 20)]
PEERS = {
    "Drake": {
        "requirement": "drake==1.51.1",
        "converged": {"method": "radau3", "step": 1e-5, "tolerance": 1e-9, "creep": 1e-7},
        "fixed": ("runge_kutta2", "runge_kutta3", "semi_explicit_euler", "lagged", "similar"),
        "adaptive": ("cenic", "runge_kutta3", "runge_kutta5", "bogacki_shampine3", "implicit_euler", "radau3"),
    },
    "Exudyn": {
        "requirement": "exudyn==1.13.6",
        "converged": {"method": "RK44", "step": 2e-7, "creep": 1e-6},
        "fixed": (
            "GeneralizedAlpha",
            "TrapezoidalIndex2",
            "VelocityVerlet",
            "ExplicitEuler",
            "ExplicitMidpoint",
            "RK33",
            "RK44",
        ),
        "adaptive": ("ODE23", "DOPRI5"),
    },
}


def our_run() -> impact.Outcome:
    sim = impact.scene()
    for (
        timer
    ) in sim._clock.timers:  # the last of the set-up, which the first `advance` would do: it opens the peak's tap
        if timer.tick == 0:
            sim._clock._fire(timer)
    began = time.process_time()
    sim.advance(impact.DURATION)
    return {"seconds": time.process_time() - began} | impact.outcome_of(sim)


def ask(peer: subprocess.Popen, settings: Settings) -> impact.Outcome | None:
    print(json.dumps(settings), file=peer.stdin, flush=True)
    return json.loads(peer.stdout.readline())


def candidates(run: Run, peer: dict, is_accurate: Callable[[impact.Outcome], bool]) -> Iterator[tuple[float, Settings]]:
    """Yield the loosest accurate setting of each method and creep, unless it takes twice as long as an earlier one."""
    best = 0.2  # s
    for kind, ladder in (("fixed", STEPS), ("adaptive", TOLERANCES)):
        for chosen in ({"method": method, "creep": creep} for method in peer[kind] for creep in CREEPS):
            looser = None
            for settings in (chosen | rung for rung in ladder):
                found = run(settings)
                if found and is_accurate(found):
                    if looser:
                        best = min(best, looser[0])
                        yield looser
                        break
                    looser = found["seconds"], settings
                elif found and found["seconds"] > 2 * best:
                    break
                else:
                    looser = None


def beside(name: str, exact: impact.Outcome) -> Iterator[bool]:
    peer, ours = PEERS[name], our_run()
    case = {"craft": impact.CRAFT, "duration": impact.DURATION, "hysteresis": impact.hysteresis()}
    script = Path(__file__).parent / "helpers" / f"{name.lower()}_impact.py"
    command = [python_with(name.lower(), peer["requirement"]), script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(json.dumps(case | impact.MATERIAL | {"impact": exact["impact"]}), file=process.stdin, flush=True)
        run = partial(ask, process)
        converged, allowed = run(peer["converged"]), impact.differences(ours, exact)
        velocities = np.round(converged["velocities"], 7).tolist()
        print(f"{peer['requirement']}: peak {converged['peak']:.2f}, velocities {velocities}")
        print(
            "Its peak and velocities are {:.2g} and {:.2g} from SciPy's".format(*impact.differences(converged, exact))
        )
        for what, error in zip(("peak force", "velocities"), impact.differences(ours, converged), strict=True):
            yield verdict(f"{what} against {name}'s", error, AGREEMENT)

        found = candidates(run, peer, lambda one: np.less_equal(impact.differences(one, converged), allowed).all())
        finalists = [settings for _, settings in sorted(found, key=lambda each: each[0])[:4]]
        jobs = [our_run, *(partial(run, settings) for settings in finalists)]
        own, *theirs = np.min([[job()["seconds"] for job in jobs] for _ in range(20)], axis=0)
        best = finalists[np.argmin(theirs)]
        errors = impact.differences(run(best), converged)
    print("{} is fastest with {}, and then errs by {:.2g} and {:.2g}".format(name, best, *errors))
    detail = f"onorbit {own * 1e3:.2f} ms, {name} {min(theirs) * 1e3:.2f} ms, so {min(theirs) / own:.2f} times as fast"
    yield verdict(f"time at equal accuracy / {name}'s", own / min(theirs), 1 / SPEED_UP, detail)


def docking() -> bool:
    speeds = []
    for _ in range(3):
        sim = load(onorbit.example_path("docking"))
        began = time.process_time()
        sim.advance(sim._scenario.duration)
        speeds.append(sim.time / (time.process_time() - began))
        assert sim.mission.is_complete
    detail = f"{sim.time:.0f} s at {max(speeds):.0f} times real time"
    return verdict("docking's CPU time over simulated time", 1 / max(speeds), 1 / REAL_TIME, detail)


def idle_materials(name: str, distance: float, spin: float, step: float) -> bool:
    """Two flat craft turn about the line between them, so they never touch."""
    shapes = collision(box(3, 2, 0.5)) + collision(cylinder(0.3, 0.5), (1, 0, 0)) + collision(sphere(0.25), (-1, 0, 0))
    sims = {}
    for kind, material in (("with", impact.MATERIAL), ("without", None)):
        own = body(shapes, 500, [200, 400, 550], material, angular_velocity=[0, 0, spin])
        other = own | {"position": [0, 0, distance], "angular_velocity": [0, 0, -spin]}
        sims[kind] = simulate(own, other, step=step)
    times = best_times({kind: partial(sim.advance, 2000 * step) for kind, sim in sims.items()}, rounds=30)
    assert all(sim.model("craft1").state("world").velocity[2] == 0 for sim in sims.values())
    return verdict(f"with materials / without, {name}", times["with"] / times["without"], IDLE)


def main() -> bool:
    exact = impact.integrated()
    print(
        "onorbit's peak and velocities are {:.2g} and {:.2g} from SciPy's".format(*impact.differences(our_run(), exact))
    )
    results = [result for name in PEERS for result in beside(name, exact)]
    results += [
        docking(),
        idle_materials("20 m apart", 20, 0.3, 0.01),
        idle_materials("0.1 m apart at 0.02 rad/s", 0.6, 0.02, 0.01),
        idle_materials("0.1 m apart at 0.3 rad/s", 0.6, 0.3, 0.01),
        idle_materials("the same in steps of 0.1 s", 0.6, 0.3, 0.1),
        idle_materials("5 mm apart at 0.02 rad/s", 0.505, 0.02, 0.01),
        idle_materials("5 mm apart at 0.3 rad/s", 0.505, 0.3, 0.01),
    ]
    return all(results)


if __name__ == "__main__":
    sys.exit(not main())
