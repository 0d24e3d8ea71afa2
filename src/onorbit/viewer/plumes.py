"""The size and shape of thrusters' plumes."""

import numpy as np

from onorbit.base.arrays import Array
from onorbit.model.shapes import Mesh
from onorbit.results.scene import RunScene

COLOR = (1.0, 0.5, 0.12)
_SIDES = 16
# How far back from the nozzle, and the radius there
_PROFILE = np.array([(0, 0), (0, 0.03), (0.15, 0.085), (0.4, 0.11), (0.7, 0.075), (1, 0)])


def plume_mesh(length: float) -> Mesh:
    """It trails along −x, since a thruster pushes along +x."""
    angle, (back, radius) = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False), _PROFILE.T[..., None]
    vertices = np.stack(np.broadcast_arrays(-back, radius * np.cos(angle), radius * np.sin(angle)), axis=-1)
    here = np.arange(len(_PROFILE) * _SIDES).reshape(-1, _SIDES)
    ahead = np.roll(here, -1, axis=1)
    quads = np.stack((here[:-1], here[1:], ahead[1:], ahead[:-1]), axis=-1).reshape(-1, 4)
    return Mesh(length * vertices.reshape(-1, 3), np.vstack((quads[:, :3], quads[:, [0, 2, 3]])).astype(np.int32))


def full_lengths(scene: RunScene) -> Array:
    """At top thrust, a plume is a little longer than the span of the thrusters on its link."""
    reach: dict[int, float] = {}
    for each in scene.facts.thrusters:
        reach[each.link] = max(reach.get(each.link, 0.1), float(np.linalg.norm(each.pose.position)))
    return 2.5 * np.array([reach[each.link] for each in scene.facts.thrusters])


def strengths(scene: RunScene, thrust: Array) -> Array:
    """From −1 to 1: the root of the share of top thrust, so that a gentle burn still shows."""
    share = thrust / np.array([each.top_thrust or 1.0 for each in scene.facts.thrusters])
    return np.where(np.abs(share) < 1e-3, 0.0, np.sign(share) * np.sqrt(np.minimum(np.abs(share), 1.0)))
