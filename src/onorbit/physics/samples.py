"""What the step loop hands to the recorder and every other reader."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from onorbit.base.tables import Columns, spread

# The parts of a motion row, as the last axis of the arrays below holds it.
POSITION, ORIENTATION, VELOCITY, ANGULAR_VELOCITY = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)
MOTION_SIZE = 13


@dataclass(frozen=True)
class SampleNames:
    """What the axes of `Samples` stand for. Links and joints are scoped as `model::name`."""

    models: tuple[str, ...]
    root_links: tuple[str, ...]  # per model, the link whose attitude stands for it
    links: tuple[str, ...]
    joints: tuple[str, ...]  # one per coordinate; those of a joint with several end in `/x`, `/yaw` and so on
    joint_units: tuple[str, ...]  # "rad" or "m"
    wrench_sources: tuple[str, ...]  # those that are switched on, such as "gravity_gradient"


@dataclass(frozen=True)
class Samples:
    """The simulation at n times, in SI units."""

    time: NDArray[np.float64]  # (n,)
    orbit: NDArray[np.float64]  # (n, 13): the motion of lvlh in eci
    _find_air: Callable[[], tuple[NDArray[np.float64], NDArray[np.float64]]]  # costly, so only on demand
    links: NDArray[np.float64]  # (n, links, 13): the motion of each link's frame in world
    models: NDArray[np.float64]  # (n, models, 13): the centre of mass, with the root link's attitude, in world
    momentum: NDArray[np.float64]  # (n, models, 6): linear, then angular about the centre of mass, in world
    joint_positions: NDArray[np.float64]  # (n, joints)
    joint_velocities: NDArray[np.float64]  # (n, joints)
    joint_efforts: NDArray[np.float64]  # (n, joints): what the servo applies
    wrenches: Mapping[str, NDArray[np.float64]]  # by source, (n, links, 6): force, then torque about the link's
    # centre of mass, in world axes

    @property
    def altitude(self) -> NDArray[np.float64]:
        return self._air[0]

    @property
    def air_density(self) -> NDArray[np.float64]:
        return self._air[1]

    @cached_property
    def _air(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return self._find_air()


def columns_of(samples: Samples, names: SampleNames) -> Columns:
    """Return a column for each number, as `links.position.x[chaser::hand]`."""

    def parts(*vectors: str) -> list[str]:
        return [f"{name}.{axis}" for name in vectors for axis in ("xyzw" if name == "orientation" else "xyz")]

    motion = parts("position", "orientation", "velocity", "angular_velocity")
    columns = {"time": samples.time, **{f"orbit.{part}": samples.orbit[:, at] for at, part in enumerate(motion)}}
    columns |= {"altitude": samples.altitude, "air_density": samples.air_density}
    for field in ("joint_positions", "joint_velocities", "joint_efforts"):
        columns |= spread(field, getattr(samples, field), names.joints)
    tables = [("links", samples.links, motion, names.links), ("models", samples.models, motion, names.models)]
    tables.append(("momentum", samples.momentum, parts("linear", "angular"), names.models))
    tables += [
        (f"wrenches.{name}", each, parts("force", "torque"), names.links) for name, each in samples.wrenches.items()
    ]
    for field, values, its_parts, subjects in tables:
        for at, part in enumerate(its_parts):
            columns |= spread(f"{field}.{part}", values[..., at], subjects)
    return columns
