"""Words for what the step loop met: overlaps at the start, substeps, and why a run failed."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.notes import Notes
from onorbit.physics.brakes import JOLT_TIME
from onorbit.physics.integrator import Integrator
from onorbit.physics.long_steps import LongSteps
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import DIVERGED, Scene

NOTABLE_OVERLAP = 1e-3  # m
NOTABLE_SPEED = 1e-3  # rad/s or m/s
MAX_OVERLAPS_NAMED = 5


@runtime_checkable
class EasesItsOwnStiffness(Protocol):
    def summary_lines(self, link_name: Callable[[int], str]) -> list[str]: ...


def note_overlaps(mechanism: Mechanism, data: mujoco.MjData, notes: Notes) -> None:
    depths: dict[tuple[str, str], float] = {}
    for geoms, distance in sorted(zip(data.contact.geom.tolist(), data.contact.dist, strict=True), key=lambda c: c[1]):
        if -distance > NOTABLE_OVERLAP and len(depths) < MAX_OVERLAPS_NAMED:
            first, second = (mechanism.link_name(body) for body in mechanism.model.geom_bodyid[geoms])
            depths.setdefault((first, second), -distance)
    for (first, second), depth in depths.items():
        text = (
            f"'{first}' and '{second}' overlap by {depth:.3g} m at the start. They are not pushed apart, but can go "
            "no deeper. Move one, or set `environment.contacts: false`"
        )
        notes.add("warning", text)


def note_sudden_stops(mechanism: Mechanism, velocity: Array, impulses: Array, notes: Notes) -> None:
    for dof in np.flatnonzero((impulses != 0) & (abs(velocity) > NOTABLE_SPEED)).tolist():
        text = (
            f"a brake stopped {mechanism.describe_dof(dof)} at once. Its impulse is read as a load that lasts "
            f"{JOLT_TIME:g} s, which is not physical. Give the joint's drive a `brake_torque`"
        )
        notes.add("warning", text)


def note_endless_planes(mechanism: Mechanism, notes: Notes) -> None:
    model = mechanism.model
    for body in dict.fromkeys(model.geom_bodyid[model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE]):
        name = mechanism.link_name(body)
        text = (
            f"'{name}' is an endless, solid plane that does not turn with the orbit, so whatever stays near lvlh's "
            "origin will strike it. Remove it from the world, or set `environment.contacts: false`"
        )
        notes.add("warning", text, mechanism.links[name].link.where)


def explain(mechanism: Mechanism, scene: Scene, integrator: Integrator, engine_message: str) -> str:
    when = f"at {scene.tick * scene.step:.6g} s"
    if scene.failure != DIVERGED:
        return (
            f"The run stopped {when}, because MuJoCo reported: {engine_message or 'a warning'} "
            "Look for shapes that overlap, too many contacts, or links with next to no mass."
        )
    dof = integrator.runaway
    speed = abs(integrator.step_start[scene.dofs.position.size + dof])
    unit = "rad/s" if scene.dofs.is_angular[dof] else "m/s"
    return (
        f"The run diverged {when}: {mechanism.describe_dof(dof)} ran away from {speed:.3g} {unit}. "
        "If a servo or controller drives it, lower the gains, raise the controller's rate or set an effort limit. "
        "Otherwise check the masses and inertias there."
    )


def describe_long_steps(long: LongSteps, scene: Scene) -> str:
    fixed = f"{scene.tick - long.ticks_spanned:,} of {scene.step:g} s"
    if not long.count:
        return f"No step could be long, so it took {fixed}: servos, contacts or controllers needed every one."
    return f"It took {long.count:,} automatic steps of up to {long.longest * scene.step:.4g} s, and {fixed}."


def describe_stepping(mechanism: Mechanism, integrator: Integrator) -> list[str]:
    if integrator.most_substeps == 1:
        return []
    subject = f", for {mechanism.describe_dof(integrator.hardest_dof)}" if integrator.hardest_dof >= 0 else ""
    return [f"A step took up to {integrator.most_substeps:,} substeps{subject}."]


def describe_misses(mechanism: Mechanism, integrator: Integrator) -> list[str]:
    """Name what could not be followed, the earliest first."""
    times, texts = integrator.missed_dofs, []
    for dof in np.argsort(times, kind="stable")[: integrator.miss_count].tolist():
        subject = f"the motion of {mechanism.describe_dof(dof)}" if dof < times.size - 1 else "the state of a part"
        texts.append(
            f"from {times[dof]:.6g} s on, {subject} could not always be followed to the tolerance, even in substeps of "
            f"{integrator.floor:.2g} s. Look there for a very stiff spring, a link with next to no mass or a force "
            "that switches without end. A `step` under 0.01 s allows shorter substeps"
        )
    return texts
