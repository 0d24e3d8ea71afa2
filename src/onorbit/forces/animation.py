"""Holds an animated body on its path. It pushes others aside, and nothing pushes it."""

import math
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, accumulate, load, norm, quaternion_product, store
from onorbit.model.description import Animation
from onorbit.parts.kind import DeviceContext
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mujoco_calls import mj_factorM
from onorbit.physics.scene import LOCATED, PLACE, PLAN, STAGE, Scene, expect_event

INERTIA = 1e9  # kg and kg·m², in the mass matrix only


class Playback(Component):
    """One row per piece between key points. It turns at a steady rate along each."""

    body: int
    position_index: int
    dof: int
    repeats: bool
    returns: bool
    times: Floats
    cubics: FloatRows  # the position's four coefficients, the highest power first
    orientations: FloatRows  # at the start: x, y, z, w
    spins: FloatRows  # in its own axes

    def hooks(self) -> Sequence[Hook]:
        return [Hook(PLACE, _follow), Hook(LOCATED, _make_heavy), Hook(STAGE, _accelerate), Hook(PLAN, _expect_key)]

    def steered_bodies(self) -> Sequence[int]:
        return [self.body]


def playbacks(context: DeviceContext) -> Iterator[Playback]:
    from scipy.spatial.transform import Rotation

    mechanism, model = context.mechanism, context.mechanism.model
    for placement, start in zip(mechanism.placements, mechanism.model_poses, strict=True):
        animation, joint = placement.description.animation, model.body_jntadr[mechanism.links[placement.root_link].body]
        if animation is None or joint < 0 or model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_FREE:
            continue
        if not context.environment.animations:
            text = f"'{placement.name}' stays at the start of its path. `environment.animations: true` plays it"
            context.notes.add("warning", text, placement.description.where)
            animation = Animation((0.0, 1.0), animation.poses[:1] * 2, "linear", "onetime")
        poses = [start @ animation.poses[0].inverse() @ pose for pose in animation.poses]
        turns, dof = Rotation.from_quat([pose.orientation for pose in poses]), model.jnt_dofadr[joint]
        yield Playback(
            body=model.jnt_bodyid[joint],
            position_index=model.jnt_qposadr[joint],
            dof=dof,
            repeats=animation.playback != "onetime",
            returns=animation.playback == "boomerang",
            times=np.array(animation.times),
            cubics=_cubics(animation, np.array([pose.position for pose in poses])),
            orientations=np.array([pose.orientation for pose in poses]),
            spins=np.ascontiguousarray((turns[:-1].inv() * turns[1:]).as_rotvec() / np.diff(animation.times)[:, None]),
        )


def _cubics(animation: Animation, points: NDArray[np.float64]) -> NDArray[np.float64]:
    from scipy.interpolate import CubicHermiteSpline, CubicSpline

    times = np.array(animation.times)
    if animation.curve == "linear":
        slopes = np.diff(points, axis=0) / np.diff(times)[:, None]
        return np.hstack([np.zeros((len(slopes), 6)), slopes, points[:-1]])
    if animation.curve == "spline":
        curve = CubicSpline(times, points, bc_type="natural")
    else:
        curve = CubicHermiteSpline(times, points, np.gradient(points, times, axis=0))
    return np.hstack(curve.c).copy()


@inlined
def _phase(scene: Scene, playback: Playback) -> tuple[int, float, float]:
    """Return the piece, the time into it, and the rate at which that time runs."""
    times, length = playback.times, playback.times[-1]
    laps = math.floor(max(scene.piece_time, 0.0) / length)
    if laps and not playback.repeats:
        return times.size - 2, length - times[-2], 0.0
    start, rate = ((laps + 1) * length, -1.0) if playback.returns and laps % 2 else (laps * length, 1.0)
    piece, beyond = 0, times.size - 1
    while beyond - piece > 1:
        middle = (piece + beyond) // 2
        piece, beyond = (middle, beyond) if times[middle] <= rate * (scene.piece_time - start) else (piece, middle)
    return piece, rate * (scene.time - start) - times[piece], rate


@Callback
def _follow(scene: Scene, playback: Playback) -> None:
    piece, t, rate = _phase(scene, playback)
    cubic, first, spin = playback.cubics[piece], playback.orientations[piece], load(playback.spins[piece], 0)
    a, b, c, d = load(cubic, 0), load(cubic, 3), load(cubic, 6), load(cubic, 9)
    half_turn = norm(spin) * t / 2
    turn = math.sin(half_turn) / norm(spin) * spin if half_turn else Vec(0, 0, 0)
    position, velocity = scene.state[playback.position_index :], scene.state[scene.dofs.position.size + playback.dof :]
    imaginary, position[3] = quaternion_product(load(first, 0), first[3], turn, math.cos(half_turn))
    store(position, 0, t * (t * (t * a + b) + c) + d)
    store(position, 4, imaginary)
    store(velocity, 0, rate * (t * (3.0 * t * a + 2.0 * b) + c))
    store(velocity, 3, rate * spin)


@Callback
def _make_heavy(scene: Scene, playback: Playback) -> None:
    for dof in range(playback.dof, playback.dof + 6):
        scene.dofs.inertia[scene.dofs.diagonal[dof]] += INERTIA
    mj_factorM(scene.model, scene.data)


@Callback
def _accelerate(scene: Scene, playback: Playback) -> None:
    piece, t, rate = _phase(scene, playback)
    acceleration = 6.0 * t * load(playback.cubics[piece], 0) + 2.0 * load(playback.cubics[piece], 3)
    accumulate(scene.dofs.force, playback.dof, INERTIA * rate * rate * acceleration)


@Callback
def _expect_key(scene: Scene, playback: Playback) -> None:
    piece, t, rate = _phase(scene, playback)
    if rate:
        expect_event(scene, scene.time + (playback.times[piece + 1] - playback.times[piece] - t if rate > 0.0 else t))
