"""Shares a dipole among a model's magnetorquers, and unloads its wheels with them."""

from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats
from onorbit.base.kernel import Callback, clear, routine
from onorbit.base.keys import KeyProblem
from onorbit.base.vec import Vec, cross, dot, load, store, times
from onorbit.control.base.actuation import SPARE_SHARE, BaseLaw
from onorbit.control.base.allocators.allocator import TORQUE, share_in_reach
from onorbit.control.base.keys import BaseKeys
from onorbit.control.base.stack import in_base
from onorbit.control.context import ControlContext, below
from onorbit.control.symmetric import add_outer_product, solve_with_ridge
from onorbit.model.description import SCOPE
from onorbit.parts.magnetorquers.law import Dipoles, field_at, is_faulty
from onorbit.parts.magnetorquers.magnetorquers import Magnetorquers
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import TICK, Scene


class Coils(Block):
    """The magnetorquers of one model."""

    law: Dipoles
    first: int  # of the law's rows
    detects_faults: bool
    columns: FloatRows  # scratch, as is the next: each one's greatest dipole in world, or zero if it is left out
    gram: Floats

    def let_go(self) -> None:
        self.law.command[self.first : self.first + len(self.columns)] = 0.0


def _magnetorquers_of(context: ControlContext, model: str) -> Magnetorquers | None:
    device = context.parts.devices.get(f"{model}{SCOPE}magnetorquers")
    return device if isinstance(device, Magnetorquers) else None


def take_coils(context: ControlContext, model: str, detects_faults: bool) -> tuple[Coils, frozenset[str]]:
    """Return them, and what a controller that commands them claims."""
    if (device := _magnetorquers_of(context, model)) is None:
        raise KeyProblem(f"'{model}' has no magnetorquers", "Give them in the model's entry.")
    rows, scratch = device._rows, {"columns": np.zeros((len(device.names), 3)), "gram": np.zeros(9)}
    coils = Coils(law=device._law, first=rows.start, detects_faults=detects_faults, **scratch)
    return coils, frozenset(device.commands["dipoles"]._claims)


def unloading_coils(context: ControlContext, model: str, keys: BaseKeys) -> tuple[Coils | None, frozenset[str]]:
    """As `take_coils`, if it is magnetorquers that unload this controller's wheels."""
    if keys.unloading_from and not keys.unloading:
        raise KeyProblem("needs `unloading`", "Add `unloading`, or remove it.", ["unloading_from"])
    chosen = keys.unloading_from or ("magnetorquers" if _magnetorquers_of(context, model) else "thrusters")
    if not keys.unloading or chosen == "thrusters":
        return None, frozenset()
    with below("unloading_from"):
        return take_coils(context, model, keys.detect_faults)


@routine
def command_dipole(scene: Scene, coils: Coils, wanted_world: Vec) -> tuple[Vec, bool]:
    """By least squares in units of each one's limit. Return the dipole in world, and whether it had to be shortened."""
    law, gram, stuck, size = coils.law, coils.gram, Vec(0, 0, 0), 0.0
    clear(gram)
    for coil in range(len(coils.columns)):
        row = coils.first + coil
        axis = times(scene.bodies.rotation[law.bodies[row]], load(law.axes[row], 0))
        column = law.max_dipoles[row] * axis
        if coils.detects_faults and is_faulty(scene, law, row):
            stuck, column = stuck + law.fault_dipole[row] * axis, Vec(0, 0, 0)
        store(coils.columns[coil], 0, column)
        size += dot(column, column)
        add_outer_product(gram, column)
    weights, effort, given = solve_with_ridge(gram, size, wanted_world - stuck), 1.0, stuck
    for coil in range(len(coils.columns)):
        effort = max(effort, abs(dot(load(coils.columns[coil], 0), weights)))
    for coil in range(len(coils.columns)):
        row, column = coils.first + coil, load(coils.columns[coil], 0)
        level = dot(column, weights) / effort
        law.command[row], given = level * law.max_dipoles[row], given + level * column
    return given, effort > 1.0


class Unloader(Component):
    """The cross-product law m = k·h × B / |B|², whose torque is −k times the part of h that lies across the field.

    Attach it after the control law, which finds the stored momentum h.
    """

    law: BaseLaw
    coils: Coils
    gain: float  # 1/s

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _unload, self.law.period)]


@Callback
def _unload(scene: Scene, unloader: Unloader) -> None:
    actuation, stack, dipole = unloader.law.actuation, unloader.law.actuation.stack, Vec(0, 0, 0)
    if not unloader.law.active:
        return
    field = field_at(scene, unloader.coils.law, load(stack.center, 0))
    if dot(field, field) and not stack.is_anchored:
        stored = times(scene.bodies.rotation[stack.base], load(actuation.stored, 0))
        dipole = (unloader.gain / dot(field, field)) * cross(stored, field)
        torque = in_base(scene, stack, cross(dipole, field))
        dipole = share_in_reach(actuation.wheels, TORQUE, torque / SPARE_SHARE) * dipole
    command_dipole(scene, unloader.coils, dipole)
