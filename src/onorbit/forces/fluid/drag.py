"""Drag in a dense fluid. Each windward patch gets −½ ρ C_D (n·v) v dA, with v its own velocity through the fluid."""

import math
from collections.abc import Sequence

from onorbit.base.block import FloatRows, Floats, FloatTables, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, cross, dot, each_times, load, norm
from onorbit.forces.fluid.immersion import Immersion, add_wrench, surface_level, to_solid
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import LOCATED, Scene

LEVEL_PATCH_DEPTH = 0.02  # of its width: a level patch gets wet over this depth, and not at once


class FluidDrag(Load):
    """One row per solid, in its frame."""

    immersion: Immersion
    first_patch: Ints
    patches: FloatRows  # centre, then area × outward normal
    coefficients: FloatRows  # ½ ρ C_D for a flow along each axis
    spin_friction: FloatRows  # torque per ω² about each axis
    viscous: FloatTables  # 6 × 6: (torque, force) per twist
    wave_damping: Floats  # force per speed and per √(waterplane × wet share)
    gyration: FloatRows  # m², about each axis
    damping: Floats  # found with the force: its size per speed, which tells how stiff it is

    @property
    def source(self) -> str:
        return "fluid_drag"

    def hooks(self) -> Sequence[Hook]:
        return [Hook(LOCATED, _resist)]


@Callback
def _resist(scene: Scene, drag: FluidDrag) -> None:
    immersion = drag.immersion
    clear(drag.wrenches)
    clear(drag.damping)
    for solid in range(immersion.body.size):
        wet, twist, viscous = immersion.wet[solid], immersion.twist[solid], drag.viscous[solid]
        if wet == 0.0 or drag.first_patch[solid] == drag.first_patch[solid + 1]:
            continue
        spin, up = load(twist, 0), to_solid(immersion, solid, load(immersion.up, 0))
        force, torque, damping = _pressure(drag, solid, up)
        friction = norm(spin) * each_times(load(drag.spin_friction[solid], 0), spin)
        waves = drag.wave_damping[solid] * math.sqrt(immersion.waterplane[solid] * wet)
        rocking = _level(each_times(load(drag.gyration[solid], 0), _level(spin, up)), up)
        force -= wet * _rows_times(viscous, 3, twist) + waves * dot(load(twist, 3), up) * up
        torque -= wet * (_rows_times(viscous, 0, twist) + friction) + waves * rocking
        drag.damping[solid] = damping + waves + wet * max(viscous[3, 3], viscous[4, 4], viscous[5, 5])
        add_wrench(immersion, scene.bodies, solid, drag.wrenches, force, torque)


@routine
def _pressure(drag: FluidDrag, solid: int, up: Vec) -> tuple[Vec, Vec, float]:
    immersion, coefficients = drag.immersion, load(drag.coefficients[solid], 0)
    spin, velocity = load(immersion.twist[solid], 0), load(immersion.twist[solid], 3)
    is_cut, level = immersion.wet[solid] < 1.0, surface_level(immersion, solid)
    is_uniform = coefficients.x == coefficients.y == coefficients.z
    force, torque, damping = Vec(0, 0, 0), Vec(0, 0, 0), 0.0
    for patch in range(drag.first_patch[solid], drag.first_patch[solid + 1]):
        center, area = load(drag.patches[patch], 0), load(drag.patches[patch], 3)
        v = velocity + cross(spin, center)
        swept = dot(area, v)
        if swept > 1e-100:
            share = swept * (coefficients.x if is_uniform else dot(coefficients, each_times(v, v)) / dot(v, v))
            if is_cut:
                share *= _wet_share(area, up, level - dot(center, up))
            force, torque, damping = force - share * v, torque - share * cross(center, v), damping + share
    return force, torque, 2.0 * damping


@inlined
def _wet_share(area: Vec, up: Vec, depth: float) -> float:
    size = norm(area)
    height = math.sqrt(size) * (norm(cross(area, up)) / size + LEVEL_PATCH_DEPTH)
    return min(max(0.5 + depth / height, 0.0), 1.0)


@inlined
def _rows_times(matrix: FloatRows, first: int, twist: Floats) -> Vec:
    product = Vec(0, 0, 0)
    for column in range(6):
        product += twist[column] * load(matrix[column], first)  # it is symmetric
    return product


@inlined
def _level(vector: Vec, up: Vec) -> Vec:
    return vector - dot(vector, up) * up
