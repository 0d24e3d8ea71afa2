"""Turns a link into a beam: rigid sections, joined by springs at the Gauss points of its length.

With the spring EI / w at a point of weight w, the energy is the Gauss quadrature of the true beam's. So the tip's
deflection under a load is exact, frequencies converge fast, and large deflections and spin stiffening come for free.
"""

import functools
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, as_vector
from onorbit.model.description import Axis, Beam, Inertial, Joint, Link, Model
from onorbit.model.meshes.slicing import sliced
from onorbit.parts.flexure.keys import BeamKeys

FEWEST_HINGES, MOST_HINGES = 4, 24
FREQUENCY_ERROR = 0.004  # the share by which a frequency of the sections may differ from the true beam's
LEAST_GYRATION = 1e-4  # of the length: the section's radius of gyration, if the file gives it no inertia about x
NOTABLE_MISFIT = 0.02  # of the length, or of the inertia


def cantilever_roots(count: int) -> Array:
    """Return the roots βL of cos βL · cosh βL = −1."""
    roots = (np.arange(count) + 0.5) * math.pi
    for _ in range(8):
        roots += (np.cos(roots) + 1 / np.cosh(roots)) / (np.sin(roots) + np.tanh(roots) / np.cosh(roots))
    return roots


def with_beam(model: Model, link: Link, keys: BeamKeys, where: Location, notes: Notes) -> Model:
    mass, length = link.inertial.mass, keys.length
    polar = max(link.inertial.inertia[0, 0], mass * (LEAST_GYRATION * length) ** 2)
    _note_misfit(link, length, polar, where, notes)
    by_bending = math.sqrt(min(keys.bending_stiffness) / (mass * length**3))  # ω for (βL)² = 1
    top = math.tau * keys.max_frequency if keys.max_frequency else by_bending * cantilever_roots(3)[2] ** 2
    count = _hinge_count(top / by_bending, top / math.sqrt(keys.torsional_stiffness / (polar * length)))
    if count is None:
        cause = f"would need more than {MOST_HINGES} sections to be right up to {top / math.tau:.3g} Hz"
        raise InputError(cause, where, "Give a lower `max_frequency`, or check `torsional_stiffness` and its `ixx`.")
    places, weights = (length * values for values in _gauss(count))
    beam = Beam(length, tuple(places.tolist()), keys.damping_ratio, top, link.inertial)
    names = beam.section_names(link.name)
    for name in set(names[1:]) & model.names:
        raise InputError(f"needs the name '{name}' for a section", where, "Rename what has it.")
    visuals, collisions = sliced(link.visuals, beam.hinges), sliced(link.collisions, beam.hinges)
    sections = [
        replace(link, name=name, inertial=_section(mass, polar, length, *ends), visuals=seen, collisions=solid)
        for name, ends, seen, solid in zip(names, pairwise([0, *beam.hinges, length]), visuals, collisions, strict=True)
    ]
    sections = [replace(sections[0], beam=beam), *(replace(each, wetted=link.wetted and ()) for each in sections[1:])]
    rigidities = zip(np.eye(3).tolist(), (keys.torsional_stiffness, *keys.bending_stiffness), strict=True)
    axes = [
        Axis(as_vector(axis), stiffness=value, damping=2 * keys.damping_ratio / top * value)
        for axis, value in rigidities
    ]
    hinges = [
        Joint(child, "bending", parent, child, link.pose @ Pose((place, 0, 0)), _over(axes, weight), where=where)
        for (parent, child), place, weight in zip(pairwise(names), beam.hinges, weights.tolist(), strict=True)
    ]

    def rehung(joint: Joint) -> Joint:
        section = sections[0].section_at((link.pose.inverse() @ joint.pose).position)
        parent, child = (section if end == link.name else end for end in (joint.parent, joint.child))
        return joint if joint is holder else replace(joint, parent=parent, child=child)

    holder = next((joint for joint in model.joints if joint.child == link.name), None)
    if holder and (along := (link.pose.inverse() @ holder.pose).position[0]) > NOTABLE_MISFIT * length:
        text = f"'{link.name}' is clamped at its origin, though joint '{holder.name}' is {along:.3g} m along the beam"
        notes.add("warning", f"{text}. To hold it there, make each side a link and a beam of its own", where)
    links = [each for old in model.links for each in (sections if old.name == link.name else [old])]
    tanks = tuple(
        replace(tank, position=tank.position or (length / 2, 0.0, 0.0)) if tank.link == link.name else tank
        for tank in model.actuators.tanks
    )
    joints = (*map(rehung, model.joints), *hinges)
    return replace(model, links=tuple(links), joints=joints, actuators=replace(model.actuators, tanks=tanks))


def _over(axes: list[Axis], weight: float) -> tuple[Axis, ...]:
    return tuple(replace(axis, stiffness=axis.stiffness / weight, damping=axis.damping / weight) for axis in axes)


def _section(mass: float, polar: float, length: float, start: float, end: float) -> Inertial:
    share = (end - start) / length
    across = mass * (end - start) ** 2 / 12 + polar / 2
    return Inertial(share * mass, ((start + end) / 2, 0.0, 0.0), share * np.diag([polar, across, across]))


def _note_misfit(link: Link, length: float, polar: float, where: Location, notes: Notes) -> None:
    given, uniform = link.inertial, _section(link.inertial.mass, polar, length, 0, length)
    shift, change = math.dist(given.center, uniform.center), np.abs(given.inertia - uniform.inertia).max()
    if shift > NOTABLE_MISFIT * length or change > NOTABLE_MISFIT * uniform.inertia.max():
        text = (
            f"as a uniform beam along x, '{link.name}' has its centre of mass {shift:.3g} m from the file's, and an "
            f"inertia that differs by up to {change:.3g} kg·m². Check its `length` and its axes"
        )
        notes.add("warning", text, where)


def _gauss(count: int) -> tuple[Array, Array]:
    places, weights = np.polynomial.legendre.leggauss(count)
    return (places + 1) / 2, weights / 2


def _hinge_count(bending: float, twisting: float) -> int | None:
    """Return the fewest hinges that get every mode right up to a frequency, or None if there would be too many.

    That frequency is given twice: over √(EI / mL³) for bending, and over √(GJ / IL) for twisting.
    """
    wanted = cantilever_roots(MOST_HINGES) ** 2, (np.arange(MOST_HINGES) + 0.5) * math.pi
    # A load at the tip lowers each mode, by up to nearly the gap to the one before. So the next one counts too.
    needed = [
        1 + int(np.searchsorted(exact, 0.999 * top)) for exact, top in zip(wanted, (bending, twisting), strict=True)
    ]
    for count in range(max(FEWEST_HINGES, *needed), MOST_HINGES + 1):
        errors = (
            found[:n] / exact[:n] - 1 for found, exact, n in zip(_frequencies(count), wanted, needed, strict=True)
        )
        if all(np.abs(each).max() < FREQUENCY_ERROR for each in errors):
            return count
    return None


@functools.cache
def _frequencies(count: int) -> tuple[Array, Array]:
    """Of bending and of twisting, for a beam whose length, mass and stiffness are 1."""
    places, weights = _gauss(count)
    outer, gap = 1 - np.maximum.outer(places, places), abs(np.subtract.outer(places, places))
    scales = np.sqrt(np.outer(weights, weights))
    bending, twisting = (
        np.linalg.eigvalsh(mass * scales)[::-1] ** -0.5 for mass in (outer**3 / 3 + gap * outer**2 / 2, outer)
    )
    return bending, twisting
