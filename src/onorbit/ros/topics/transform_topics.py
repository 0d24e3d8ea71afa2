"""/tf and /tf_static: one tree from eci through world to lvlh, every link and every sensor."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import SCOPE, Model
from onorbit.parts.device import Device
from onorbit.parts.ros_names import frame_names
from onorbit.parts.topics import Topic
from onorbit.physics.samples import MOTION_SIZE, ORIENTATION, POSITION, SampleNames, Samples
from onorbit.ros.relative_poses import relative_poses
from onorbit.ros.topics.body_topics import POSE

_TYPE = "tf2_msgs/msg/TFMessage"


@dataclass(frozen=True)
class _Edge:
    parent: str
    fixed_pose: Pose | None  # None: it moves


def transform_topics(
    names: SampleNames,
    descriptions: Mapping[str, Model],
    devices: Iterable[Device] = (),
    further: Iterable[tuple[str, str, Pose]] = (),
) -> Iterator[Topic]:
    edges = {link: edge for name, model in descriptions.items() for link, edge in _tree(name, model).items()}
    frames = {**dict(zip(names.links, frame_names(names.links), strict=True)), "world": "world"}
    index_of = {link: index for index, link in enumerate(frames)}
    parents = {link: edges[link].parent if link in edges else "world" for link in names.links}
    fixed = {link: edge.fixed_pose for link, edge in edges.items() if edge.fixed_pose is not None}
    moving = [link for link in names.links if link not in fixed]
    child_indices, parent_indices = [index_of[link] for link in moving], [index_of[parents[link]] for link in moving]

    def moving_values(samples: Samples) -> Mapping[str, ArrayLike]:
        world = np.zeros((len(samples.time), 1, MOTION_SIZE))
        world[..., ORIENTATION] = IDENTITY.orientation
        motions = np.concatenate([samples.links, world], axis=1)
        poses = world[..., POSE].repeat(2 + len(moving), axis=1)
        poses[:, 0, POSITION], poses[:, 1, ORIENTATION] = samples.orbit[:, POSITION], samples.orbit[:, ORIENTATION]
        poses[:, 2:] = relative_poses(motions[:, child_indices], motions[:, parent_indices])
        return {"transforms.transform": poses}

    pairs = [("eci", "world"), ("world", "lvlh"), *((frames[parents[link]], frames[link]) for link in moving)]
    yield Topic("/tf", _TYPE, "transforms", moving_values, _constants(pairs), ("world", "lvlh", *moving))
    static = [(frames[parents[link]], frames[link], pose) for link, pose in fixed.items()]
    of_devices = [frame for device in devices for frame in device._fixed_frames()] + list(further)
    static, subjects = static + of_devices, [*fixed, *(frame for _, frame, _ in of_devices)]
    if static:
        values = {"transforms.transform": [(*pose.position, *pose.orientation) for _, _, pose in static]}
        constants = _constants([(parent, child) for parent, child, _ in static])
        yield Topic("/tf_static", _TYPE, "fixed_transforms", lambda _: values, constants, tuple(subjects), latched=True)


def _constants(pairs: list[tuple[str, str]]) -> Mapping[str, object]:
    return {"transforms": [{"header": {"frame_id": parent}, "child_frame_id": child} for parent, child in pairs]}


def _tree(name: str, model: Model) -> dict[str, _Edge]:
    """Give each link the first of its parents that closes no loop. The links that are left hang from world."""
    poses = {f"{name}{SCOPE}{link.name}": link.pose for link in model.links}
    edges: dict[str, _Edge] = {}
    for joint in model.joints:
        parent, child = f"{name}{SCOPE}{joint.parent}", f"{name}{SCOPE}{joint.child}"
        if joint.parent is None or joint.child is None or child in edges:
            continue
        root = parent
        while root in edges:
            root = edges[root].parent
        if root != child:
            edges[child] = _Edge(parent, poses[parent].inverse() @ poses[child] if joint.kind == "fixed" else None)
    return edges
