"""Gives a link its modes, from a structures team's table or from a wing's first frequencies, and its named points."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.pose import Pose, Vector
from onorbit.model.description import SCOPE, Axis, Inertial, Joint, Link, Model, Modes
from onorbit.parts.flexure.beams import cantilever_roots
from onorbit.parts.flexure.keys import ModeKeys, WingKeys

ROUNDING = 1e-3  # by which the modes may exceed the link, as a table with few digits makes them
MOST_SHARE = 1 - 1e-6  # of the link's mass or inertia that is left to them then
ALIKE = 0.05  # the share by which two moments of inertia may differ
NEARLY_ALONG = math.cos(math.radians(15))
_PARTS = [f"{quantity} {axis}" for quantity in ("mass along", "inertia about") for axis in "xyz"]
_RIDING_AXES = tuple(Axis(axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)) * 2)


def with_modes(
    model: Model,
    link: Link,
    given: Sequence[tuple[ModeKeys, Location]] | WingKeys,
    points: Mapping[str, Vector],
    where: Callable[..., Location],
) -> Model:
    """On a wing every child rides. Otherwise those do whose shapes are given."""
    children = {joint.child: joint for joint in model.joints if joint.parent == link.name and joint.child}
    for name in points.keys() & model.names:
        mend = "Choose another name. A child link needs no entry here: its point is its joint's origin."
        raise InputError(f"the model has a '{name}' already", where("points", name), mend)
    places = {**points, **{name: (link.pose.inverse() @ joint.pose).position for name, joint in children.items()}}
    if isinstance(given, WingKeys):
        modes, riders = _wing_modes(link.inertial, given, list(places.values()), where("wing")), list(places)
    else:
        riders = _riders(given, places, points)
        modes = _listed_modes(link, given, riders, places)
    names = {rider: rider if rider in points else f"{link.name}{SCOPE}{rider}" for rider in riders}
    added = [Link(names[rider], link.pose @ Pose(places[rider]), where=link.where) for rider in riders]
    riding = [
        Joint(each.name, "riding", link.name, each.name, each.pose, _RIDING_AXES, where=link.where) for each in added
    ]
    joints = [
        replace(joint, parent=names[joint.child])
        if joint.child in names and joint is children.get(joint.child)
        else joint
        for joint in model.joints
    ]
    modal = replace(link, modes=replace(modes, joints=tuple(names.values())))
    links = [modal if each.name == link.name else each for each in model.links]
    return replace(model, links=(*links, *added), joints=(*joints, *riding))


def _riders(
    given: Sequence[tuple[ModeKeys, Location]], places: Mapping[str, Vector], points: Mapping[str, Vector]
) -> list[str]:
    riders = list(dict.fromkeys([*points, *(name for mode, _ in given for name in mode.shapes)]))
    for number, (mode, at) in enumerate(given, 1):
        for name in riders:
            if name in mode.shapes and name not in places:
                mend = f"Add it to `points`. {list_choices(name, places)}"
                raise InputError(f"mode {number} has a shape at '{name}', which is no point or child link", at, mend)
            if name not in mode.shapes and name in places:
                raise InputError(f"mode {number} has no shape at '{name}'", at, "Give it one, if only of zeros.")
    return riders


def rigid_mass(inertial: Inertial) -> Array:
    """Return the 6 × 6 mass matrix about the link's origin, translation first."""
    arm = np.cross(np.eye(3), inertial.center)
    return inertial.mass * np.block([[np.eye(3), -arm], [arm, inertial.inertia / inertial.mass - arm @ arm]])


def _listed_modes(
    link: Link, given: Sequence[tuple[ModeKeys, Location]], riders: Sequence[str], places: Mapping[str, Vector]
) -> Modes:
    modes, rigid = [mode for mode, _ in given], rigid_mass(link.inertial)
    rigid += 1e-12 * np.trace(rigid) * np.eye(6)
    participation, root = np.array([mode.participation for mode in modes]), np.linalg.cholesky(rigid)
    scaled = np.linalg.solve(root, participation.T)
    for count, (mode, at) in enumerate(given, 1):
        if (share := np.linalg.norm(scaled[:, :count], 2) ** 2) > 1 + ROUNDING:
            shares = (participation[:count] ** 2).sum(axis=0) / rigid.diagonal()
            what = _PARTS[shares.argmax()] if shares.max() > 1 else "mass and inertia, taken together"
            cause = (
                f"with mode {count} ({mode.frequency:g} Hz), the modes of '{link.name}' hold "
                f"{100 * (shares.max() if shares.max() > 1 else share):.4g} % of its {what}"
            )
            raise InputError(cause, at, "Check that they are mass-normalised, in its axes and about its origin.")
    participation *= math.sqrt(MOST_SHARE / max(share, MOST_SHARE))
    if riders:
        farthest = max(riders, key=lambda name: math.hypot(*places[name]))
        tips = np.array([mode.shapes[farthest] for mode in modes])
    else:  # the rigid motion that has the same momentum, at the centre of mass
        tips = np.linalg.solve(rigid, participation.T).T
        tips[:, :3] += np.cross(tips[:, 3:], link.inertial.center)
    return Modes(
        np.array([math.tau * mode.frequency for mode in modes]),
        np.array([mode.damping_ratio for mode in modes]),
        participation,
        np.ascontiguousarray(tips),
        (),
        np.array([[mode.shapes[name] for name in riders] for mode in modes]).reshape(len(modes), -1),
    )


def _plate_axes(inertial: Inertial) -> Array:
    """Return the principal axes, the normal last. Where two moments are alike, rounding must not choose them."""
    moments, axes = np.linalg.eigh(inertial.inertia)

    def turn(pair: list[int], towards: Array) -> None:
        if (size := np.linalg.norm(parts := towards @ axes[:, pair])) > 1e-6:
            axes[:, pair] = axes[:, pair] @ np.array([parts, [-parts[1], parts[0]]]).T / size

    if moments[1] - moments[0] < ALIKE * moments[1]:  # a square: it points to its centre, along a link's axis if nearly
        center = np.array(inertial.center)
        nearest = np.eye(3)[np.abs(center).argmax()]
        turn([0, 1], nearest if abs(nearest @ center) > NEARLY_ALONG * np.linalg.norm(center) else center)
    elif moments[2] - moments[1] < ALIKE * moments[0] + 1e-6 * moments[2]:  # a bar: z is its normal, or else y
        turn([2, 1], np.eye(3)[2 if abs(axes[2, 0]) < 0.7 else 1])
    return axes


def _wing_modes(inertial: Inertial, keys: WingKeys, places: Sequence[Vector], where: Location) -> Modes:
    """Those of the uniform plate that has the link's mass and inertia, clamped at the edge nearest to its origin."""
    axes, center, mass = _plate_axes(inertial), np.array(inertial.center), inertial.mass
    moments = (axes.T @ inertial.inertia @ axes).diagonal()
    outward = int(np.abs(center @ axes).argmax())
    span, normal = axes[:, outward] * np.sign(center @ axes[:, outward]), axes[:, 1 if outward == 2 else 2]
    normal = normal * np.sign(normal[np.abs(normal).argmax()])
    length = math.sqrt(max(12 * (moments.sum() / 2 - moments[outward]) / mass, 0.0))
    if center @ span < 0.25 * length or not length:
        mend = "Put the link's origin at the wing's root, or give `modes`."
        raise InputError("cannot tell which edge is the root, as the centre of mass is near the origin", where, mend)
    root = center - span * length / 2
    arms = np.array([root + span * length, *places]) - root
    out = np.clip(arms @ span / length, 0, 1)
    across = arms - np.outer(out * length, span)
    rows = []
    for first, direction in ((keys.out_of_plane, normal), (keys.in_plane, np.cross(normal, span))):
        for beta in (roots := cantilever_roots(keys.count)) if first else ():
            sigma, x = (math.cos(beta) + math.cosh(beta)) / (math.sin(beta) + math.sinh(beta)), beta * out
            shape = np.cosh(x) - np.cos(x) - sigma * (np.sinh(x) - np.sin(x))
            slope = beta / length * (np.sinh(x) + np.sin(x) - sigma * (np.cosh(x) - np.cos(x)))
            turns = np.outer(slope, np.cross(span, direction)) / math.sqrt(mass)
            moves = np.outer(shape, direction) / math.sqrt(mass) + np.cross(turns, across)
            force = math.sqrt(mass) * 2 * sigma / beta * direction
            torque = np.cross(root, force) + math.sqrt(mass) * 2 * length / beta**2 * np.cross(span, direction)
            rows.append((first * (beta / roots[0]) ** 2, [*force, *torque], np.hstack([moves, turns])))
    for odd in range(1, 2 * keys.count, 2) if keys.torsion and moments[outward] > 0 else ():
        turns = np.outer(math.sqrt(2 / moments[outward]) * np.sin(odd * math.pi / 2 * out), span)
        torque = math.sqrt(8 * moments[outward]) / (odd * math.pi) * span
        rows.append((odd * (keys.torsion or 0), [0, 0, 0, *torque], np.hstack([np.cross(turns, across), turns])))
    frequencies, participation, shapes = map(np.array, zip(*sorted(rows, key=lambda row: row[0]), strict=True))
    ratios, tips = np.full(len(rows), keys.damping_ratio), shapes[:, 0].copy()
    return Modes(math.tau * frequencies, ratios, participation, tips, (), shapes[:, 1:].reshape(len(rows), -1))
