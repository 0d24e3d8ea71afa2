"""<plugin>: kept as data. onorbit runs none, but does the work of those that have a role."""

import re
from collections.abc import Iterator

from onorbit.base.errors import list_names
from onorbit.model.context import Reading
from onorbit.model.description import Plugin, PluginRole, Settings

# Patterns on the name of a plugin's file.
_ROLES: dict[PluginRole, str] = {
    "orbit": r"orbit_robot_pkg_plugin",
    "ros_control": r"(gazebo|gz|ign)_ros2?_control",
    "thruster": r"spacecraft[-_]?thruster[-_]?model",
    "propeller": r"(gz-sim|ignition-gazebo)\d*-thruster-system",
    "detachable_joint": r"detachable-joint-system",
    "mimic": r"mimic_joint_plugin",
    "force": r"gazebo_ros_force\b",
    "joint_states": r"gazebo_ros_joint_state_publisher\b",
    "sensor": r"gazebo_ros_(p3d|ft_sensor|imu|imu_sensor|gps_sensor|bumper|range|ray_sensor|(gpu_|block_)?laser"
    r"|velodyne_(gpu_)?laser|(depth_|multi)?camera|openni_kinect)\b",
}
# Gazebo's own machinery, and its systems that only observe or draw.
_PASSIVE = re.compile(
    r"(gz-sim|ignition-gazebo)\d*-(physics|scene-broadcaster|user-commands|sensors|contact|imu|navsat|forcetorque"
    r"|air-pressure|air-speed|altimeter|magnetometer|thermal(-sensor)?|logical-camera|label|lens-flare|shader-param"
    r"|(pose|odometry|joint-state)-publisher|particle-emitter2?|touchplugin|performer-detector|log|.*-recorder)-system"
    r"|gazebo_ros_(api_plugin|paths_plugin|init|factory)\b|^dummy$"
)
# Where a plugin can be declared, below a model or a world.
_HOSTS = frozenset({"link", "joint", "visual", "sensor"})


def read_plugins(owner: Settings, scope: str, reading: Reading) -> Iterator[Plugin]:
    """Those of a model or world itself, and those of its links, visuals and sensors."""
    missed: dict[str, Settings] = {}
    for host, element in _declared(owner):
        name, filename = element.attributes.get("name", ""), element.attributes.get("filename", "")
        role = next((role for role, pattern in _ROLES.items() if re.search(pattern, filename, re.IGNORECASE)), None)
        if owner.tag == "world" and role not in ("orbit", "ros_control"):
            role = None  # the others need a model
        if role is None and (_PASSIVE.search(filename) or (host in ("sensor", "visual") and "ros" not in filename)):
            reading.remark("ignored", f"the plugin '{filename or name}' is not run", element.where)
        elif role is None:
            missed.setdefault(f"'{filename or name}'", element)
        yield Plugin(name, filename, element, scope, role)
    if missed:
        plugins, verb, they = ("plugins", "are", "they") if len(missed) > 1 else ("plugin", "is", "it")
        text = f"the {plugins} {list_names(list(missed), 20)} {verb} not run"
        where = next(iter(missed.values())).where
        reading.remark("warning", f"{text}, so whatever {they} would move, hold, load or publish is missing", where)


def _declared(owner: Settings) -> Iterator[tuple[str, Settings]]:
    for child in owner.children:
        if child.tag in _HOSTS:
            yield from _declared(child)
        elif child.tag == "plugin":
            yield owner.tag, child
