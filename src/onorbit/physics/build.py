"""Builds the MuJoCo model of a scene from its placed descriptions."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Joint
from onorbit.physics.building.bodies import BodyBuilder
from onorbit.physics.building.contacts import ContactBuilder
from onorbit.physics.building.graph import Graph, join_models
from onorbit.physics.building.joints import JointBuilder
from onorbit.physics.building.masses import check_masses, spread_point_masses
from onorbit.physics.building.mujoco_terms import FRICTION_FIRMNESS
from onorbit.physics.building.tree import Tree, span
from onorbit.physics.mechanism import LinkBody, Mechanism
from onorbit.physics.placement import Placement

# A carrier's inertia, as a multiple of all that it might carry: nothing aboard can turn it.
CARRIER_INERTIA_FACTOR = 1e12

# MuJoCo's scratch space for contacts and constraints. Untouched pages still count against a cap on address space.
ARENA_BYTES = 256 * 2**20  # the most that contacts are given
LEAST_ARENA_BYTES = 32 * 2**20  # glibc may put less on its heap, which then fragments and is not given back
ARENA_BYTES_PER_PAIR = 2**17  # of shapes, as if all touched at once
ARENA_BYTES_PER_LINK = 2**18

DEPTH_TOLERANCE, DEPTH_ITERATIONS = 1e-10, 100  # m: a hard material gives way by micrometres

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
    check_masses(graph, tree, notes)
    _check_depth(graph, tree)
    spread_point_masses(graph, tree, notes)
    spec = _empty_spec()
    bodies = BodyBuilder(spec, graph, tree)
    joints = JointBuilder(spec)
    carrier_joints = _add_trees(graph, tree, bodies, joints)
    _close_loops(tree, bodies, joints)
    joints.add_mimics()
    joints.add_motors()
    spares = [joints.weld(bodies.made[0][1], spec.worldbody, IDENTITY.position, False) for _ in range(spare_welds)]
    shapes = ContactBuilder(spec, graph, tree, bodies.of)
    if contacts:
        shapes.add(placements)
    if any(collision.surface for _, collision in shapes.made):
        spec.option.ccd_tolerance, spec.option.ccd_iterations = DEPTH_TOLERANCE, DEPTH_ITERATIONS
    for_contacts = min(ARENA_BYTES, LEAST_ARENA_BYTES + ARENA_BYTES_PER_PAIR * len(spec.geoms) ** 2 // 2)
    spec.memory = for_contacts + ARENA_BYTES_PER_LINK * len(graph.links)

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
        [collision for _, collision in sorted(shapes.made, key=lambda made: made[0].id)],
        joints.flexures(model),
    )


def _add_trees(graph: Graph, tree: Tree, bodies: BodyBuilder, joints: JointBuilder) -> list[Any]:
    """Return the carriers' ball joints."""
    carrier_joints = []
    for branch in tree.branches:
        body = bodies.add(branch)
        if branch.far in graph.carriers:
            carrier_joints.append(body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, armature=_carrier_inertia(graph)))
        elif branch.joint is None:
            body.add_freejoint()
        else:
            joints.add(branch, bodies.of[branch.near], body, bodies.pose(branch.near), bodies.pose(branch.far))
    return carrier_joints


def _close_loops(tree: Tree, bodies: BodyBuilder, joints: JointBuilder) -> None:
    for loop in tree.loops:
        joint, near, far = loop.joint, bodies.of[loop.near], bodies.of[loop.far]
        assert joint is not None
        if joint.kind != "fixed":
            twin = bodies.add(loop, is_twin=True)
            joints.add(loop, near, twin, bodies.pose(loop.near), bodies.pose(loop.far))
            near = twin
        joints.weld(near, far, (bodies.pose(loop.far).inverse() @ joint.pose).position)


def _empty_spec() -> Any:
    spec = mujoco.MjSpec()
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
