"""Turns a gripper's keys into the components that the loop runs."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose, Vector, as_unit_quaternion, as_vector
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.grippers import latch as law
from onorbit.parts.grippers.keys import GripperKeys, RetractionKeys
from onorbit.parts.grippers.springs import PATH_SIZE, Springs
from onorbit.physics.constraint_rows import constraint_rows
from onorbit.physics.contact_list import contact_list
from onorbit.physics.engine import Engine

_FREEDOMS = {"none": law.NO_FREEDOM, "hinge": law.HINGE, "ball": law.BALL}


def share_welds(engine: Engine) -> law.Welds:
    mechanism, model = engine.mechanism, engine.mechanism.model
    owners = np.array([*(link.model for link in mechanism.links.values()), -1])[mechanism.body_links]
    bits = np.zeros(len(mechanism.placements) + 1, np.int32)
    bits[owners[model.geom_bodyid]] = model.geom_contype
    return law.Welds(
        spares=np.array(mechanism.spare_welds, np.int64),
        first_body=model.eq_obj1id,
        second_body=model.eq_obj2id,
        geometry=model.eq_data,
        is_active=engine.data.eq_active.view(np.uint8),
        rows=constraint_rows(engine.data),
        contacts=contact_list(engine.data),
        shape_body=model.geom_bodyid,
        shape_type=model.geom_contype,
        shape_affinity=model.geom_conaffinity,
        own_type=model.geom_contype.copy(),
        own_affinity=model.geom_conaffinity.copy(),
        rigid_group=model.body_weldid,
        model=owners,
        model_bits=bits[owners],
    )


def make_latch(keys: GripperKeys, at: Anchor, welds: law.Welds, own_welds: Sequence[int]) -> law.Latch:
    return law.Latch(
        target_pose=np.zeros(7),
        welds=welds,
        own_welds=np.array(own_welds, np.int64),
        body=at.body,
        pose=np.array([*at.pose.position, *at.pose.orientation]),
        tolerances=np.array([keys.distance, keys.angle, keys.speed, keys.angular_speed]),
        ignores_roll=keys.ignore_roll,
        needs_contact=keys.needs_contact,
        is_rigid=keys.stiffness is None,
        pushes_off=keys.push_off is not None,
        freedom=_FREEDOMS[keys.freedom],
        axis=_in_link(at.pose, keys.axis),
        gap=np.zeros(law.GAP_SIZE),
        spring_wrench=np.zeros(6),
    )


def make_springs(keys: GripperKeys, latch: law.Latch) -> Springs | None:
    """A plain rigid latch needs none."""
    if not (keys.stiffness or keys.free_damping or keys.push_off or any(keys.breaking_load)):
        return None
    frame, retraction, push = gripper_pose(latch), keys.retraction or RetractionKeys(), keys.push_off
    mated = frame @ retraction.offset
    return Springs(
        path=np.zeros(PATH_SIZE),
        last_speeds=np.zeros(6),
        largest_loads=np.zeros(2),
        latch=latch,
        stiffness=np.array(keys.stiffness or (0.0, 0.0)),
        damping=np.array(keys.damping),
        breaking_load=np.array([load or math.inf for load in keys.breaking_load]),
        retraction_speeds=np.array([retraction.speed, retraction.angular_speed]),
        mating_tolerances=np.array([retraction.distance, retraction.angle]),
        free_damping=keys.free_damping,
        mated_pose=np.array([*mated.position, *mated.orientation]),
        push=np.array([*_in_link(frame, push.direction), push.stiffness, push.stroke]) if push else np.zeros(5),
        strain=np.zeros(12),
    )


def gripper_pose(latch: law.Latch) -> Pose:
    """In its link."""
    return Pose(as_vector(latch.pose[:3]), as_unit_quaternion(latch.pose[3:]))


def _in_link(frame: Pose, direction: Vector) -> Array:
    return np.divide(frame.rotate(direction), math.hypot(*direction))
