"""The frames that each craft has of its own, at its centre of mass.

`sun` has x towards the Sun, and z as near to the ecliptic's north pole as that leaves, so it never flips.
`nadir` has z towards the Earth's centre, y against the normal of the craft's own orbit, and x forward.
`lvlh` has x outward and z along that normal. It needs its model's name, as the bare one is the reference's.

Wherever a frame is given by its body, a negative code stands for one of these. Snapshots keep those codes.
"""

import math

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Floats
from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.kernel import inlined, kernel, routine
from onorbit.base.pose import Pose, Vector, as_unit_quaternion, as_vector
from onorbit.base.vec import Vec, cross, dot, load, norm, store
from onorbit.environment.sun import sun_position
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.physics.engine import Engine
from onorbit.physics.inner_motion import LINEAR, MOMENT
from onorbit.physics.samples import ANGULAR_VELOCITY, MOTION_SIZE, ORIENTATION
from onorbit.physics.scene import Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import ORBIT_POSITION, ORBIT_VELOCITY, slopes, vector

# Each with its axis towards the Sun or the Earth, if pointing at it means that and not its origin.
OWN_FRAMES = {"sun": (1.0, 0.0, 0.0), "nadir": (0.0, 0.0, 1.0), "lvlh": None}
SUN, NADIR, OWN_LVLH = range(3)
FIRST_CODE, CODES_PER_BODY = -8, 8

OBLIQUITY = math.radians(84381.406 / 3600)  # of the ecliptic at J2000, IAU 2006
LEAST_MASS = 1e-30  # kg, so that a craft with no mass has a centre too


def own_frame_code(kind: str, body: int, engine: Engine) -> int:
    """Return the code of a frame of the craft that has this body, and have the timetable hold what it needs."""
    mechanism = engine.mechanism
    check_own_frame(kind, engine.timetable.orbit)
    while mechanism.body_links[parent := mechanism.model.body_parentid[body]] >= 0:
        body = parent
    code = int(FIRST_CODE - CODES_PER_BODY * body - list(OWN_FRAMES).index(kind))
    make_ready(code, engine)
    return code


def check_own_frame(kind: str, orbit: ReferenceOrbit, where: Location = NOWHERE) -> None:
    if kind != "sun" and (orbit.is_free_space or orbit.is_frozen):
        raise InputError(
            f"a craft has no frame '{kind}' without an orbit", where, "Give an `orbit` that is not `fixed`."
        )


def make_ready(code: int, engine: Engine) -> None:
    if code <= FIRST_CODE and (FIRST_CODE - code) % CODES_PER_BODY == SUN:
        engine.timetable.follow_sun()


def own_frame_motion(code: int, engine: Engine) -> Array:
    """Return its motion row in world, as the bodies were last located."""
    motion = np.zeros(MOTION_SIZE)
    write_own_frame(engine.scene, code, motion)
    return motion


def own_axes_at_start(kind: str, orbit: ReferenceOrbit, position: Vector, velocity: Vector) -> tuple[Pose, Vector]:
    """Return the attitude and angular velocity of the frame of a craft that starts so in world."""
    start = orbit.states(np.zeros(1))
    sun = sun_position(orbit.epoch, np.arange(-1.0, 2.0))
    motion = np.zeros(MOTION_SIZE)
    vectors = start.position + position, start.velocity + velocity, start.position, start.acceleration
    _write_axes_at(list(OWN_FRAMES).index(kind), np.vstack([*vectors, sun[1], (sun[2] - sun[0]) / 2]).ravel(), motion)
    return Pose(orientation=as_unit_quaternion(motion[ORIENTATION])), as_vector(motion[ANGULAR_VELOCITY])


@inlined
def is_own_frame(code: int) -> bool:
    return code <= FIRST_CODE


@inlined
def kind_of(code: int) -> int:
    return (FIRST_CODE - code) % CODES_PER_BODY


@inlined
def origin_body(code: int) -> int:
    """The first body of the craft that carries an own frame's origin. Any other code stays as it is."""
    return (FIRST_CODE - code) // CODES_PER_BODY if is_own_frame(code) else code


@inlined
def pointing_axis(code: int) -> Vec:
    """Of `sun` or `nadir`: towards the Sun or the Earth, in the frame's axes."""
    return Vec(1, 0, 0) if kind_of(code) == SUN else Vec(0, 0, 1)


@routine
def locate_own_frame(scene: Scene, code: int) -> tuple[Vec, Vec, float, Vec, Vec]:
    """Return its position, quaternion in two parts, velocity and angular velocity, in world."""
    bodies, table, first = scene.bodies, scene.timetable, origin_body(code)
    origin, mass, moment, momentum = load(bodies.center[first], 0), 0.0, Vec(0, 0, 0), Vec(0, 0, 0)
    for body in range(first, _end_of_craft(scene, first)):
        own, center = bodies.mass[body] + LEAST_MASS, load(bodies.center[body], 0)
        mass, moment = mass + own, moment + own * (center - origin)
        momentum += own * point_velocity(bodies, body, center)
    for host in range(scene.inner_bodies.size):  # slosh and modes
        if first <= scene.inner_bodies[host] < _end_of_craft(scene, first):
            moment, momentum = moment + load(scene.inner[host], MOMENT), momentum + load(scene.inner[host], LINEAR)
    position, velocity = origin + moment / mass, momentum / mass
    reference = vector(table, ORBIT_POSITION)
    r, v = reference + position, vector(table, ORBIT_VELOCITY) + velocity
    if kind_of(code) == SUN:
        imaginary, real, spin = _sun_axes(vector(table, table.sun_channel) - r, slopes(table, table.sun_channel) - v)
    else:
        imaginary, real, spin = _orbital_axes(kind_of(code), r, v, _across(slopes(table, ORBIT_VELOCITY), reference))
    return position, imaginary, real, velocity, spin


@kernel
def write_own_frame(scene: Scene, code: int, motion: Floats) -> None:
    position, imaginary, real, velocity, spin = locate_own_frame(scene, code)
    store(motion, 0, position)
    _write_axes(motion, imaginary, real, spin)
    store(motion, 7, velocity)


@kernel
def _write_axes_at(kind: int, vectors: Floats, motion: Floats) -> None:
    """`vectors` are in eci: the craft's r and v, the reference's r and acceleration, and the Sun's r and v."""
    r, v = load(vectors, 0), load(vectors, 3)
    if kind == SUN:
        imaginary, real, spin = _sun_axes(load(vectors, 12) - r, load(vectors, 15) - v)
    else:
        imaginary, real, spin = _orbital_axes(kind, r, v, _across(load(vectors, 9), load(vectors, 6)))
    _write_axes(motion, imaginary, real, spin)


@routine
def own_frame_accelerations(scene: Scene, code: int, motion: Floats) -> tuple[Vec, Vec]:
    """Return the linear and the angular, given its motion row. That of `sun` is under 1e-10 rad/s², and counts as 0."""
    bodies, dofs, table, first = scene.bodies, scene.dofs, scene.timetable, origin_body(code)
    mass, force = 0.0, Vec(0, 0, 0)
    for body in range(first, _end_of_craft(scene, first)):
        angular, linear, dof = Vec(0, 0, 0), Vec(0, 0, 0), bodies.last_dof[body]
        while dof >= 0:
            speed, rate = dofs.velocity[dof], dofs.acceleration[dof]
            angular += speed * load(dofs.motion_rate[dof], 0) + rate * load(dofs.motion[dof], 0)
            linear += speed * load(dofs.motion_rate[dof], 3) + rate * load(dofs.motion[dof], 3)
            dof = dofs.parent[dof]
        own, center = bodies.mass[body] + LEAST_MASS, load(bodies.center[body], 0)
        linear += cross(angular, center - load(bodies.subtree_center[bodies.root[body]], 0))
        linear += cross(angular_velocity(bodies, body), point_velocity(bodies, body, center))
        mass, force = mass + own, force + own * linear
    if kind_of(code) == SUN:
        return force / mass, Vec(0, 0, 0)
    r, v = vector(table, ORBIT_POSITION) + load(motion, 0), vector(table, ORBIT_VELOCITY) + load(motion, 7)
    turning = cross(r, slopes(table, ORBIT_VELOCITY) + force / mass) - (2.0 * dot(r, v) / dot(r, r)) * cross(r, v)
    return force / mass, turning / dot(r, r)


@inlined
def _end_of_craft(scene: Scene, first: int) -> int:
    """MuJoCo numbers all that hangs from a body straight after it."""
    end = first + 1
    while end < scene.bodies.mass.size and scene.bodies.parent[end] >= first:
        end += 1
    return end


@inlined
def _across(a: Vec, line: Vec) -> Vec:
    return a - (dot(a, line) / dot(line, line)) * line


@routine
def _sun_axes(sight: Vec, sight_rate: Vec) -> tuple[Vec, float, Vec]:
    pole, x = Vec(0, -math.sin(OBLIQUITY), math.cos(OBLIQUITY)), sight / norm(sight)
    side, x_rate = cross(pole, x), _across(sight_rate, x) / norm(sight)
    y = side / norm(side)
    z = cross(x, y)
    imaginary, real = _quaternion_of_axes(x, y, z)
    return imaginary, real, cross(x, x_rate) + (dot(cross(pole, x_rate), z) / norm(side)) * x


@routine
def _orbital_axes(kind: int, r: Vec, v: Vec, push: Vec) -> tuple[Vec, float, Vec]:
    """`push` is the acceleration that turns the orbit's plane. The reference's stands in for the craft's own."""
    z, momentum = -r / norm(r), cross(r, v)
    spin = momentum / dot(r, r)
    if norm(momentum) > 1e-9 * norm(r):
        spin += (dot(push, momentum) / dot(momentum, momentum)) * r
    else:  # on a path that stands still or falls straight, any y will do
        momentum = cross(r, Vec(1, 0, 0) if abs(z.x) < 0.5 else Vec(0, 1, 0))
    y = -momentum / norm(momentum)
    x, y, z = (cross(y, z), y, z) if kind == NADIR else (-z, cross(y, z), -y)
    imaginary, real = _quaternion_of_axes(x, y, z)
    return imaginary, real, spin


@routine
def _quaternion_of_axes(x: Vec, y: Vec, z: Vec) -> tuple[Vec, float]:
    """With w ≥ 0. Each branch has the quaternion times four of a component that is not small."""
    if x.x + y.y + z.z > 0.0:
        imaginary, real = Vec(y.z - z.y, z.x - x.z, x.y - y.x), 1.0 + x.x + y.y + z.z
    elif x.x >= max(y.y, z.z):
        imaginary, real = Vec(1.0 + x.x - y.y - z.z, x.y + y.x, x.z + z.x), y.z - z.y
    elif y.y >= z.z:
        imaginary, real = Vec(x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y), z.x - x.z
    else:
        imaginary, real = Vec(x.z + z.x, y.z + z.y, 1.0 - x.x - y.y + z.z), x.y - y.x
    size = math.copysign(math.sqrt(dot(imaginary, imaginary) + real * real), real)
    return imaginary / size, real / size


@inlined
def _write_axes(motion: Floats, imaginary: Vec, real: float, spin: Vec) -> None:
    store(motion, 3, imaginary)
    motion[6] = real
    store(motion, 10, spin)
