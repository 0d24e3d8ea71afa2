"""Capture against conservation of momentum and the closed form of a joined body."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from tests.scenes import history, joint, link, robot, simulate
from validation.case import Case

INERTIAS = np.array([[900.0, 700, 1100], [60, 80, 95]])
MASSES = np.array([1500.0, 410.0])


def cases() -> Iterator[Case]:
    """A chaser's probe strikes a tumbling target off centre, too fast to latch, and latches during the impact."""
    chaser = robot(link("bus", MASSES[0], INERTIAS[0], shape='<sphere radius="0.1"/>', shape_at=(1.9, 0, 0)))
    target = robot(
        link("body", MASSES[1], INERTIAS[1], shape='<box size="1 1 1"/>'),
        link("fixture", 0),
        joint("mount", "body", "fixture", "fixed", (-0.5, 0.2, 0.1)),
    )
    port = {"frame": "bus", "position": [2, 0, 0], "target": "craft1::fixture", "distance": 0.05, "speed": 0.04}
    tumbling = {"xml": target, "position": [2.55, -0.2, -0.1], "angular_velocity": [0.02, -0.02, 0.02]}
    sim = simulate({"xml": chaser, "velocity": [0.1, 0, 0], "grippers": {"port": port}}, tumbling)
    samples = history(sim, 20)
    assert sim.device("craft_port").latched

    centers = samples.models[..., :3] - np.average(samples.models[..., :3], axis=1, weights=MASSES)[:, None]
    linear = samples.momentum[..., :3]
    angular = (samples.momentum[..., 3:] + np.cross(centers, linear)).sum(axis=1)
    for name, total, limit in (("Linear", linear.sum(axis=1), 1e-9), ("Angular", angular, 1e-4)):
        error = float(np.linalg.norm(total - total[0], axis=1).max() / np.linalg.norm(total[0]))
        yield Case(f"{name} momentum through contact and latching", "Conservation", error, limit, "of itself")

    axes = Rotation.from_quat(samples.models[-1, :, 3:7]).as_matrix()
    joined = sum(
        turn @ np.diag(moments) @ turn.T + mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
        for turn, moments, mass, arm in zip(axes, INERTIAS, MASSES, centers[-1], strict=True)
    )
    spin = np.linalg.solve(joined, angular[0])
    error = float(np.linalg.norm(samples.models[-1, :, 10:] - spin, axis=1).max() / np.linalg.norm(spin))
    yield Case("Spin of the joined pair", "The parallel-axis theorem", error, 1e-4, "of itself")
