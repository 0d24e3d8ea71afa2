"""The wrenches that link devices are commanded with. They join the step loop when the first is given."""

from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Ints
from onorbit.base.kernel import Callback, clear
from onorbit.base.pose import Pose, Vector
from onorbit.base.vec import accumulate, cross, load, times
from onorbit.parts.arguments import first_counted_tick
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import PLAN, STAGE, Scene, expect_event

# One device's command, in `held`. Vectors are in the link's axes.
POINT, FORCE, TORQUE, LAPSE_TICK = 0, 3, 6, 9
COMMAND_SIZE = 10


class _Pushes(Load):
    bodies: Ints  # one for each command

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _push), Hook(PLAN, _expect_lapse)]


@Callback
def _expect_lapse(scene: Scene, pushes: _Pushes) -> None:
    for row in range(pushes.bodies.size):
        if scene.tick < pushes.held[COMMAND_SIZE * row + LAPSE_TICK]:
            expect_event(scene, pushes.held[COMMAND_SIZE * row + LAPSE_TICK] * scene.step)


@Callback
def _push(scene: Scene, pushes: _Pushes) -> None:
    bodies = scene.bodies
    for body in pushes.bodies:
        clear(pushes.wrenches[body])
    for row in range(pushes.bodies.size):
        body, command = pushes.bodies[row], pushes.held[COMMAND_SIZE * row :]
        if scene.tick < command[LAPSE_TICK]:
            rotation = bodies.rotation[body]
            force = times(rotation, load(command, FORCE))
            arm = load(bodies.position[body], 0) - load(bodies.center[body], 0) + times(rotation, load(command, POINT))
            accumulate(pushes.wrenches[body], 0, force)
            accumulate(pushes.wrenches[body], 3, times(rotation, load(command, TORQUE)) + cross(arm, force))


class AppliedWrenches:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._pushes = _Pushes(bodies=np.zeros(0, np.int64))
        self._rows: dict[str, int] = {}

    def apply(self, device: str, body: int, frame: Pose, force: Vector, torque: Vector, ticks: float) -> None:
        """Replace a device's wrench, which acts at the origin of `frame` on the body, and turns with it."""
        pushes = self._pushes
        if device not in self._rows:
            self._engine.detach(pushes)
            self._rows[device] = pushes.bodies.size
            pushes.bodies, pushes.held = np.append(pushes.bodies, body), np.append(pushes.held, np.zeros(COMMAND_SIZE))
            self._engine.attach(pushes)
        at, lapse = COMMAND_SIZE * self._rows[device], first_counted_tick(self._engine.scene) + ticks
        pushes.held[at : at + COMMAND_SIZE] = *frame.position, *frame.rotate(force), *frame.rotate(torque), lapse
        self._engine.commanded()
