"""The neutral description that every reader produces and the physics consumes.

Names are local to their top-level model; those inside nested models carry the path, as in `arm::wrist`.
Poses hold with every joint at zero. Joints form any graph: loops are allowed, and `None` is the world.
"""

import math
from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import NOWHERE, Location
from onorbit.base.pose import IDENTITY, Pose, Vector
from onorbit.environment.medium import Medium
from onorbit.model.actuators import Actuators
from onorbit.model.ros_interface import Current, RobotInterface
from onorbit.model.shapes import Shape, Texture

SCOPE = "::"


@dataclass(frozen=True)
class Material:
    color: tuple[float, float, float, float] = (0.7, 0.7, 0.7, 1.0)  # RGBA, 0 to 1
    texture: Texture | None = None


@dataclass(frozen=True)
class Visual:
    shape: Shape
    pose: Pose = IDENTITY  # in the link's frame
    material: Material | None = None  # None leaves a mesh its own colours
    name: str = ""


@dataclass(frozen=True)
class Surface:
    """A contact material. It has a stiffness or a modulus, and at most one of restitution and damping."""

    stiffness: float | None = None  # N/mⁿ
    exponent: float = 1.0
    modulus: float | None = None  # E / (1 − ν²) in Pa, for Hertz's law
    radius: float | None = None  # of curvature, likewise. None is the shape's own
    restitution: float | None = None
    damping: float | None = None  # N·s/m


@dataclass(frozen=True)
class Collision:
    """A shape for contact. A mesh touches by its convex hull, or by `pieces` where it has been decomposed."""

    shape: Shape
    pose: Pose = IDENTITY  # in the link's frame
    friction: float = 1.0  # Coulomb coefficient; a contact uses the smaller of its two, as Gazebo does
    name: str = ""
    pieces: tuple[NDArray[np.float64], ...] = ()  # the (n, 3) vertices of each convex piece
    surface: Surface | None = None  # only a scenario gives one
    # What its file says of `stiffness`, `damping` and `restitution`, under those tags. It is unchecked, and often junk.
    stated: tuple["Settings", ...] = field(default=(), compare=False)


@dataclass(frozen=True, eq=False)
class Inertial:
    """Readers hand out only inertias that a real body could have. Zero mass has zero inertia."""

    mass: float = 0.0
    center: Vector = (0.0, 0.0, 0.0)  # in the link's frame
    inertia: NDArray[np.float64] = field(default_factory=lambda: np.zeros((3, 3)))  # about `center`, link axes


@dataclass(frozen=True)
class WettedPart:
    """A solid that a fluid buoys up and resists. Coefficients are along the axes of its shape."""

    shape: Shape
    pose: Pose = IDENTITY  # in the link's frame
    volume: float | None = None  # m³ displaced; None is all that the shape encloses
    center: Vector | None = None  # of that volume, in the shape's frame; None is the shape's centroid
    has_drag: bool = True
    has_added_mass: bool = True
    drag_coefficients: Vector | None = None  # None: the usual one for its shape
    viscous_drag: Vector = (0.0, 0.0, 0.0)  # m/s: the shear stress is density × this × the sliding speed
    in_water: tuple[Vector, Vector] | None = None  # what those two are in water, if they differ there
    dry_in: Literal["air", "water"] | None = None  # a fluid that does not act on it


@dataclass(frozen=True, eq=False)
class Modes:
    """A link's cantilever modes, mass-normalised. Each six are translations and then rotations, in the link's axes."""

    frequencies: NDArray[np.float64]  # rad/s
    damping_ratios: NDArray[np.float64]
    participation: NDArray[np.float64]  # (modes, 6), about the link's origin
    tip_shapes: NDArray[np.float64]  # (modes, 6): of the point whose deflection is reported
    joints: tuple[str, ...]  # the `riding` one of each named point
    shapes: NDArray[np.float64]  # (modes, 6 × points)


@dataclass(frozen=True)
class Beam:
    """Its link is the section at the root. The others are links that have the same frame while it is straight."""

    length: float
    hinges: tuple[float, ...]  # along x
    damping_ratio: float
    top_frequency: float  # rad/s, up to which it is right
    whole: Inertial  # its link's, as it was given

    def section_names(self, link: str) -> list[str]:
        """Each but the first hangs from a `bending` joint of its own name."""
        return [link, *(f"{link}{SCOPE}{number + 1}" for number in range(len(self.hinges)))]


@dataclass(frozen=True)
class Link:
    name: str
    pose: Pose = IDENTITY  # in the top-level model's frame
    inertial: Inertial = field(default_factory=Inertial)
    visuals: tuple[Visual, ...] = ()
    collisions: tuple[Collision, ...] = ()
    self_collide: bool = False
    where: Location = NOWHERE
    wetted: tuple[WettedPart, ...] | None = None  # None: its collision shapes, or failing those its visual ones
    modes: Modes | None = None
    beam: Beam | None = None
    is_weightless: bool = False  # its file switches gravity off
    is_pivot: bool = False  # it is no part, and stands only between two joints of one body
    lacks_visual: bool = False  # one that its file gives was left out, as when its mesh is missing

    def section_at(self, position: Vector) -> str:
        """Return the name of the link that carries what sits at a place in this one's frame."""
        return self.beam.section_names(self.name)[bisect(self.beam.hinges, position[0])] if self.beam else self.name


@dataclass(frozen=True)
class Mimic:
    """position = multiplier × (the position of axis number `axis` of `joint`) + offset."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0
    axis: int = 0


@dataclass(frozen=True)
class Drive:
    """A motor, a gearbox and a brake. All but the gear ratio is at the output."""

    gear_ratio: float = 1.0
    inertia: float = 0.0  # the motor's, times the ratio squared
    stiffness: float | None = None  # None is rigid
    damping: float = 0.0
    backlash: float = 0.0
    efficiency: float = 1.0
    friction: float = 0.0
    viscous_friction: float = 0.0
    brake_torque: float = math.inf


@dataclass(frozen=True)
class Axis:
    """One degree of freedom, in rad and N·m, or in m and N."""

    direction: Vector = (0.0, 0.0, 1.0)  # unit, in the joint's frame
    lower: float = -math.inf
    upper: float = math.inf
    effort_limit: float = math.inf
    speed_limit: float = math.inf
    damping: float = 0.0
    friction: float = 0.0
    stiffness: float = 0.0
    rest_position: float = 0.0  # of the spring
    initial_position: float = 0.0
    mimic: Mimic | None = None
    drive: Drive | None = None
    armature: float = 0.0  # inertia that only this axis's own acceleration meets


JointKind = Literal[
    "fixed", "revolute", "prismatic", "screw", "universal", "planar", "ball", "floating", "bending", "riding"
]
FLEXURES = ("bending", "riding")  # they stand for a link's own flexure, and are no joints to users


@dataclass(frozen=True)
class Joint:
    """Moves `child` against `parent`. A continuous joint is a revolute one with no limits.

    | kind | axes |
    | --- | --- |
    | fixed | none |
    | revolute, prismatic, screw | one; a screw's is its turn |
    | universal | two turns: the first fixed in the parent, the second in the child |
    | planar | two slides in the plane, then the turn about its normal |
    | ball, floating | none, or one that gives only damping, friction and armature |
    | bending | three turns, between two sections of a beam |
    | riding | three slides and three turns, by which a point follows its link's modes |
    """

    name: str
    kind: JointKind
    parent: str | None
    child: str | None
    pose: Pose = IDENTITY  # of the joint's frame, in the top-level model's frame
    axes: tuple[Axis, ...] = ()
    pitch: float = 0.0  # a screw's travel along its axis, in m per rad; positive is right-handed
    where: Location = NOWHERE


@dataclass(frozen=True)
class Settings:
    """An XML element as plain data, for what other layers interpret."""

    tag: str
    text: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    children: tuple["Settings", ...] = ()
    where: Location = NOWHERE


@dataclass(frozen=True)
class Sensor:
    name: str
    kind: str  # SDF's `type`
    link: str
    pose: Pose  # in the link's frame
    settings: Settings
    joint: str | None = None  # set for a sensor declared on a joint; `link` is then the joint's child


PluginRole = Literal[
    "orbit", "ros_control", "thruster", "propeller", "detachable_joint", "mimic", "force", "joint_states", "sensor"
]


@dataclass(frozen=True)
class Plugin:
    name: str
    filename: str
    settings: Settings
    scope: str = ""  # the nested model that declares it; empty for the top level
    role: PluginRole | None = None  # what onorbit does in its place, if anything


@dataclass(frozen=True)
class Hardware:
    """A ros2_control block."""

    name: str
    kind: str  # "system" or "actuator"
    plugin: str
    parameters: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class JointInterface:
    """How a transmission or a ros2_control block commands a joint."""

    joint: str
    commands: tuple[str, ...]  # "position", "velocity" or "effort"
    reduction: float = 1.0
    states: tuple[str, ...] = ()  # those that its ros2_control block lists
    hardware: Hardware | None = None


@dataclass(frozen=True)
class Frame:
    """A named frame that moves with a link, or with the world."""

    name: str
    link: str | None
    pose: Pose  # in the link's frame


@dataclass(frozen=True)
class Submodel:
    name: str  # its whole path, as in `arm::hand`
    pose: Pose  # in the top-level model's frame
    canonical_link: str | None
    source: Path | None = None  # the file that it was included from


@dataclass(frozen=True)
class RayMatrix:
    """The drag rays that OnOrbitROS's `multi_laser_scan` macro asks for."""

    counts: tuple[int, int]
    spacing: tuple[float, float]  # m


@dataclass(frozen=True)
class Animation:
    """A motion that a model of one link follows whatever pushes on it."""

    times: tuple[float, ...]  # s, rising
    poses: tuple[Pose, ...]  # as the file has them: the path moves with the model if a scenario puts that elsewhere
    curve: Literal["linear", "catmull_rom", "spline"]
    playback: Literal["onetime", "repeat", "boomerang"]


@dataclass(frozen=True)
class Model:
    name: str
    links: tuple[Link, ...]
    joints: tuple[Joint, ...] = ()
    canonical_link: str = ""  # whose pose stands for the model's; the root link of a URDF
    pose: Pose = IDENTITY  # of the model's frame, in the world
    static: bool = False  # every link is fixed to the world and no joint moves
    marks_lvlh: bool = False  # a bare marker: held on lvlh, touching and shading nothing
    frames: tuple[Frame, ...] = ()
    submodels: tuple[Submodel, ...] = ()
    sensors: tuple[Sensor, ...] = ()
    plugins: tuple[Plugin, ...] = ()
    interfaces: tuple[JointInterface, ...] = ()
    ray_matrix: RayMatrix | None = None
    actuators: Actuators = field(default_factory=Actuators)
    urdf: str = field(default="", repr=False, compare=False)  # the expanded text, if it was read from URDF
    where: Location = NOWHERE
    animation: Animation | None = None
    rides_lvlh: bool = False  # OnOrbitROS's `orbitReference`, be it a marker or a station
    exclusions: tuple[tuple[str, str], ...] = ()  # links that never touch. The second may be `model::link` of another
    world: "World | None" = None  # what its file is as a world, if it can be either
    stonefish: RobotInterface | None = None  # every model from a Stonefish file has one

    @property
    def names(self) -> set[str]:
        """Of its links and its joints."""
        return {link.name for link in self.links} | {joint.name for joint in self.joints}

    @property
    def is_tied_to_world(self) -> bool:
        return self.static or any(None in (j.parent, j.child) and j.kind != "floating" for j in self.joints)

    def pieces(self) -> dict[str, str]:
        """Return the links that are only pieces of a flexible link, each with that link. A named point is none."""
        found: dict[str, str] = {}
        for link in self.links:
            made = link.beam.section_names(link.name) if link.beam else link.modes.joints if link.modes else ()
            found |= {name: link.name for name in made if name.startswith(link.name + SCOPE)}
        return found


@dataclass(frozen=True)
class World:
    """Models with their poses. Its own `joints` name links as `model::link` and are posed in the world."""

    name: str
    models: tuple[Model, ...]
    joints: tuple[Joint, ...] = ()
    step: float | None = None  # s
    gravity: Vector = (0.0, 0.0, 0.0)
    wind: Vector = (0.0, 0.0, 0.0)
    magnetic_field: Vector = (0.0, 0.0, 0.0)
    plugins: tuple[Plugin, ...] = ()
    where: Location = NOWHERE
    medium: Medium | None = None  # where the file names one
    robot: str | None = None  # the one model that the file stands for where a model is asked for
    implied_medium: Medium | None = None  # in place of `medium` in free space, where the file's own tool assumes one
    currents: tuple[Current, ...] | None = None  # of a Stonefish ocean: `medium` has their sum
