"""Uniform gravity, as in a tank or on an air-bearing table."""

from collections.abc import Sequence

from onorbit.base.block import Floats
from onorbit.base.kernel import Callback
from onorbit.base.vec import load, store
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import STAGE, Scene


class Weight(Load):
    gravity: Floats

    @property
    def source(self) -> str:
        return "weight"

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _weigh)]


@Callback
def _weigh(scene: Scene, weight: Weight) -> None:
    for body in range(1, scene.bodies.mass.size):
        store(weight.wrenches[body], 0, scene.bodies.mass[body] * load(weight.gravity, 0))
