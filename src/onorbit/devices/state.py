"""A simulation's state as a mapping, by names such as `chaser::shoulder.position`."""

import reprlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.names import unknown_name
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.devices.relocation import RigidGroup, Twist, is_in_loop
from onorbit.model.limits import MAX_MAGNITUDE
from onorbit.parts.arguments import rotation
from onorbit.parts.kind import DeviceContext
from onorbit.physics.frames import state_in_frame
from onorbit.physics.initial_state import MAX_MISFIT
from onorbit.physics.mechanism import MovingJoint
from onorbit.physics.runge_kutta import MAX_SPEED
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION, VELOCITY

_MODEL_FIELDS = ("position", "orientation", "velocity", "angular_velocity")


class UnknownState(InputError, KeyError):
    """It is a KeyError too, as a mapping's must be."""


class StateByName(Mapping[str, Any]):
    """What is read is a copy. Setting moves things at once, and changes no command: a servo pulls its joint back.

    A free model's four entries are those of `model.state("lvlh")`. Setting a joint leaves the root link as it is.
    """

    def __init__(self, context: DeviceContext) -> None:
        self._context = context

    def __repr__(self) -> str:
        return f"<StateByName: {', '.join(self)}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers())

    def __len__(self) -> int:
        return len(self._readers())

    def __getitem__(self, name: str) -> Any:
        return _read(self._readers(), name)

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        self.update({name: value})

    def update(self, values: Mapping[str, ArrayLike]) -> None:
        """Set several together. If one is refused, none is set."""
        context, engine = self._context, self._context.engine
        if engine.failure:
            raise engine.failure
        readers = self._readers()
        now = {name: _read(readers, name) for name in values}
        given = {name: _checked(name, value, np.shape(now[name])) for name, value in values.items()}
        changed = {name: value for name, value in given.items() if not np.array_equal(value, now[name])}
        changes = [*self._joint_changes(changed), *self._device_changes(changed)]
        models = {index: wanted for index in range(len(context.crafts)) if (wanted := self._wanted(index, given))}
        if not changed:
            return
        for change in changes:
            change()
        engine.moved()
        for index, wanted in models.items():
            self._place(index, wanted)

    def _readers(self) -> dict[str, Callable[[], Any]]:
        context, readers = self._context, dict[str, Callable[[], Any]]()
        for index in self._free_models():
            name = context.crafts[index].name
            readers |= {f"{name}.{field}": partial(self._of_model, index, field) for field in _MODEL_FIELDS}
        for name, joint in context.joints.items():
            readers |= {f"{name}.{field}": partial(getattr, joint, field) for field in ("position", "velocity")}
        for name, device in context.devices.items():
            readers |= {f"{name}.{field}": partial(getattr, view, "values") for field, view in device._state().items()}
        return readers

    def _free_models(self) -> list[int]:
        """Those whose root link is on a free joint."""
        mechanism = self._context.mechanism
        model, roots = mechanism.model, [mechanism.links[each.root_link].body for each in mechanism.placements]
        free = set(model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE])
        return [
            index
            for index, body in enumerate(roots)
            if model.body_rootid[body] in free and not mechanism.placements[index].mount
        ]

    def _of_model(self, index: int, field: str) -> Array:
        sample = self._context.present.sample()
        return np.array(getattr(state_in_frame(sample.models[0, index], sample.orbit[0], "lvlh"), field))

    def _wanted(self, index: int, given: Mapping[str, Array]) -> dict[str, Array]:
        name = self._context.crafts[index].name
        wanted = {field: given[key] for field in _MODEL_FIELDS if (key := f"{name}.{field}") in given}
        if "orientation" in wanted:
            rotation(wanted["orientation"], f"'{name}.orientation'")
        group = RigidGroup(self._context.engine, index) if wanted else None
        if group and (group.is_welded_to_ground or not group.flies_free):
            if any(not np.array_equal(value, self._of_model(index, field)) for field, value in wanted.items()):
                raise InputError(f"'{name}' does not fly free", mend="Release what holds it first.")
            return {}
        return wanted

    def _place(self, index: int, wanted: Mapping[str, Array]) -> None:
        """Move a model rigidly about its centre of mass, with all that is latched to it."""
        sample = self._context.present.sample()
        now, orbit = sample.models[0, index].copy(), sample.orbit[0].copy()
        position, orientation, velocity, spin = (
            wanted.get(each, self._of_model(index, each)) for each in _MODEL_FIELDS
        )
        lvlh = Pose(orientation=as_unit_quaternion(orbit[ORIENTATION]))
        placed = lvlh @ Pose(as_vector(position), as_unit_quaternion(orientation))
        point, turning = np.array(placed.position), orbit[ANGULAR_VELOCITY]
        after = Twist(point, np.cross(turning, point) + lvlh.rotation @ velocity, turning + lvlh.rotation @ spin)
        shift = placed @ Pose(as_vector(now[POSITION]), as_unit_quaternion(now[ORIENTATION])).inverse()
        RigidGroup(self._context.engine, index).move(
            shift, Twist(now[POSITION], now[VELOCITY], now[ANGULAR_VELOCITY]), after
        )

    def _joint_changes(self, changed: Mapping[str, Array]) -> Iterator[Callable[[], None]]:
        mechanism = self._context.mechanism
        for name, joint in mechanism.joints.items():
            for field in (field for field in ("position", "velocity") if f"{name}.{field}" in changed):
                values = np.atleast_1d(changed[f"{name}.{field}"])
                if not self._follows_its_leader(joint, field, changed):
                    self._check_joint(joint, field, values)
                    yield partial(self._set_joint, joint, field, values)

    def _follows_its_leader(self, joint: MovingJoint, field: str, changed: Mapping[str, Array]) -> bool:
        if not (mimic := self._context.mechanism.coordinates[joint.coordinates[0]].axis.mimic):
            return False
        if f"{mimic.joint}.{field}" not in changed:
            raise InputError(f"joint '{joint.name}' mimics '{mimic.joint}'", mend="Set that joint instead.")
        return True

    def _check_joint(self, joint: MovingJoint, field: str, values: Array) -> None:
        engine = self._context.engine
        for row, value in zip(joint.coordinates, values, strict=True):
            coordinate = engine.mechanism.coordinates[row]
            lower, upper = coordinate.axis.lower, coordinate.axis.upper
            if is_in_loop(engine.mechanism.model, coordinate.dof, engine.ties):
                mend = "Release the latch first, or give the scenario `joint_positions`, which closes a loop again."
                raise InputError(f"joint '{joint.name}' is in a closed loop, or carries a closed latch", mend=mend)
            if field == "position" and not lower - MAX_MISFIT <= value <= upper + MAX_MISFIT:
                mend = f"Give a position from {lower:g} to {upper:g} {coordinate.unit}."
                raise InputError(f"{value:g} is outside the limits of joint '{joint.name}'", mend=mend)
            if field == "velocity" and value and engine.scene.dofs.is_braked[coordinate.driven[0]]:
                raise InputError(
                    f"joint '{joint.name}' is braked, so it cannot be set moving", mend="Release it first."
                )

    def _set_joint(self, joint: MovingJoint, field: str, values: Array) -> None:
        mechanism, state = self._context.mechanism, self._context.engine.scene.state
        given = dict(zip(joint.coordinates, values, strict=True))
        for row, coordinate in enumerate(mechanism.coordinates):
            leader, gain, offset = mechanism.leader_of(row)
            if leader not in given:
                continue
            if field == "velocity":
                state[mechanism.model.nq + coordinate.dof] = coordinate.sign * gain * given[leader]
            elif coordinate.ball_part < 0:
                state[coordinate.position_index] = gain * given[leader] + offset
            elif coordinate.ball_part == 0:
                quaternion = state[coordinate.position_index :][:4]
                quaternion[:] = 1, 0, 0, 0
                mujoco.mju_quatIntegrate(
                    quaternion, np.array([given[row + axis] for axis in range(3)]), coordinate.sign
                )

    def _device_changes(self, changed: Mapping[str, Array]) -> Iterator[Callable[[], None]]:
        for name, device in self._context.devices.items():
            for field, view in device._state().items():
                if (values := changed.get(f"{name}.{field}")) is not None:
                    if (values < view.lowest).any():
                        raise InputError(f"'{name}.{field}' cannot be below {view.lowest}", mend="Give more.")
                    if (values > view.highest).any():
                        raise InputError(f"'{name}.{field}' cannot be above {view.highest}", mend="Give less.")
                    yield partial(np.copyto, view.values, values)


def _read(readers: Mapping[str, Callable[[], Any]], name: str) -> Any:
    if name not in readers:
        problem = unknown_name(name, readers, "state")
        raise UnknownState(problem.cause, mend=problem.mend)
    values = np.array(readers[name]())
    return values if values.ndim else values.item()


def _checked(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Array:
    most = (
        MAX_SPEED if name.endswith("velocity") else MAX_MAGNITUDE if name.endswith("position") else np.finfo(float).max
    )
    try:
        values = np.array(given)
    except ValueError:  # rows of different lengths
        values = np.array(None)
    if values.dtype.kind not in "biuf" or values.shape != shape or not (np.abs(values) <= most).all():
        wanted = f"an array of the shape {shape}" if shape else "one number"
        raise InputError(f"'{name}' cannot be {reprlib.repr(given)}", mend=f"Give {wanted}, finite and in SI units.")
    return values.astype(float)
