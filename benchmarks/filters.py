"""Each filter's normalised error over 50 seeds against its 95 % χ² bounds, and the speed of a flight on all three."""

import sys
import time

import numpy as np
from scipy.stats import chi2
from timing import ROOT, verdict

sys.path += [str(ROOT), str(ROOT / "tests")]
from tests.navigation_scenes import ATTITUDE, RELATIVE, TUMBLE, closed_loop, encounter, normalised_error

SEEDS, TIMES = range(50), (30.2, 100.2, 300.2)
LEAST_SPEED = 100  # times real time
CASES = {
    "attitude and orbit, from 8 km": ({"att": ATTITUDE, "far": RELATIVE}, {"distance": 8000, "center": (0, 0, 0)}),
    "tumble, from 40 m": ({"att": ATTITUDE, "near": TUMBLE}, {}),
}


def main() -> int:
    results = []
    for title, (control, keys) in CASES.items():
        found = np.zeros((len(control), len(TIMES), 2))
        for seed in SEEDS:
            sim = encounter(control, seed, step=0.2, **keys)
            for index, moment in enumerate(TIMES):
                sim.advance(moment - sim.time)
                found[:, index] += [normalised_error(sim, name) for name in control]
        for name, own in zip(control, found / len(SEEDS), strict=True):
            low, high = chi2.ppf([0.025, 0.975], own[0, 1] * len(SEEDS)) / len(SEEDS)
            print(f"{title}: {name} has {np.round(own[:, 0], 2)} at {TIMES} s, against {low:.2f} to {high:.2f}")
            results.append(low < own[:, 0].mean() < high)
    sim = closed_loop()
    sim.advance(100)
    began = time.process_time()
    sim.advance(200)
    results.append(verdict("CPU time over simulated time", (time.process_time() - began) / 200, 1 / LEAST_SPEED))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
