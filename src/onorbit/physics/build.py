"""Builds the MuJoCo model of a scene from its placed descriptions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Inertial, Joint
from onorbit.physics.build_contacts import ContactBuilder
from onorbit.physics.build_joints import JointBuilder
from onorbit.physics.graph import Graph, join_models
from onorbit.physics.mechanism import LinkBody, Mechanism
from onorbit.physics.mujoco_terms import FRICTION_FIRMNESS, pose_keys
from onorbit.physics.placement import Placement
from onorbit.physics.tree import Branch, Tree, span

# MuJoCo needs every jointed body to have mass, so a massless one gets this share of the lightest link's.
MASS_FLOOR_SHARE = 1e-9
MIN_MASS_FLOOR = 1e-12  # kg
GYRATION_FLOOR = 0.01  # m²: the inertia of that mass, or of a lone point mass, per kg

# A carrier's inertia, as a multiple of all that it might carry: nothing aboard can turn it.
CARRIER_INERTIA_FACTOR = 1e12

# MuJoCo's scratch space for contacts and constraints. Pages that are never touched cost nothing.
ARENA_BYTES = 256 * 2**20
ARENA_BYTES_PER_LINK = 2**18

MAX_CHAIN = 1020  # links in a row: MuJoCo nests bodies 1023 deep, and a loop's cut adds one


def build_mechanism(
    placements: Sequence[Placement],
    world_joints: Sequence[Joint],
    lvlh: Pose,
    contacts: bool,
    spare_welds: int,
    notes: Notes,
) -> Mechanism:
    graph = join_models(placements, world_joints, lvlh, notes)
    tree = span(graph, [placement.root_link for placement in placements])
    _check_masses(graph, tree, notes)
    _check_depth(graph, tree)
    _spread_point_masses(graph, tree, notes)
    spec = _empty_spec(len(graph.links))
    bodies = _BodyBuilder(spec, graph, tree)
    joints = JointBuilder(spec)
    carrier_joints = []
    for branch in tree.branches:
        body = bodies.add(branch)
        if branch.far in graph.carriers:
            carrier_joints.append(body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, armature=_carrier_inertia(graph)))
        elif branch.joint is None:
            body.add_freejoint()
        else:
            joints.add(branch, bodies.of[branch.near], body, bodies.pose(branch.near), bodies.pose(branch.far))
    for loop in tree.loops:
        joint, near, far = loop.joint, bodies.of[loop.near], bodies.of[loop.far]
        assert joint is not None
        if joint.kind != "fixed":
            twin = bodies.add(loop, is_twin=True)
            joints.add(loop, near, twin, bodies.pose(loop.near), bodies.pose(loop.far))
            near = twin
        joints.weld(near, far, (bodies.pose(loop.far).inverse() @ joint.pose).position)
    joints.add_mimics()
    spares = [joints.weld(bodies.made[0][1], spec.worldbody, IDENTITY.position, False) for _ in range(spare_welds)]
    if contacts:
        ContactBuilder(spec, graph, bodies.of).add(placements)

    try:
        model = spec.compile()
    except ValueError as problem:
        cause = str(problem).removeprefix("Error: ").replace("\n", "; ")
        raise InputError(f"MuJoCo cannot build the scene: {cause}") from None
    link_indices = {name: index for index, name in enumerate(graph.links)}
    body_links = np.full(model.nbody, -1)
    for name, body in bodies.made:
        body_links[body.id] = link_indices.get(name, -1)
    links = {name: LinkBody(link, graph.owners[name], bodies.of[name].id) for name, link in graph.links.items()}
    moving, coordinates = joints.listing(model, [joint.name for joint in graph.joints])
    carriers = [joint.id for joint in carrier_joints]
    return Mechanism(
        model,
        placements,
        graph.model_poses,
        links,
        moving,
        coordinates,
        body_links,
        carriers,
        [weld.id for weld in spares],
    )


def _empty_spec(link_count: int) -> Any:
    spec = mujoco.MjSpec()
    spec.memory = ARENA_BYTES + ARENA_BYTES_PER_LINK * link_count
    spec.compiler.degree = False
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    option, disable = spec.option, mujoco.mjtDisableBit
    option.gravity = [0, 0, 0]
    option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    option.fricmix = mujoco.mjtFricMix.mjFRICMIX_MIN
    option.impratio = FRICTION_FIRMNESS
    # The loop picks its own substeps, so MuJoCo must neither soften constraints to suit the step nor reset a bad state.
    option.disableflags = disable.mjDSBL_REFSAFE | disable.mjDSBL_AUTORESET | disable.mjDSBL_GRAVITY
    return spec


def _carrier_inertia(graph: Graph) -> float:
    moments = (
        link.inertial.mass * (1 + np.dot(link.pose.position, link.pose.position)) + np.trace(link.inertial.inertia)
        for link in graph.links.values()
    )
    return CARRIER_INERTIA_FACTOR * (1 + float(sum(moments)))


def _check_depth(graph: Graph, tree: Tree) -> None:
    depths: dict[str | None, int] = {None: 0}
    for branch in tree.branches:
        depths[branch.far] = depths[branch.near] + 1
        if depths[branch.far] > MAX_CHAIN:
            cause = f"link '{branch.far}' is past the limit of {MAX_CHAIN:,} links in a row"
            raise InputError(cause, graph.links[branch.far].where, "Merge links, or hang fixed ones from one parent.")


def _check_masses(graph: Graph, tree: Tree, notes: Notes) -> None:
    carried: Counter[str | None] = Counter()
    for branch in reversed(tree.branches):
        if link := graph.links.get(branch.far):
            carried[branch.far] += link.inertial.mass > 0
            carried[branch.near] += carried[branch.far]
            if carried[branch.far]:
                continue
            if branch.joint is None:
                mend = "Give it or a link on it an <inertial>, or fix the model with `root: fixed`."
                raise InputError(f"link '{link.name}' flies free but has no mass", link.where, mend)
            if branch.joint.kind != "fixed":
                text = f"joint '{branch.joint.name}' moves no mass, so it was given a negligible one"
                notes.add("repaired", text, branch.joint.where)


def _spread_point_masses(graph: Graph, tree: Tree, notes: Notes) -> None:
    """A free body whose only mass is one point has no attitude to speak of: the least torque would spin it away."""
    roots: dict[str | None, str] = {}
    massive = defaultdict(list)
    for branch in tree.branches:
        if branch.joint is None and branch.far in graph.links:
            roots[branch.far] = branch.far
        elif branch.near in roots:
            roots[branch.far] = roots[branch.near]
        if branch.far in roots and graph.links[branch.far].inertial.mass:
            massive[roots[branch.far]].append(graph.links[branch.far])
    for link, *others in massive.values():
        if not others and not link.inertial.inertia.any():
            moment = GYRATION_FLOOR * link.inertial.mass
            graph.links[link.name] = replace(link, inertial=replace(link.inertial, inertia=moment * np.eye(3)))
            text = f"link '{link.name}' flies free with no inertia, so it was given {moment:.3g} kg·m² about each axis"
            notes.add("repaired", text, link.where)


@dataclass
class _BodyBuilder:
    spec: Any
    graph: Graph
    tree: Tree

    def __post_init__(self) -> None:
        self.of: dict[str | None, Any] = {None: self.spec.worldbody}
        self.made: list[tuple[str, Any]] = []
        self._twins = Counter(loop.far for loop in self.tree.loops if loop.joint and loop.joint.kind != "fixed")
        lightest = min((link.inertial.mass for link in self.graph.links.values() if link.inertial.mass), default=1.0)
        self._mass_floor = max(MASS_FLOOR_SHARE * lightest, MIN_MASS_FLOOR)

    def pose(self, name: str | None) -> Pose:
        if name is None:
            return IDENTITY
        return self.graph.carriers.get(name) or self.graph.links[name].pose

    def add(self, branch: Branch, is_twin: bool = False) -> Any:
        """Add the far link's body. A twin is the part of a link that a loop's joint holds."""
        link = self.graph.links.get(branch.far)
        inertial, share = link.inertial if link else Inertial(), 1 / (1 + self._twins[branch.far])
        mass = share * inertial.mass
        moments, axes = np.linalg.eigh(share * inertial.inertia)
        if branch.joint is None or branch.joint.kind != "fixed":
            mass, moments = max(mass, self._mass_floor), np.maximum(moments, GYRATION_FLOOR * self._mass_floor)
        moments = np.maximum(moments, 0.0)
        moments[2] = min(moments[2], moments[0] + moments[1])  # a flat plate, to the last bit
        principal = np.empty(4)
        mujoco.mju_mat2Quat(principal, (axes * np.sign(np.linalg.det(axes))).ravel())
        body = self.of[branch.near].add_body(
            name=str(len(self.made)),
            mass=mass,
            ipos=inertial.center,
            iquat=principal,
            inertia=moments,
            explicitinertial=True,
            simple=False,  # a simple body's inertia is frozen at compile time, so it could not burn propellant
            **pose_keys(self.pose(branch.near).inverse() @ self.pose(branch.far)),
        )
        self.made.append((branch.far, body))
        if not is_twin:
            self.of[branch.far] = body
        return body
