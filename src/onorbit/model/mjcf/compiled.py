"""MuJoCo's own model of a file, with the names and places of its parts."""

import re
import warnings
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.errors import InputError, Location
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.model.checks import check_counts
from onorbit.model.context import Reading
from onorbit.model.meshes.missing import MissingMesh
from onorbit.model.mjcf.source import Source
from onorbit.model.xml.tree import Element, location_of

FREE, BALL, SLIDE, HINGE = range(4)  # MuJoCo's types of joint
ON_JOINT = (int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtTrn.mjTRN_JOINTINPARENT))  # an actuator's transmissions
SOFTEST_DEFAULT = 0.02  # s: the time constant of a constraint that gives no `solref`

_PARTS = ("bodies", "joints", "equalities", "textures")


class Compiled:
    """`data` has the bodies where the file draws them. The lists of the spec are in the order of the model's ids."""

    def __init__(self, root: Element, reading: Reading) -> None:
        self._reading, self.source = reading, Source(root, reading)
        self.name = root.get("model", "").strip() or reading.file.name.split(".")[0]
        self.lost_geoms: list[tuple[Any, int]] = []  # the body and group of each whose mesh is missing
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            try:
                self.spec = mujoco.MjSpec.from_string(self.source.text, include=self.source.submodels)
                check_counts(self.name, max(1, len(self.spec.bodies) - 1), len(self.spec.joints), location_of(root))
                self.spec.compiler.fusestatic = self.spec.compiler.discardvisual = False  # links keep their names
                self._leave_out_missing_meshes()
                self.model = self.spec.compile()
            except InputError:
                raise
            except (ValueError, mujoco.FatalError) as problem:
                raise self._refusal(str(problem)) from None
        for warning in raised:
            reading.remark("warning", f"MuJoCo says: {warning.message}", location_of(root))
        reading.context.count_triangles(self.model.nmeshface, location_of(root))
        self.data = mujoco.MjData(self.model)
        mujoco.mj_kinematics(self.model, self.data)
        self.parts = SimpleNamespace(
            **{kind: getattr(self.spec, kind) for kind in _PARTS}
        )  # the spec lists them anew each time
        self._taken = {"world", *(each.name for each in (*self.spec.bodies, *self.spec.joints))}
        self.bodies = [body.name or self.new_name(f"body_{body.id}") for body in self.spec.bodies]
        self.joints = [one.name or self.new_name(f"{self.bodies[one.parent.id]}_joint") for one in self.spec.joints]

    def new_name(self, wanted: str) -> str:
        """Return a name that no body or joint has."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def where(self, part: Any) -> Location:
        return self.source.where(part.info)

    def warn(self, text: str, part: Any) -> None:
        self._reading.remark("warning", text, self.where(part))

    def note(self, text: str, part: Any) -> None:
        self._reading.remark("ignored", text, self.where(part))

    def warn_of(self, part: Any, dropped: Iterable[tuple[str, ArrayLike]]) -> None:
        """Each is what is not modelled, and its value, which is zero where the file does not use it."""
        for what, value in dropped:
            if np.any(value):
                self.warn(f"{what} is not modelled", part)

    def is_on(self, feature: str) -> bool:
        """As the <flag> of <option> has it."""
        bits = int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature.upper()}"))
        if feature in ("equality", "frictionloss", "limit", "contact"):
            bits |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        return not self.model.opt.disableflags & bits

    def body_pose(self, body: int) -> Pose:
        return pose_of(self.data.xpos[body], self.data.xquat[body])

    def site_pose(self, site: int) -> Pose:
        """In its body's frame."""
        return pose_of(self.model.site_pos[site], self.model.site_quat[site])

    def _refusal(self, text: str) -> InputError:
        cause = re.sub(r"^(XML )?Error: |,? (id -?\d+, )?line \d+", "", text.strip()).replace("\n", ". ")
        cause = re.sub(r"\. Element name ''", "", cause)
        mend = "Its <flexcomp> is left out, so remove what names a part of that." if self.source.has_flexcomp else ""
        return InputError(f"MuJoCo refuses it: {cause}", self.source.where(text), mend)

    def _leave_out_missing_meshes(self) -> None:
        context = self._reading.context
        absent = {}
        for mesh in self.spec.meshes:
            if problem := self.source.missing_meshes.get(self.source.element_at(mesh.info)):
                absent[mesh.name] = mesh, problem
        for geom in [geom for geom in self.spec.geoms if geom.meshname in absent]:
            mesh, problem = absent[geom.meshname]
            is_solid = bool(geom.contype or geom.conaffinity)
            if _gives_mass(geom):
                mend = f"{problem.mend} To run without it, give the body an <inertial>."
                raise InputError(f"a mesh that gives a body its mass: {problem.cause}", problem.where, mend)
            if is_solid and not context.resources.allow_missing_meshes:
                mend = f"{problem.mend} To run without it, set `allow_missing_meshes: true`."
                raise InputError(f"collision mesh: {problem.cause}", problem.where, mend)
            context.missing_meshes.add(MissingMesh(mesh.file, is_solid, problem.cause, problem.mend, problem.where))
            self.lost_geoms.append((geom.parent, geom.group))
            self.spec.delete(geom)
        for mesh, _ in absent.values():
            self.spec.delete(mesh)
        context.missing_meshes.report(self.name, context.notes)


def _gives_mass(geom: Any) -> bool:
    compiler = geom.compiler
    rule, (first, last) = mujoco.mjtInertiaFromGeom, compiler.inertiagrouprange
    if compiler.inertiafromgeom == rule.mjINERTIAFROMGEOM_FALSE or geom.parent.name == "world":
        return False
    if compiler.inertiafromgeom == rule.mjINERTIAFROMGEOM_AUTO and geom.parent.explicitinertial:
        return False
    return bool(first <= geom.group <= last and (geom.density if np.isnan(geom.mass) else geom.mass))


def pose_of(position: ArrayLike, quaternion_wxyz: ArrayLike) -> Pose:
    return Pose(as_vector(position), as_unit_quaternion(np.roll(quaternion_wxyz, -1)))


def is_softened(solref: Any) -> bool:
    """Whether a constraint has been made into a spring: by a longer time constant, or by a stiffness of its own."""
    return bool(solref[0] > SOFTEST_DEFAULT or solref[0] < 0)
