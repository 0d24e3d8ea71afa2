"""Linearizes a simulation by central differences of the very derivative that its integrator follows.

Latches, loops and mimic joints take states away: the model is of the motions that they allow.
"""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.names import look_up
from onorbit.devices.linear.coordinates import Coordinates, frame_motion
from onorbit.devices.linear.plant import OperatingPoint, Plant
from onorbit.devices.linear.smoothing import held_dofs, smoothed
from onorbit.parts.flexure.modes import ModeLaw
from onorbit.parts.frames.anchors import REFERENCE_FRAMES
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.plant_share import PlantInput, PlantShare, entries, table_input
from onorbit.parts.sensors.sensor import SensorDevice
from onorbit.parts.servos import law as servo
from onorbit.physics.integrator import OBSERVE, RELOCATE

NUDGE = 1e-4  # of each state, in SI units. The error of a central difference goes as its square
INPUT_NUDGE = 1e-3
ROUNDING = 1e-12  # of a column's largest entry: less is noise, which would split the poles at zero
INDEPENDENT = 1e-6  # the least by which a column of the constraints must stand out from those before it
MAX_STATES = 2000
UNSTEADY = 1e-3  # rad/s², or m/s² of a slide


def linearize(context: DeviceContext, frame: str, sensors: Sequence[str]) -> Plant:
    """It changes the declared state, which the caller must put back."""
    body = look_up(frame, {name: REFERENCE_FRAMES[name].body for name in ("lvlh", "world")}, "frame")
    devices = [_sensor(name, context) for name in ([sensors] if isinstance(sensors, str) else sensors)]
    shares = {name: device._plant_share() for name, device in context.devices.items()}
    with ExitStack() as stack:
        stack.enter_context(smoothed(context, [values for share in shares.values() for values in share.zeroed]))
        stack.callback(context.engine.data.xfrc_applied.fill, 0.0)
        for device in devices:
            stack.enter_context(device._spec.stream.muted())
        return _Linearization(context, body, shares | dict(_servo_shares(context)), devices).plant()


class _Linearization:
    def __init__(
        self, context: DeviceContext, frame: int, shares: dict[str, PlantShare], sensors: Sequence[SensorDevice]
    ) -> None:
        self._context, self._engine, self._model = context, context.engine, context.mechanism.model
        scene, model = self._engine.scene, self._model
        self._start, self._frame, self._sensors = scene.state.copy(), frame_motion(self._engine, frame), sensors
        parts = {
            f"{device}.{name}": place
            for device, share in shares.items()
            for name, view in share.states.items()
            if 0 <= (place := (view.ctypes.data - scene.state.ctypes.data) // view.itemsize) < scene.state.size
        }
        if 2 * model.nv + len(parts) > MAX_STATES:
            raise InputError(f"the plant would have over {MAX_STATES:,} states", mend="Linearize fewer models at once.")
        is_free = model.jnt_type[model.dof_jntid[scene.quaternions[:, 1]]] == mujoco.mjtJoint.mjJNT_FREE
        self._roots: list[int] = model.dof_bodyid[scene.quaternions[is_free, 1]].tolist()
        data = self._engine.data
        centers = [(data.subtree_com[root] - data.xpos[root]) @ data.xmat[root].reshape(3, 3) for root in self._roots]
        self._coordinates = Coordinates(
            frame,
            model.nq,
            model.nv,
            scene.scalar_coordinates.copy(),
            scene.quaternions.copy(),
            np.flatnonzero(is_free),
            np.reshape(centers, (-1, 3)),
            np.array(list(parts.values()), np.int64),
        )
        self._point = self._coordinates.measure(self._start, self._frame)
        self._dofs = self._named_dofs()
        self._part_names = list(parts)
        self._wrenches = np.zeros((len(self._roots), 2, 3))
        self._inputs = {f"{own}.{name}": one for own, share in shares.items() for name, one in share.inputs.items()}
        for root, wrench in zip(self._roots, self._wrenches, strict=True):
            for field, table in zip(("force", "torque"), wrench, strict=True):
                name = f"{self._root_name(root)}.{field}"
                self._inputs |= {f"{name}[{axis}]": table_input(table, row) for row, axis in enumerate("xyz")}
        for each in self._inputs.values():
            each.write(each.value)

    def plant(self) -> Plant:
        count, values = self._model.nv, self._point[0]
        free, basis = self._allowed_motions()
        rows = np.array([*free, *(count + dof for dof in free), *range(2 * count, values.size)], np.int64)
        self._move(np.zeros(values.size))
        self._readings = [_Reading(sensor) for sensor in self._sensors]
        at_rest = self._evaluate(np.zeros(values.size))
        by_state = _slopes([partial(self._along, motion) for motion in basis.T], NUDGE, at_rest.size)
        by_input = _slopes([partial(self._driven, one) for one in self._inputs.values()], INPUT_NUDGE, at_rest.size)
        by_state[:count] = self._coordinates.kinematics(values) @ basis
        if not (np.isfinite(by_state).all() and np.isfinite(by_input).all()):
            raise InputError("the simulation has no finite slope here", mend="Move a sensor's view clear of its edge.")
        named = [self._dofs[dof] for dof in free]
        states = (*(each[0] for each in named), *(each[1] for each in named), *self._part_names)
        signs = np.array([*(each[2] for each in named)] * 2 + [1.0] * len(self._part_names))
        sensed = [name for reading in self._readings for name in reading.names]
        by_state *= signs
        return Plant(
            A=signs[:, None] * by_state[rows],
            B=signs[:, None] * by_input[rows],
            C=np.vstack([np.eye(len(states)), by_state[values.size :]]),
            D=np.vstack([np.zeros((len(states), len(self._inputs))), by_input[values.size :]]),
            states=states,
            inputs=tuple(self._inputs),
            outputs=(*states, *sensed),
            time=self._context.clock.time,
            trim=np.array([each.value for each in self._inputs.values()]),
            drift=signs * at_rest[rows],
            _origin=OperatingPoint(self._coordinates, self._point, tuple(self._context.mechanism.links), rows, signs),
        )

    def _root_name(self, body: int) -> str:
        """A model's, where its root link is this body, and else the link's."""
        link, placements = self._context.mechanism.link_name(body), self._context.mechanism.placements
        return next((each.name for each in placements if each.root_link == link), link)

    def _named_dofs(self) -> dict[int, tuple[str, str, float]]:
        """Return the names of each one's position and velocity, and its sign. One that cannot move is left out."""
        mechanism, model = self._context.mechanism, self._model
        named: dict[int, tuple[str, str, float]] = {}
        for root in self._roots:
            name, fields = self._root_name(root), (("position", "velocity"), ("orientation", "angular_velocity"))
            for number, (axis, (first, second)) in enumerate((axis, pair) for pair in fields for axis in "xyz"):
                named[model.body_dofadr[root] + number] = f"{name}.{first}[{axis}]", f"{name}.{second}[{axis}]", 1
        for one in mechanism.coordinates:
            named.setdefault(one.dof, (f"{one.name}.position", f"{one.name}.velocity", one.sign))
            if one.motor:
                named[one.motor[0]] = f"{one.name}.motor_position", f"{one.name}.motor_velocity", 1
        for section, dofs in mechanism.flexures.items():
            named |= {dof: (f"{section}.bend[{at}]", f"{section}.bend_rate[{at}]", 1) for at, dof in enumerate(dofs)}
        held, velocities = held_dofs(self._context), self._engine.scene.state[model.nq :][: model.nv]
        velocities += NUDGE
        nudged = velocities.copy()
        self._engine._do(RELOCATE)  # which writes prescribed motion over it
        fixed = {*np.flatnonzero(velocities != nudged).tolist(), *mechanism.riding_dofs, *held}
        return {int(dof): names for dof, names in named.items() if dof not in fixed}

    def _allowed_motions(self) -> tuple[list[int], Array]:
        """Return the dofs that stay, and for each state a column with the change that it makes in all coordinates."""
        count, size, dofs = self._model.nv, self._point[0].size, list(self._dofs)
        identity = np.eye(size)
        if not (rows := self._misfit(np.zeros(size), 0.0).size):
            return dofs, identity[:, [*dofs, *(count + dof for dof in dofs), *range(2 * count, size)]]
        columns = [*dofs, *(count + dof for dof in dofs), *range(2 * count, size)]
        slopes = np.zeros((rows, size))
        slopes[:, columns] = _slopes([partial(self._misfit, identity[at]) for at in columns], NUDGE, rows)
        jacobian, bound, spanned = slopes[rows // 2 :, count : 2 * count], [], np.zeros((rows // 2, 0))
        for dof in sorted(dofs, key=self._keeping_rank):
            rest = jacobian[:, dof] - spanned @ (spanned.T @ jacobian[:, dof])
            if (length := np.linalg.norm(rest)) > INDEPENDENT:
                bound.append(dof)
                spanned = np.column_stack([spanned, rest / length])
        following = [*bound, *(count + dof for dof in bound)]
        basis = identity[:, [at for at in columns if at not in following]]
        basis[following] = -np.linalg.lstsq(slopes[:, following], slopes @ basis)[0]
        return [dof for dof in dofs if dof not in bound], basis

    def _keeping_rank(self, dof: int) -> tuple[int, float]:
        """The lowest give way first: a payload's root, then mimic, passive and driven joints."""
        mechanism, body, servos = self._context.mechanism, self._model.dof_bodyid[dof], self._context.servos
        if body in self._roots:
            is_actuated = any(name.startswith(f"{self._root_name(body)}::") for name in self._inputs)
            return int(is_actuated), self._model.body_subtreemass[body] - 1e-9 * body
        row = next((row for row, one in enumerate(mechanism.coordinates) if dof in (one.dof, one.driven[0])), None)
        if row is None:
            return 5, -dof
        return 2 if mechanism.coordinates[row].axis.mimic else 3 if servos.is_passive(row) else 4, -dof

    def _misfit(self, motion: Array, share: float) -> Array:
        """Of the constraints' positions, and then of their velocities. The modes' ties are met by `_move`."""
        self._move(share * motion)
        model, data = self._model, self._engine.data
        ids, riding = data.efc_id[: data.ne], model.dof_jntid[self._context.mechanism.riding_dofs]
        is_kept = ~((model.eq_type[ids] == mujoco.mjtEq.mjEQ_JOINT) & np.isin(model.eq_obj1id[ids], riding))
        return np.concatenate([data.efc_pos[: data.ne][is_kept], data.efc_vel[: data.ne][is_kept]])

    def _move(self, change: Array) -> None:
        engine, state = self._engine, self._engine.scene.state
        state[:] = self._start
        self._coordinates.place(self._point[0] + change, self._point[1], self._frame, state)
        for component in engine.components:
            if isinstance(component, ModeLaw):
                component.place_points(state, self._model.nq)
        engine._do(RELOCATE)

    def _along(self, motion: Array, share: float) -> Array:
        return self._evaluate(share * motion)

    def _driven(self, one: PlantInput, change: float) -> Array:
        one.write(one.value + change)
        found = self._evaluate(np.zeros(self._point[0].size))
        one.write(one.value)
        return found

    def _evaluate(self, change: Array) -> Array:
        """Return the coordinates' rates, and then what the sensors read."""
        self._move(change)
        engine, data = self._engine, self._engine.data
        for root, center, wrench in zip(self._roots, self._coordinates.centers, self._wrenches, strict=True):
            axes = data.xmat[root].reshape(3, 3)
            force, torque = wrench @ axes.T
            arm = data.xpos[root] + axes @ center - data.xipos[root]
            data.xfrc_applied[root] = *force, *(torque + np.cross(arm, force))
        engine._do(OBSERVE)
        rates = self._coordinates.rates(engine.scene.state, engine.scene.rate, self._frame)
        return np.concatenate([rates, *(reading.change() for reading in self._readings)])


class _Reading:
    """The numbers of a sensor's sample. An orientation counts as a turn about its own axes."""

    def __init__(self, sensor: SensorDevice) -> None:
        self._output = _measured(sensor)
        fields = {name: np.asarray(value) for name, value in dataclasses.asdict(self._output.read()).items()}
        self._first = {
            name: value
            for name, value in fields.items()
            if name != "time" and value.dtype.kind == "f" and value.ndim <= 1 and np.isfinite(value).all()
        }
        if not (self._first and np.all(fields.get("valid", np.ones(1)))):
            raise InputError(f"'{sensor.name}' has no valid reading now", mend="Leave it out of `sensors`.")
        self.names = [
            f"{sensor.name}.{name}"
            for field, value in self._first.items()
            for name in entries(field, value[:3] if field == "orientation" else value, "xyz")
        ]

    def change(self) -> Array:
        sample, changes = self._output.read(), []
        for name, first in self._first.items():
            now = getattr(sample, name)
            if name != "orientation":
                changes.append(np.ravel(now - first))
            elif np.isfinite(now).all():
                changes.append((Rotation.from_quat(first).inv() * Rotation.from_quat(now)).as_rotvec())
            else:
                changes.append(now[:3])
        return np.concatenate(changes)


def _measured(sensor: SensorDevice) -> Any:
    """Its first output, with no latency or hold."""
    output = next(iter(sensor.outputs.values()))
    return getattr(output, "_measured", output)


def unsteadiness(plant: Plant) -> str:
    """Say what accelerates most, if that is much. A steady burn does not count."""
    kinds = ("velocity", *(f"angular_velocity[{axis}]" for axis in "xyz"))
    rates = zip(np.abs(plant.drift).tolist(), plant.states, strict=True)
    size, name = max((each for each in rates if each[1].endswith(kinds)), default=(0.0, ""))
    return f"'{name}' changes by {size:.2g} each second" if size > UNSTEADY else ""


def _sensor(name: str, context: DeviceContext) -> SensorDevice:
    sensors = {name: one for name, one in context.devices.items() if isinstance(one, SensorDevice)}
    if not isinstance(_measured(sensor := look_up(name, sensors, "sensor")), LoopOutput):
        raise InputError(f"'{name}' gives images or scans, which have no slope", mend="Leave it out of `sensors`.")
    return sensor


def _servo_shares(context: DeviceContext) -> Iterator[tuple[str, PlantShare]]:
    """A servo's loop stays closed. Its inputs are its setpoint, and an effort that is added to its own."""
    law, held = context.servos.law, held_dofs(context)
    for row, coordinate in enumerate(context.mechanism.coordinates):
        if context.servos.why_not_drivable(row) or coordinate.driven[0] in held:
            continue
        mode, gains, states = law.mode[row], law.gains[row], {}
        inputs = {"effort": table_input(law.effort, row)}
        if mode == servo.POSITION:
            inputs["position_command"] = table_input(law.position, row)
        if mode in (servo.POSITION, servo.VELOCITY):
            inputs["velocity_command"] = table_input(law.velocity, row)
        if gains[servo.I_GAIN] and gains[servo.I_CLAMP]:
            states["integral_effort"] = law.integral_effort[row : row + 1]
        if gains[servo.D] and mode == servo.VELOCITY:
            states["filtered_error"] = law.filtered_error[row : row + 1]
        yield coordinate.name, PlantShare(states, inputs)


def _slopes(functions: Sequence[Callable[[float], Array]], nudge: float, size: int) -> Array:
    """Return a column for each function. Two widths cancel the slope that one would give a law such as v·|v|."""
    columns = [
        (4 * (each(nudge) - each(-nudge)) - (each(2 * nudge) - each(-2 * nudge))) / (4 * nudge) for each in functions
    ]
    slopes = np.reshape(columns, (len(functions), size)).T
    return np.where(np.abs(slopes) < ROUNDING * np.abs(slopes).max(axis=0, initial=0.0), 0.0, slopes)
