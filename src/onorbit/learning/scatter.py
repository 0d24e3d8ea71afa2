"""Draws each episode's first state, evenly within a box around the scenario's own."""

import math
from collections.abc import Mapping

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.devices.relocation import RigidGroup, Twist, is_in_loop
from onorbit.learning.keys import ScatterKeys, at, matching
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos import law as servo_law
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION, VELOCITY

_MODEL_PARTS = ("position", "angle", "velocity", "angular_velocity")


class Scatter:
    def __init__(self, context: DeviceContext, keys: Mapping[str, ScatterKeys]) -> None:
        self._context, mechanism = context, context.mechanism
        self._joints: dict[int, tuple[float, float]] = {}  # by coordinate: the half-widths of position and velocity
        # with its root's first motion, and the half-widths
        self._models: dict[int, tuple[RigidGroup, Twist, Array]] = {}
        orbit = context.present.sample().orbit[0].copy()
        self._world_from_lvlh = Pose(orientation=as_unit_quaternion(orbit[ORIENTATION])).rotation
        self._lvlh_spin = orbit[ANGULAR_VELOCITY]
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
        # Each scattered joint is its own leader, beside those that mimic it.
        self._followers = [
            (row, leader, gain) for row, (leader, gain, _) in enumerate(leaders) if leader in self._joints
        ]

    def apply(self, random: np.random.Generator) -> None:
        if self._joints:
            self._move_joints(random)
            self._context.engine.moved()
        for assembly, root, half_widths in self._models.values():
            self._move_model(assembly, root, half_widths * random.uniform(-1, 1, half_widths.shape))

    def _is_drivable(self, joint: str) -> bool:
        return not self._context.servos.why_not_drivable(self._context.mechanism.joints[joint].coordinates[-1])

    def _add_joint(self, name: str, keys: ScatterKeys, where: Location) -> None:
        mechanism = self._context.mechanism
        reach, speed = keys.position, keys.velocity
        if keys.model_fields_set - {"position", "velocity"} or isinstance(reach, tuple) or isinstance(speed, tuple):
            raise InputError("a joint has only `position` and `velocity`", where, "Give one number for each.")
        if not self._is_drivable(name):
            raise InputError(f"'{name}' is a ball, or mimics another joint", where, "Scatter slides and hinges.")
        if is_in_loop(
            mechanism.model,
            mechanism.coordinates[mechanism.joints[name].coordinates[0]].dof,
            mechanism.model.eq_active0,
        ):
            mend = "Draw its `joint_positions` in `draw_overrides`, which closes the loop again."
            raise InputError(f"'{name}' is part of a closed loop", where, mend)
        self._joints |= dict.fromkeys(mechanism.joints[name].coordinates, (reach, speed))

    def _add_model(self, index: int, keys: ScatterKeys, where: Location) -> None:
        mechanism, assembly = self._context.mechanism, RigidGroup(self._context.engine, index)
        placement = mechanism.placements[index]
        if not assembly.flies_free or assembly.is_welded_to_ground:
            raise InputError(f"'{placement.name}' does not fly free", where, "Draw its pose in `draw_overrides`.")
        root = self._context.present.sample().links[0, list(mechanism.links).index(placement.root_link)].copy()
        half_widths = np.array([np.broadcast_to(getattr(keys, part), 3) for part in _MODEL_PARTS])
        self._models[index] = assembly, Twist(root[POSITION], root[VELOCITY], root[ANGULAR_VELOCITY]), half_widths

    def _move_model(self, assembly: RigidGroup, root: Twist, changes_lvlh: Array) -> None:
        """Move it rigidly about its root link. `changes_lvlh` has a row for each of _MODEL_PARTS."""
        shift, angle, velocity, spin = changes_lvlh @ self._world_from_lvlh.T
        size = math.hypot(*angle)
        turn = as_unit_quaternion([*(angle * math.sin(size / 2) / (size or 1.0)), math.cos(size / 2)])
        after = Twist(root.point + shift, root.velocity + velocity + np.cross(self._lvlh_spin, shift), root.spin + spin)
        assembly.move(Pose(as_vector(after.point), turn) @ Pose(as_vector(-root.point)), root, after)

    def _move_joints(self, random: np.random.Generator) -> None:
        context, changes = self._context, {}
        coordinates, state = context.mechanism.coordinates, context.engine.scene.state
        draws = random.uniform(size=(len(self._joints), 2)).tolist()
        for (row, (reach, speed)), (along, faster) in zip(self._joints.items(), draws, strict=True):
            axis, now = coordinates[row].axis, state[coordinates[row].position_index]
            low, high = max(-reach, min(axis.lower - now, 0.0)), min(reach, max(axis.upper - now, 0.0))
            changes[row] = low + along * (high - low), (2 * faster - 1) * speed
        servos = context.servos.law
        for row, leader, gain in self._followers:
            shift, speed = changes[leader]
            state[coordinates[row].position_index] += gain * shift
            state[context.mechanism.model.nq + coordinates[row].dof] += gain * speed
            if servos.mode[row] == servo_law.POSITION:
                servos.position[row] += shift
