"""Motion as seen from the named frames."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import FloatRows, FloatTables
from onorbit.base.errors import InputError, list_choices
from onorbit.base.kernel import kernel
from onorbit.base.vec import cross, load, quaternion_product, store, turn
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION, VELOCITY

FrameName = Literal["world", "lvlh", "eci", "sun", "nadir"]  # the last two are a craft's own, which `state_from` serves


@dataclass(frozen=True)
class State:
    """A frame's origin and attitude as seen from another, in that other's axes."""

    position: NDArray[np.float64]
    orientation: NDArray[np.float64]  # x, y, z, w
    velocity: NDArray[np.float64]
    angular_velocity: NDArray[np.float64]


def state_in_frame(motion_world: NDArray[np.float64], orbit: NDArray[np.float64], frame: FrameName) -> State:
    return _as_state(motion_in_frame(motion_world[None, None], orbit[None], frame)[0, 0])


def state_from(observer_world: NDArray[np.float64], motion_world: NDArray[np.float64]) -> State:
    """Return one motion row as seen from another."""
    motion = motion_world.copy()
    motion[POSITION] -= observer_world[POSITION]
    motion[VELOCITY] -= observer_world[VELOCITY]
    return state_in_frame(motion, observer_world, "lvlh")  # which takes only the attitude and the spin


def _as_state(motion: NDArray[np.float64]) -> State:
    return State(motion[POSITION], motion[ORIENTATION], motion[VELOCITY], motion[ANGULAR_VELOCITY])


def motion_in_frame(motion_world: NDArray[np.float64], orbit: NDArray[np.float64], frame: str) -> NDArray[np.float64]:
    """Return a copy of (n, k, 13) motions in world as seen from `frame`, given lvlh's (n, 13) motion in eci."""
    motion = np.array(motion_world, dtype=float, order="C")
    if frame == "lvlh":
        _lvlh_from_world(motion, np.array(orbit, dtype=float, order="C"))
    elif frame == "eci":
        motion[..., POSITION] += orbit[:, None, POSITION]
        motion[..., VELOCITY] += orbit[:, None, VELOCITY]
    elif frame != "world":
        raise InputError(f"there is no frame '{frame}'", mend=list_choices(str(frame), get_args(FrameName)))
    return motion


@kernel
def _lvlh_from_world(motions: FloatTables, orbit: FloatRows) -> None:
    for sample in range(len(motions)):
        back, real, spin = -load(orbit[sample], 3), orbit[sample, 6], load(orbit[sample], 10)
        for index in range(motions.shape[1]):
            row = motions[sample, index]
            position = load(row, 0)
            store(row, 0, turn(back, real, position))
            imaginary, row[6] = quaternion_product(back, real, load(row, 3), row[6])
            store(row, 3, imaginary)
            store(row, 7, turn(back, real, load(row, 7) - cross(spin, position)))
            store(row, 10, turn(back, real, load(row, 10) - spin))
