"""The key `links` of a model's entry, which changes masses, inertias, materials and flexure in place of the file's."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys, NonNegative, Positive, for_each_axis
from onorbit.parts.flexure.keys import FlexureKeys

INERTIAL_KEYS = ("mass", "mass_scale", "center", "inertia", "inertia_scale")
_Number = Annotated[float, Field(ge=-1e15, le=1e15)]


class MaterialKeys(Keys):
    stiffness: Positive | None = None
    """k in F = k·δⁿ, in N/mⁿ."""
    exponent: Annotated[float, Field(ge=1, le=3)] | None = None
    """n in F = k·δⁿ. By default 1."""
    youngs_modulus: Positive | None = None
    """In Pa, for Hertz's law in place of `stiffness`."""
    poisson_ratio: Annotated[float, Field(gt=-1, le=0.5)] | None = None
    """For Hertz's law. By default 0.3."""
    radius: Annotated[float, Field(ge=1e-6, le=1e6)] | None = None
    """Of the surface's curvature, in m, for Hertz's law. By default a sphere's or capsule's own. Others are flat."""
    restitution: Annotated[float, Field(ge=0, le=1)] | None = None
    """The share of its speed with which a head-on impact rebounds. 0.5 if neither surface gives it or `damping`."""
    damping: NonNegative | None = None
    """A linear damper in place of `restitution`, in N·s/m."""
    friction: Annotated[float, Field(ge=0, le=100)] | None = None
    """Coulomb's coefficient. By default the file's, or 1."""
    from_file: bool = False
    """Take what these keys leave out from the model's file: SDF's kp, kd and restitution, or Stonefish's."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = {key for key, value in self if value is not None}
        for key, other in (("youngs_modulus", "stiffness"), ("exponent", "youngs_modulus"), ("damping", "restitution")):
            if {key, other} <= given:
                raise KeyProblem(f"cannot go with `{other}`", "Keep one of the two.", [key])
        for key in given & {"poisson_ratio", "radius"}:
            if self.youngs_modulus is None:
                raise KeyProblem("belongs to Hertz's law", "Add `youngs_modulus`, or remove it.", [key])
        is_elastic = self.stiffness or self.youngs_modulus or self.from_file
        if not is_elastic and given != {"friction", "from_file"}:
            raise KeyProblem("is missing", "Give `stiffness` or `youngs_modulus`, or `friction` alone.", ["stiffness"])
        return self


class CollisionKeys(Keys):
    contact: MaterialKeys
    """Its material, in place of the link's."""


class LinkKeys(FlexureKeys):
    mass: Positive | None = None
    """In kg. The inertia follows in proportion, unless it is given."""
    mass_scale: Positive = 1.0
    """A factor on both the mass and the inertia."""
    center: tuple[_Number, _Number, _Number] | None = None
    """The centre of mass, in m in the link's frame."""
    inertia: tuple[_Number, ...] | None = None
    """ixx, iyy, izz and optionally ixy, ixz, iyz, in kg·m² about the centre of mass and in the link's axes."""
    inertia_scale: Annotated[tuple[Positive, Positive, Positive], BeforeValidator(for_each_axis)] = (1.0, 1.0, 1.0)
    """A factor on the inertia alone: one number, or one for each axis's moment."""
    contact: MaterialKeys | None = None
    """The material of all its collision shapes."""
    collisions: dict[str, CollisionKeys] = Field(default_factory=dict)
    """Materials of single collision shapes, by name or glob, or by number from 0."""

    @property
    def gives_material(self) -> bool:
        return bool(self.contact or self.collisions)

    @property
    def inertial_changes(self) -> dict[str, Any]:
        """Those that were written. A factor of 1 counts, since it exempts the link from a glob's."""
        return self.model_dump(mode="json", include=set(INERTIAL_KEYS), exclude_unset=True, exclude_none=True)

    @property
    def gives_inertial(self) -> bool:
        return bool(self.inertial_changes) or not (self.gives_material or self.gives_flexure)

    @model_validator(mode="after")
    def _check_inertia(self) -> Self:
        if self.inertia is not None and len(self.inertia) not in (3, 6):
            mend = "Give ixx, iyy and izz, and then ixy, ixz and iyz if there are any."
            raise KeyProblem(f"has {len(self.inertia)} values", mend, ["inertia"])
        if self.inertia is not None and min(self.inertia[:3]) <= 0:
            raise KeyProblem("has a moment that is not positive", "The first three are ixx, iyy and izz.", ["inertia"])
        return self
