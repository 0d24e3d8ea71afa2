"""<plugin>: kept as data. onorbit runs none, but does the work of OnOrbitROS's two and of Gazebo's rocket."""

import re
from collections.abc import Iterator
from typing import Literal

from onorbit.model.description import Plugin, Settings
from onorbit.model.sdf.reading import Reading

_ORBIT = re.compile(r"orbit_robot_pkg_plugin", re.IGNORECASE)
_THRUSTER = re.compile(r"spacecraft[-_]?thruster[-_]?model", re.IGNORECASE)
_ROS_CONTROL = re.compile(r"(gazebo|gz|ign)_ros2?_control", re.IGNORECASE)

# Where a plugin can be declared, below a model or a world.
_HOSTS = frozenset({"link", "joint", "visual", "sensor"})


def read_plugins(owner: Settings, scope: str, reading: Reading) -> Iterator[Plugin]:
    """Those of a model or world itself, and those of its links, visuals and sensors."""
    for child in owner.children:
        if child.tag in _HOSTS:
            yield from read_plugins(child, scope, reading)
        elif child.tag == "plugin":
            name, filename = child.attributes.get("name", ""), child.attributes.get("filename", "")
            role = _role(filename)
            if role is None:
                reading.remark("ignored", f"the plugin '{filename or name}' is not run", child.where)
            yield Plugin(name, filename, child, scope, role)


def _role(filename: str) -> Literal["orbit", "ros_control", "thruster"] | None:
    if _THRUSTER.search(filename):
        return "thruster"
    if _ORBIT.search(filename):
        return "orbit"
    return "ros_control" if _ROS_CONTROL.search(filename) else None
