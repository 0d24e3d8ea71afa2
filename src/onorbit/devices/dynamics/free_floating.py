"""A model's dynamics at the present time, for those who write controllers."""

from typing import Literal, get_args

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows, Floats
from onorbit.base.errors import InputError, list_choices
from onorbit.base.kernel import kernel
from onorbit.base.vec import load, store
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.devices.dynamics.equations import Equations, eliminate_base, fill_equations, fill_jacobian
from onorbit.parts.cmgs.law import CmgLaw
from onorbit.parts.frames.anchors import scene_frames
from onorbit.parts.wheels.law import WheelLaw
from onorbit.physics.present import Present
from onorbit.physics.scene import Scene

Part = Literal["both", "linear", "angular"]
_ROWS: dict[Part, slice] = {"both": slice(6), "linear": slice(3), "angular": slice(3, 6)}
RANK_TOLERANCE = 1e-10  # of the largest singular value


class Dynamics:
    """M·u̇ + c = [force and torque on the base, joint efforts] + Σ Jᵀ·wrench, for the model and all joined to it.

    u is `velocity`: the linear and angular velocity of the frame of `base`, then the rates of `joints`. A base that
    does not float has no part in it. Every vector is in world axes, with its linear part first. A frame is a link or
    any other named frame; several give their rows one below the other. A craft that is latched to it counts as fixed
    to the link that holds it.
    """

    def __init__(self, present: Present, model_index: int) -> None:
        self._present, engine = present, present.engine
        mechanism = engine.mechanism
        self._engine, self._placement = engine, mechanism.placements[model_index]
        self._assembly = assembly = Assembly(engine, model_index)
        self._equations, self._revision = assembly.equations(assembly.rows), -1
        self._frames = scene_frames(mechanism)
        self._coordinates = [mechanism.coordinates[row] for row in assembly.rows]
        self._has_rotors = any(isinstance(each, WheelLaw | CmgLaw) for each in engine.components)
        self._base_size = self._equations.base_size
        self.base = mechanism.link_name(assembly.root) if assembly.floats else None
        self.joints = tuple(coordinate.name for coordinate in self._coordinates)

    @property
    def velocity(self) -> Array:
        rates, first = self._engine.scene.dofs.velocity, self._engine.mechanism.model.body_dofadr[self._assembly.root]
        joints = [coordinate.sign * rates[coordinate.dof] for coordinate in self._coordinates]
        return self._into_world(np.concatenate([rates[first : first + self._base_size], joints]))

    def mass_matrix(self) -> Array:
        return self._into_world(self._into_world(self._now().mass).T)

    def bias_forces(self) -> Array:
        """c: the Coriolis and centrifugal terms, with the rotors' ω × h. No spring, damping or orbital force."""
        return self._into_world(self._now().bias)

    def jacobian(self, *frames: str) -> Array:
        """The frames' twists are J·u."""
        return self._into_world(self._follow(frames)[0].T).T

    def bias_acceleration(self, *frames: str) -> Array:
        """J̇·u: the acceleration of each frame's origin, and its angular acceleration, when u̇ = 0."""
        return self._follow(frames)[1]

    def reaction_matrix(self) -> Array:
        """The base's twist for unit joint rates while the momentum is zero: (6, joints), and zero for a held base."""
        if not self._base_size:
            return np.zeros((6, len(self.joints)))
        return self._into_world(self._now().reaction.T)

    def generalized_jacobian(self, *frames: str) -> Array:
        """The frames' twists for unit joint rates while the momentum is zero (Umetani and Yoshida)."""
        whole, base = self._follow(frames)[0], self._base_size
        return whole[:, base:] + whole[:, :base] @ self._now().reaction.T

    def generalized_mass_matrix(self) -> Array:
        """H* in H*·q̈ + c* = joint efforts, which holds while nothing outside pushes."""
        return self._now().joint_mass.copy()

    def generalized_bias_forces(self) -> Array:
        return self._now().joint_bias.copy()

    def momentum_matrix(self) -> Array:
        """A·u is the links' linear momentum, and their angular momentum about the centre of mass."""
        if not self._base_size:
            raise InputError(f"the base of '{self._placement.name}' does not float", mend="Give it `root: free`.")
        matrix = self.mass_matrix()[:6].copy()
        center = matrix[[5, 3, 4], [1, 2, 0]] / matrix[0, 0]  # from the base's origin: that block is m·[c]×
        matrix[3:] -= np.cross(center, matrix[:3], axis=0)
        return matrix

    def rotor_momentum(self) -> Array:
        """The angular momentum that wheels and CMGs hold, besides A·u."""
        bodies = self._engine.scene.bodies
        return np.asarray(self._now().ties.is_carried[bodies.root] @ bodies.stored_momentum)

    def reaction_null_space(self, part: Part = "angular") -> Array:
        """Return orthonormal columns that span the joint rates that leave this part of the base's twist alone."""
        _, sizes, directions = np.linalg.svd(self.reaction_matrix()[_rows(part)])
        return directions[np.count_nonzero(sizes > RANK_TOLERANCE * sizes.max(initial=0.0)) :].T

    def manipulability(self, *frames: str, part: Part = "both") -> float:
        """√det(J*·J*ᵀ) over this part of the frames' twists. It is zero at a dynamic singularity."""
        rows = self.generalized_jacobian(*frames).reshape(len(frames), 6, len(self.joints))[:, _rows(part)]
        matrix = np.concatenate(list(rows))
        return float(np.linalg.svd(matrix, compute_uv=False).prod()) if len(matrix) <= len(self.joints) else 0.0

    def _now(self) -> Equations:
        if self._revision != self._engine.revision:
            if self._has_rotors:
                self._present.sample()  # which brings their momentum up to date
            _fill(self._engine.scene, self._equations)
            self._revision = self._engine.revision
        return self._equations

    def _into_world(self, rows: Array) -> Array:
        """The engine keeps the base's angular velocity in the base's axes."""
        turned = rows.copy()
        if self._base_size:
            turned[3:6] = self._engine.scene.bodies.rotation[self._assembly.root].reshape(3, 3) @ rows[3:6]
        return turned

    def _moved_frames(self) -> list[str]:
        is_moved = self._now().ties.is_carried[self._engine.scene.bodies.root]
        return [name for name, frame in self._frames.items() if is_moved[frame.body]]

    def _follow(self, frames: tuple[str, ...]) -> tuple[Array, Array]:
        scene, is_carried = self._engine.scene, self._now().ties.is_carried
        if not frames:
            raise InputError("no frame was named", mend=list_choices("", self._moved_frames()))
        jacobians, biases = np.empty((len(frames), 6, self._equations.bias.size)), np.empty((len(frames), 6))
        for name, jacobian, bias in zip(map(str, frames), jacobians, biases, strict=True):
            frame = self._frames.get(name) or self._frames.get(self._placement.scoped(name))
            if frame is None or not is_carried[scene.bodies.root[frame.body]]:
                cause = f"'{self._placement.name}' moves no frame '{name}'"
                raise InputError(cause, mend=list_choices(self._placement.scoped(name), self._moved_frames()))
            rotation = scene.bodies.rotation[frame.body].reshape(3, 3)
            point = scene.bodies.position[frame.body] + rotation @ frame.pose.position
            _follow_point(scene, self._equations, frame.body, point, jacobian, bias)
        return np.concatenate(list(jacobians)), biases.ravel()


def _rows(part: Part) -> slice:
    if part not in _ROWS:
        raise InputError(f"there is no part '{part}'", mend=list_choices(str(part), get_args(Part)))
    return _ROWS[part]


@kernel
def _fill(scene: Scene, equations: Equations) -> None:
    fill_equations(scene, equations)
    eliminate_base(equations, True)


@kernel
def _follow_point(
    scene: Scene, equations: Equations, body: int, point: Floats, jacobian: FloatRows, bias: Floats
) -> None:
    linear_bias, angular_bias = fill_jacobian(scene, equations, body, load(point, 0), jacobian)
    store(bias, 0, linear_bias)
    store(bias, 3, angular_bias)
