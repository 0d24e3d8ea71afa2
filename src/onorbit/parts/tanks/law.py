"""Propellant in the flat state, and the mass, centre of mass and inertia that it gives its link at every stage.

MuJoCo wants an inertia as principal moments and axes. The moments are exact about axes that are held through a step,
and Jacobi rotations turn those axes after the inertia between steps.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Bytes, Continuous, Discrete, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, accumulate, dot, load, quaternion_product, store, times, turn
from onorbit.parts.mounts import Carriers
from onorbit.parts.tanks.liquid import AXIS, RADIUS, pendulum_of
from onorbit.physics.hooks import NOTHING, Component, Hook, expect_nothing
from onorbit.physics.scene import AFTER_STEP, PLACE, PLAN, TICK, Scene

# A row of `principal_axes`: the principal axes in its link's frame, as a quaternion (w, x, y, z) and one by one.
QUATERNION, AXES = 0, 4
FRAME_SIZE = 13

PRODUCT_TOLERANCE = 1e-6  # of the moments' sum: a smaller product of inertia is let be
MAX_ROTATIONS = 12
ROUND_OFF = 1e-13  # of a tank's first load: what rounding leaves after its last step


class Propellant(Component):
    _saved_as = "propellant"

    kilograms: Continuous  # in each tank
    kilograms_derivative: Floats = NOTHING
    principal_axes: Discrete[FloatRows]  # per carrier
    carriers: Carriers
    first_loads: Floats
    offsets: FloatRows  # of each tank from its link's dry centre of mass
    gyrations: Floats  # m²: its own inertia per kg
    liquids: FloatRows
    blow_downs: FloatRows  # by how much its gas has swollen once it is empty, and the polytropic exponent
    bodies: Ints
    positions: FloatRows  # of its centre, in its link's frame
    links: Ints  # the rest of this group are per carrier
    dry_masses: Floats
    dry_link_masses: Floats
    dry_centers: FloatRows
    dry_inertias: FloatRows  # 3 × 3, in the link's axes
    inertias: Discrete[FloatRows]  # with the propellant
    upstream: IntRows  # (body, tank) for each body whose subtree holds the tank
    dry_subtree_masses: Floats

    link_masses: Floats  # views of the engine's and MuJoCo's
    subtree_masses: Floats
    centers: FloatRows
    orientations: FloatRows
    geoms: Ints  # those of the carriers
    body_same_frames: Bytes  # flags of frames that coincide with an inertial frame, which `mj_setConst` sets again
    geom_same_frames: Bytes

    def hooks(self) -> Sequence[Hook]:
        hooks = [Hook(TICK, _follow_axes), Hook(PLACE, _weigh), Hook(AFTER_STEP, _round_to_empty)]
        return [*hooks, Hook(PLAN, expect_nothing)]  # the rockets keep steps short while anything flows


@Callback
def _weigh(scene: Scene, tanks: Propellant) -> None:
    carriers, kilograms = tanks.carriers, tanks.kilograms
    for carrier in range(carriers.bodies.size):
        body, inertia = carriers.bodies[carrier], tanks.inertias[carrier]
        for entry in range(9):
            inertia[entry] = tanks.dry_inertias[carrier, entry]
        carried, moment = 0.0, Vec(0, 0, 0)
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            tank = carriers.members[member]
            offset, liquid = load(tanks.offsets[tank], 0), tanks.liquids[tank]
            if liquid[RADIUS]:  # two masses on its axis
                share, _, bob, rest, _ = pendulum_of(liquid, kilograms[tank])
                offset += (rest + share * (bob - rest)) * load(liquid, AXIS)
                _add_ball(inertia, kilograms[tank] * share * (1 - share), (bob - rest) * load(liquid, AXIS), 0.0)
            carried, moment = carried + kilograms[tank], moment + kilograms[tank] * offset
            _add_ball(inertia, kilograms[tank], offset, tanks.gyrations[tank])
        mass = tanks.dry_masses[carrier] + carried
        shift = (1.0 / mass if mass > 0.0 else 0.0) * moment
        _add_ball(inertia, -mass, shift, 0.0)
        scene.bodies.mass[body], tanks.body_same_frames[body] = mass, 0
        tanks.link_masses[tanks.links[carrier]] = tanks.dry_link_masses[carrier] + carried
        store(tanks.centers[body], 0, load(tanks.dry_centers[carrier], 0) + shift)
        frame = tanks.principal_axes[carrier]
        for part in range(4):
            tanks.orientations[body, part] = frame[QUATERNION + part]
        for axis in range(3):
            scene.bodies.principal_inertia[body, axis] = _entry(inertia, frame, axis, axis)
    for geom in tanks.geoms:
        tanks.geom_same_frames[geom] = 0
    upstream = tanks.upstream
    for row in range(len(upstream)):
        tanks.subtree_masses[upstream[row, 0]] = tanks.dry_subtree_masses[upstream[row, 0]]
    for row in range(len(upstream)):
        tanks.subtree_masses[upstream[row, 0]] += kilograms[upstream[row, 1]]


@inlined
def propellant_center(tanks: Propellant, tank: int) -> Vec:
    """In its link's frame."""
    if not tanks.liquids[tank, RADIUS]:
        return load(tanks.positions[tank], 0)
    share, _, bob, rest, _ = pendulum_of(tanks.liquids[tank], tanks.kilograms[tank])
    return load(tanks.positions[tank], 0) + (rest + share * (bob - rest)) * load(tanks.liquids[tank], AXIS)


@inlined
def pressure_of(tanks: Propellant, tank: int, kilograms: float) -> float:
    """As a share of the first. The gas follows p·Vⁿ = constant."""
    swelling, exponent = tanks.blow_downs[tank]
    if swelling == 1.0 or not tanks.first_loads[tank]:
        return 1.0
    return (1.0 + (swelling - 1.0) * max(1.0 - kilograms / tanks.first_loads[tank], 0.0)) ** -exponent


@inlined
def _add_ball(inertia: Floats, mass: float, at: Vec, gyration: float) -> None:
    diagonal = mass * (dot(at, at) + gyration)
    accumulate(inertia, 0, Vec(diagonal, 0, 0) - mass * at.x * at)
    accumulate(inertia, 3, Vec(0, diagonal, 0) - mass * at.y * at)
    accumulate(inertia, 6, Vec(0, 0, diagonal) - mass * at.z * at)


@inlined
def _entry(inertia: Floats, frame: Floats, row: int, column: int) -> float:
    """Of the inertia in those axes."""
    return dot(load(frame, AXES + 3 * row), times(inertia, load(frame, AXES + 3 * column)))


@Callback
def _follow_axes(scene: Scene, tanks: Propellant) -> None:
    for carrier in range(len(tanks.inertias)):
        inertia, frame = tanks.inertias[carrier], tanks.principal_axes[carrier]
        for _ in range(MAX_ROTATIONS):
            largest, pivot = PRODUCT_TOLERANCE * abs(inertia[0] + inertia[4] + inertia[8]), -1
            for axis in range(3):
                product = abs(_entry(inertia, frame, (axis + 1) % 3, (axis + 2) % 3))
                if product > largest:
                    largest, pivot = product, axis
            if pivot < 0:
                break
            _rotate(inertia, frame, pivot)


@inlined
def _rotate(inertia: Floats, frame: Floats, pivot: int) -> None:
    """Turn the axes about one of them, so that the other two have no product of inertia."""
    i, j = (pivot + 1) % 3, (pivot + 2) % 3
    difference = _entry(inertia, frame, i, i) - _entry(inertia, frame, j, j)
    half = 0.25 * math.atan(2.0 * _entry(inertia, frame, i, j) / difference)
    swing = math.sin(half) * load(frame, AXES + 3 * pivot)
    imaginary, real = quaternion_product(swing, math.cos(half), load(frame, QUATERNION + 1), frame[QUATERNION])
    scale = 1.0 / math.sqrt(real * real + dot(imaginary, imaginary))
    imaginary, real = scale * imaginary, scale * real
    frame[QUATERNION] = real
    store(frame, QUATERNION + 1, imaginary)
    store(frame, AXES, turn(imaginary, real, Vec(1, 0, 0)))
    store(frame, AXES + 3, turn(imaginary, real, Vec(0, 1, 0)))
    store(frame, AXES + 6, turn(imaginary, real, Vec(0, 0, 1)))


@Callback
def _round_to_empty(scene: Scene, tanks: Propellant) -> None:
    for tank in range(tanks.kilograms.size):
        if tanks.kilograms[tank] < ROUND_OFF * tanks.first_loads[tank]:
            tanks.kilograms[tank] = 0.0
