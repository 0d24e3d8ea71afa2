"""Archimedes: the weight of the displaced fluid, upwards, at the centre of its volume."""

from collections.abc import Sequence

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import Callback, clear
from onorbit.base.vec import cross, load
from onorbit.forces.fluid.immersion import Immersion, add_wrench, to_solid
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import STAGE, Scene


class Buoyancy(Load):
    immersion: Immersion
    gravity: Floats
    displaced_mass: Floats  # of each solid, when all of it is under
    center: FloatRows

    @property
    def source(self) -> str:
        return "buoyancy"

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _lift)]


@Callback
def _lift(scene: Scene, buoyancy: Buoyancy) -> None:
    immersion = buoyancy.immersion
    clear(buoyancy.wrenches)
    for solid in range(immersion.body.size):
        mass = immersion.wet[solid] * buoyancy.displaced_mass[solid]
        force = -mass * to_solid(immersion, solid, load(buoyancy.gravity, 0))
        center = load(buoyancy.center[solid], 0) + load(immersion.wet_center[solid], 0)
        add_wrench(immersion, scene.bodies, solid, buoyancy.wrenches, force, cross(center, force))
