"""Draws each episode's first state, evenly within a box around the scenario's own."""

from collections.abc import Mapping

import mujoco
import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.devices import servo_law
from onorbit.devices.context import DeviceContext
from onorbit.devices.profiles.relocation import Assembly
from onorbit.learning.sections import ScatterKeys, at, matching
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION

_MODEL_PARTS = ("position", "angle", "velocity", "angular_velocity")


class Scatter:
    def __init__(self, context: DeviceContext, keys: Mapping[str, ScatterKeys]) -> None:
        self._context, mechanism = context, context.mechanism
        self._joints: dict[int, tuple[float, float]] = {}  # by coordinate: the half-widths of position and velocity
        self._models: dict[int, tuple[list[int], np.ndarray]] = {}  # its free joints, and the half-widths
        orbit = context.present.sample().orbit[0].copy()
        self._lvlh, self._lvlh_spin = _matrix(orbit[ORIENTATION][[3, 0, 1, 2]]), orbit[ANGULAR_VELOCITY]
        models = {placement.name: index for index, placement in enumerate(mechanism.placements)}
        for pattern, given in keys.items():
            where = at("scatter", pattern)
            if "::" in pattern:
                for name in matching(pattern, mechanism.joints, "moving joint", where, self._is_drivable):
                    self._add_joint(name, given, where)
            else:
                for name in matching(pattern, models, "model", where, lambda _: True):
                    self._add_model(models[name], given, where)
        leaders = map(mechanism.leader_of, range(len(mechanism.coordinates)))
        self._followers = [
            (row, leader, gain) for row, (leader, gain, _) in enumerate(leaders) if leader in self._joints
        ]

    def apply(self, random: np.random.Generator) -> None:
        if self._joints:
            self._move_joints(random)
        for free_joints, half_widths in self._models.values():
            self._move_model(free_joints, *(half_widths * random.uniform(-1, 1, half_widths.shape)))
        if self._joints or self._models:
            self._context.engine.moved()

    def _is_drivable(self, joint: str) -> bool:
        return not self._context.servos.why_not_drivable(self._context.mechanism.joints[joint].coordinates[-1])

    def _add_joint(self, name: str, keys: ScatterKeys, where: Location) -> None:
        mechanism = self._context.mechanism
        if keys.model_fields_set - {"position", "velocity"} or tuple in (type(keys.position), type(keys.velocity)):
            raise InputError("a joint has only `position` and `velocity`", where, "Give one number for each.")
        if not self._is_drivable(name):
            raise InputError(f"'{name}' is a ball, or mimics another joint", where, "Scatter slides and hinges.")
        if self._is_in_loop(mechanism.coordinates[mechanism.joints[name].coordinates[0]].dof):
            mend = "Draw its `joint_positions` in `draw_overrides`, which closes the loop again."
            raise InputError(f"'{name}' is part of a closed loop", where, mend)
        self._joints |= dict.fromkeys(mechanism.joints[name].coordinates, (keys.position, keys.velocity))  # type: ignore[arg-type]

    def _is_in_loop(self, dof: int) -> bool:
        model = self._context.mechanism.model

        def carries(body: int) -> bool:
            while body and body != model.dof_bodyid[dof]:
                body = model.body_parentid[body]
            return bool(body)

        welds = np.flatnonzero(model.eq_active0 & (model.eq_type != mujoco.mjtEq.mjEQ_JOINT))
        return any(carries(model.eq_obj1id[weld]) != carries(model.eq_obj2id[weld]) for weld in welds)

    def _add_model(self, index: int, keys: ScatterKeys, where: Location) -> None:
        mechanism, assembly = self._context.mechanism, Assembly(self._context.engine, index)
        model, placement = mechanism.model, mechanism.placements[index]
        if not assembly.flies_free or assembly._ground_welds:
            raise InputError(f"'{placement.name}' does not fly free", where, "Draw its pose in `draw_overrides`.")
        own = model.body_rootid[mechanism.links[placement.root_link].body]
        bases = sorted(assembly._free_bases, key=lambda base: base != own)
        half_widths = np.array([np.broadcast_to(getattr(keys, part), 3) for part in _MODEL_PARTS])
        self._models[index] = model.body_jntadr[bases].tolist(), half_widths

    def _move_joints(self, random: np.random.Generator) -> None:
        context, changes = self._context, {}
        coordinates, state = context.mechanism.coordinates, context.engine.scene.state
        for (row, (reach, speed)), (a, b) in zip(
            self._joints.items(), random.uniform(size=(len(self._joints), 2)).tolist(), strict=True
        ):
            axis, now = coordinates[row].axis, state[coordinates[row].position_index]
            low, high = max(-reach, min(axis.lower - now, 0.0)), min(reach, max(axis.upper - now, 0.0))
            changes[row] = low + a * (high - low), (2 * b - 1) * speed
        commands = context.servos.law.held.reshape(-1, servo_law.COMMAND_SIZE)
        for row, leader, gain in self._followers:
            shift, speed = changes[leader]
            state[coordinates[row].position_index] += gain * shift
            state[context.mechanism.model.nq + coordinates[row].dof] += gain * speed
            if commands[row, servo_law.MODE] == servo_law.POSITION:
                commands[row, servo_law.POSITION] += shift

    def _move_model(self, free_joints: list[int], *changes: np.ndarray) -> None:
        """Move it rigidly about its first base, and as seen from lvlh. Quaternions here are MuJoCo's: w, x, y, z."""
        model, state = self._context.mechanism.model, self._context.engine.scene.state
        shift, angle, velocity, spin = np.array(changes) @ self._lvlh.T
        turn = np.array([1.0, 0, 0, 0])
        mujoco.mju_quatIntegrate(turn, angle, 1.0)
        rotation, first = _matrix(turn), None
        for joint in free_joints:
            pose = state[model.jnt_qposadr[joint] :][:7]
            twist = state[model.nq + model.jnt_dofadr[joint] :][:6]  # its spin is in the body's axes
            own_spin = _matrix(pose[3:]) @ twist[3:]
            if first is None:
                first = pose[:3].copy(), twist[:3].copy(), own_spin
            arm = pose[:3] - first[0]
            inner_velocity, inner_spin = twist[:3] - first[1] - _cross(first[2], arm), own_spin - first[2]
            arm = rotation @ arm
            pose[:3] = first[0] + shift + arm
            mujoco.mju_mulQuat(pose[3:], turn, pose[3:].copy())
            twist[:3] = first[1] + velocity + _cross(self._lvlh_spin, shift) + _cross(first[2] + spin, arm)
            twist[:3] += rotation @ inner_velocity
            twist[3:] = (first[2] + spin + rotation @ inner_spin) @ _matrix(pose[3:])


def _matrix(quaternion: np.ndarray) -> np.ndarray:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quaternion)
    return matrix.reshape(3, 3)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """NumPy's is slow for one pair, and resets are frequent."""
    product = np.empty(3)
    mujoco.mju_cross(product, a, b)
    return product
