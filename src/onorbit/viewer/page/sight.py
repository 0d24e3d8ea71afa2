"""A moment as it is watched, and the placing of the browser's nodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose
from onorbit.viewer.timeline import Moment
from onorbit.viewer.viewpoint import Viewpoint


@dataclass(frozen=True)
class Sight:
    moment: Moment
    viewpoint: Viewpoint
    view: Pose  # the viewpoint's frame in world; the browser's scene is in that frame
    shown: Mapping[str, bool]  # by the label of a tick box


def link_node(link: int) -> str:
    """Nodes go by number, so that no name of a user's can be taken for a path."""
    return f"/world/link{link}"


def placed(pose: Pose) -> dict[str, Any]:
    """Return the keywords for a new node."""
    x, y, z, w = pose.orientation
    return {"position": pose.position, "wxyz": (w, x, y, z)}


def place(node: Any, pose: Pose | Array) -> None:
    x, y, z, *imaginary, w = (*pose.position, *pose.orientation) if isinstance(pose, Pose) else pose.tolist()
    node.position, node.wxyz = (x, y, z), (w, *imaginary)
