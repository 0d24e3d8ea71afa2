"""A transfer on an elliptic orbit, against the same impulses found and propagated with SciPy."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import fsolve

from tests.rendezvous_scenes import ENGINE, OVAL, eci, falling, finish, meet, seen
from validation.case import Case


def cases() -> Iterator[Case]:
    for engine in (False, True):
        yield from transfer(engine)


def transfer(engine: bool) -> Iterator[Case]:
    goal, seconds = [20, -200, 30], 2400
    craft = {"start": {"client": "client", "position": [100, -2000, -50]}, "thrusters": [ENGINE] * engine}
    control = {"engine": ["main"] * engine, "transfer": {"position": goal, "time": seconds}}
    sim = meet(craft, control, orbit=OVAL)
    client, before = (falling(eci(sim, name), 3000) for name in ("client", "chaser"))
    sim.advance(1)
    first = sim.device("c").read().next_burn
    last = first + seconds

    def arrival(delta_v: np.ndarray) -> np.ndarray:
        return np.array(seen(client(last), falling(before(first) + np.append([0, 0, 0], delta_v), seconds)(seconds)))

    delta_v = fsolve(lambda guess: arrival(guess)[0] - goal, [0.1, 0.1, 0.1], xtol=1e-7, epsfcn=1e-6)
    sim.advance(1199)
    halfway = falling(before(first) + np.append([0, 0, 0], delta_v), seconds)(1200 - first)
    sim_halfway = eci(sim, "chaser")
    sim.advance(1400)
    status = finish(sim)
    back = [falling(eci(sim, name), last - sim.time)(last - sim.time) for name in ("client", "chaser")]
    assert not [note for note in sim.notes if note.is_warning]
    name = f"From 2 km to 200 m at e = 0.3, on {'an engine of 100 N' if engine else 'thrusters of 5 N'}"
    source, (place, velocity), size = "Two impulses, with SciPy's DOP853", seen(*back), np.linalg.norm
    yield Case(f"{name}: halfway", source, float(size(sim_halfway[:3] - halfway[:3])), 0.2, "m")
    yield Case(f"{name}: at the goal", source, float(size(place - goal)), 0.6, "m")
    yield Case(f"{name}: speed left", source, float(size(velocity)), 6e-4, "m/s")
    yield Case(
        f"{name}: Δv", source, float(abs(status.delta_v / (size(delta_v) + size(arrival(delta_v)[1])) - 1)), 0.005, ""
    )
