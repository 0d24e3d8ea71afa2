"""Places links by their joints, for the formats that give each joint's frame in its parent's."""

from collections.abc import Iterable

from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Joint


def poses_from_root(root: str, joints: Iterable[Joint]) -> dict[str | None, Pose]:
    """Return the pose of each link that hangs from `root`. The first joint to reach a link places it."""
    below: dict[str | None, list[Joint]] = {}
    for joint in joints:
        below.setdefault(joint.parent, []).append(joint)
    poses: dict[str | None, Pose] = {root: IDENTITY}
    reached = list(poses)
    for parent in reached:
        for joint in below.get(parent, ()):
            if joint.child not in poses:
                poses[joint.child] = poses[parent] @ joint.pose
                reached.append(joint.child)
    return poses
