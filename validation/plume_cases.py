"""Plumes against quadrature of their law over the struck surface, and against the conservation of momentum."""

from collections.abc import Iterator

import numpy as np
from scipy.integrate import quad_vec

from tests.plume_scenes import PLAIN, THRUST, Law, Solid, errors, firing, jet, quadrature, seen
from tests.scenes import joint, link, robot
from validation.case import Case

ASKEW = (0.3, 0.5, 0.7)
SCENES = {
    "a 2 cm cube 900 m away": ([Solid((0.02, 0.02, 0.02), (900, 200, 50), ASKEW)], PLAIN),
    "a wing 0.2° from edge-on": ([Solid((6, 1.5, 1e-4), (5, 0.3, 0.02))], PLAIN),
    "a plate 5 cm beside a nozzle whose limit is 126°": ([Solid((1, 1, 0.01), (0.3, 0, -0.055))], Law(1.4, 2.2)),
    "a plate behind a nozzle whose limit is 160°": ([Solid((0.01, 3, 3), (-1, 0.5, 0))], Law(1.67, 2.8)),
    "a cube at the plume's rim": ([Solid((0.3, 0.3, 0.3), (1, 2.4, 0), ASKEW)], PLAIN),
    "a plate's edge in a narrow plume": ([Solid((0.01, 3, 3), (4, 1.45, 0))], Law(1.05, 0.3)),
    "a plate that reflects": ([Solid((3, 2, 0.01), (2, 0.2, -0.5), (0, -0.3, 0))], Law(1.3, 1.5, 0.3, 0.5)),
    "a plate partly behind another": (
        [Solid((0.001, 0.8, 0.8), (3, 0.4, 0.2), (0.3, 0, 0)), Solid((0.001, 4, 4), (6, 0.9, 0.3))],
        PLAIN,
    ),
    "a plate nearly all behind another": (
        [Solid((0.01, 2, 2), (2, 0, 0), (0.3, 0, 0)), Solid((0.01, 4.2, 4.2), (4, 0, 0))],
        PLAIN,
    ),
    "a cube behind a 2 cm boom": (
        [Solid((0.02, 0.02, 4), (2, 0.1, 0), (0.4, 0, 0)), Solid((0.3, 0.3, 0.3), (5, 0.25, 0), ASKEW)],
        PLAIN,
    ),
    "a plate through a cube": (
        [Solid((1, 1, 1), (3, 0, 0), ASKEW), Solid((0.02, 3, 1), (3, 0.2, 0.1), (0, 0.3, 0.4))],
        PLAIN,
    ),
    "a plate behind a ball": ([Solid((2, 2, 2), (3, 0.5, 0), is_ball=True), Solid((0.01, 5, 5), (5, 0, 0))], PLAIN),
}


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def still_targets() -> Iterator[Case]:
    source, worst = "quadrature over the surface", np.zeros(3)
    for name, (solids, law) in SCENES.items():
        found = 100 * errors(solids, law).max(axis=0)
        worst = np.maximum(worst, found)
        yield Case(f"Plume force on {name}", source, found[0], 1 if len(solids) > 1 else 0.2, "%")
    yield Case("The worst torque of those, over force × radius", source, worst[1], 1, "%")
    yield Case("The worst peak pressure of those", source, worst[2], 2, "%")


def caught_plume() -> Iterator[Case]:
    """The shield is a link of its own, so the load must also pass through the tree."""
    shield = seen('<box size="0.1 12 12"/>', "shield", (0, 0.5, 0), 10.0)
    xml = robot(
        link("base", 10.0, [10.0] * 3), shield, joint("mount", "base", "shield", "fixed", (1, 0, 0), (0, 0.1, 0))
    )
    sim = firing(xml=xml, thrusters=[jet(position=(0, 0.3, 0.2))])
    sim.advance(1)
    share = np.linalg.norm(sim.model("craft").state("world").velocity) * 20 / THRUST
    yield Case("Thrust left to a craft that catches all its plume", "conservation of momentum", 100 * share, 0.05, "%")


def flyby() -> Iterator[Case]:
    size, start, velocity, seconds = (0.3, 0.5, 0.8), np.array([2.0, -6.0, 0.3]), np.array([0.0, 3.0, 0.0]), 4
    spin = np.array([0.0, 0.0, 0.5])

    def force(time: float) -> np.ndarray:
        return quadrature(Solid(size, start + time * velocity, time * spin), count=30)[0]

    expected = quad_vec(force, 0, seconds, epsrel=1e-4)[0]
    for step in (0.01, 2):
        target = Solid(size, start).model(1e6, velocity=velocity, angular_velocity=spin)
        sim = firing(target, step=step)
        sim.advance(seconds)
        gain = 1e6 * (sim.model("craft1").state("world").velocity - velocity)
        error = 100 * np.linalg.norm(gain - expected) / np.linalg.norm(expected)
        name = f"Momentum given to a box that tumbles past, in steps of {step} s"
        yield Case(name, "quadrature over the surface and time", error, 1, "%")


CHECKS = (still_targets, caught_plume, flyby)
