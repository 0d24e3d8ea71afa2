"""The wrenches that link devices are commanded with. They join the step loop when the first is given."""

from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats, Ints, discrete_state, take_arrays
from onorbit.base.kernel import Callback, clear
from onorbit.base.pose import Pose, Vector
from onorbit.base.stateful import Saved, Stateful, saved
from onorbit.base.vec import accumulate, cross, load, times
from onorbit.parts.arguments import first_counted_tick
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import PLAN, STAGE, Scene, expect_event


class _Pushes(Load):
    """One row for each device's command. Vectors are in the link's axes."""

    bodies: Discrete[Ints]
    points: Discrete[FloatRows]
    forces: Discrete[FloatRows]
    torques: Discrete[FloatRows]
    lapse_ticks: Discrete[Floats]

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _push), Hook(PLAN, _expect_lapse)]


@Callback
def _expect_lapse(scene: Scene, pushes: _Pushes) -> None:
    for row in range(pushes.bodies.size):
        if scene.tick < pushes.lapse_ticks[row]:
            expect_event(scene, pushes.lapse_ticks[row] * scene.step)


@Callback
def _push(scene: Scene, pushes: _Pushes) -> None:
    bodies = scene.bodies
    for body in pushes.bodies:
        clear(pushes.wrenches[body])
    for row in range(pushes.bodies.size):
        body = pushes.bodies[row]
        if scene.tick < pushes.lapse_ticks[row]:
            rotation = bodies.rotation[body]
            force = times(rotation, load(pushes.forces[row], 0))
            arm = (
                load(bodies.position[body], 0)
                - load(bodies.center[body], 0)
                + times(rotation, load(pushes.points[row], 0))
            )
            accumulate(pushes.wrenches[body], 0, force)
            accumulate(pushes.wrenches[body], 3, times(rotation, load(pushes.torques[row], 0)) + cross(arm, force))


class AppliedWrenches(Stateful):
    _saved = saved(rows="_rows", pushes="_pushes")

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        points, forces, torques = np.zeros((3, 0, 3))
        self._pushes = _Pushes(
            bodies=np.zeros(0, np.int64), points=points, forces=forces, torques=torques, lapse_ticks=np.zeros(0)
        )
        self._rows: dict[str, int] = {}

    def apply(self, device: str, body: int, frame: Pose, force: Vector, torque: Vector, ticks: float) -> None:
        """Replace a device's wrench, which acts at the origin of `frame` on the body, and turns with it."""
        pushes = self._pushes
        if device not in self._rows:
            self._rows[device] = pushes.bodies.size
            grown = {name: np.insert(rows, len(rows), 0, axis=0) for name, rows in discrete_state(pushes).items()}
            self._make_room({"pushes": grown})
        row = self._rows[device]
        pushes.bodies[row], pushes.points[row] = body, frame.position
        pushes.forces[row], pushes.torques[row] = frame.rotate(force), frame.rotate(torque)
        pushes.lapse_ticks[row] = first_counted_tick(self._engine.scene) + ticks
        self._engine.commanded()

    def _make_room(self, state: Saved) -> None:
        take_arrays(self._pushes, state["pushes"])
        if self._pushes.bodies.size and self._pushes not in self._engine.components:
            self._engine.attach(self._pushes)
