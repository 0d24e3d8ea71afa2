"""The keys of an entry of `models`. Each kind of part adds its own."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.control.rendezvous.state_keys import StartKeys
from onorbit.scenario.keys.headings import HeadingKeys
from onorbit.scenario.keys.link import LinkKeys
from onorbit.scenario.kinds import KINDS

MAX_NUMBER = 1e9  # m, m/s or rad/s

Number = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Triple = tuple[Number, Number, Number]
Coordinates = Annotated[tuple[Number, ...], BeforeValidator(as_list)]


class RandomSpinKeys(Keys):
    random_axis: Annotated[float, Field(ge=0, le=MAX_NUMBER)]
    """A spin of this many rad/s, about an axis that `seed` draws uniformly over the sphere."""


class ModelKeys(HeadingKeys, *(kind.keys for kind in reversed(KINDS) if kind.keys)):  # type: ignore[misc]
    name: str | None = None
    """Its links and joints are then name::link. By default, the name in its file."""
    file: str | None = None
    """A URDF, xacro, SDF, MJCF or Stonefish file. Without it, the entry adjusts the world's model of that name."""
    args: dict[str, Any] = Field(default_factory=dict)
    """The arguments of a xacro or Stonefish file."""
    frame: Literal["lvlh", "world", "sun", "nadir"] | None = None
    """Of its pose and velocities: by default lvlh, or world for a world's model. sun and nadir set only rotations."""
    position: Triple | None = None
    """Of the model's frame, in m. By default the origin, or where the world has it."""
    orientation: tuple[float, float, float, float] | None = None
    """Of the model's frame, as a quaternion x, y, z, w. By default no turn, or as the world has it."""
    velocity: Triple | None = None
    """In m/s, in the axes of `frame`. By default it is at rest there."""
    angular_velocity: Triple | RandomSpinKeys | None = None
    """In rad/s, in the axes of `frame`. By default it turns with that frame."""
    start: StartKeys | None = None
    """A relative orbit on which its centre of mass starts, in place of `position` and `velocity`."""
    co_rotating_with: str | None = None
    """An earlier model in whose own frame its pose and velocities are given, so that at rest it turns with that."""
    root: Literal["free", "fixed", "lvlh"] | None = None
    """Whether it floats, is fixed to the world frame or is held on lvlh. By default, as in its file."""
    mount: str | None = None
    """The model::link that carries it. `position` and `orientation` are then in that link's frame."""
    decompose: bool | tuple[str, ...] = False
    """Split concave collision meshes into convex parts: true for all links, or a list of links."""
    joint_positions: dict[str, Coordinates] = Field(default_factory=dict)
    """At the start, by joint or glob, in rad or m. A joint with several coordinates takes a list."""
    joint_velocities: dict[str, Coordinates] = Field(default_factory=dict)
    """At the start, by joint or glob, in rad/s or m/s. A joint with several coordinates takes a list."""
    drag_coefficient: Annotated[float, Field(ge=0, le=100)] | None = None
    """Its C_D in the Earth's atmosphere. By default the orbit's."""
    reflectivity_coefficient: Annotated[float, Field(ge=0, le=2)] | None = None
    """Its C_R for solar pressure. By default the environment's."""
    links: dict[str, LinkKeys] = Field(default_factory=dict)
    """Masses, inertias and contact materials in place of the file's, by link or glob."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None and self.name is None:
            raise KeyProblem("is missing", "Name the model's URDF, xacro, SDF, MJCF or Stonefish file.", ["file"])
        if self.name is not None and (not self.name.strip() or "::" in self.name):
            raise KeyProblem("is not a model's name", "Give a name that is not blank and has no '::'.", ["name"])
        for key in ("root", "frame", "velocity", "angular_velocity", "start", "co_rotating_with"):
            if self.mount and getattr(self, key) is not None:
                mend = "Remove it: a mounted model is posed in its host link's frame and moves with it."
                raise KeyProblem("cannot go with `mount`", mend, [key])
        rivals = {"start": ("position", "velocity", "co_rotating_with"), "co_rotating_with": ("frame",)}
        for key, others in rivals.items():
            for other in others:
                if getattr(self, key) is not None and getattr(self, other) is not None:
                    raise KeyProblem(f"cannot go with `{key}`", "Keep one of them.", [other])
        return self
