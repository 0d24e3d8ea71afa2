"""The gazebo_ros plugins that measure with no <sensor>. Each becomes the <sensor> that does its work."""

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY
from onorbit.importers.gazebo.plugins import ModelPlugin
from onorbit.model.description import Model, Sensor, Settings
from onorbit.model.sdf import elements as xml

_WORLD_NAMES = ("world", "map")


def plugin_sensor(model: Model, notes: Notes, plugin: ModelPlugin) -> Sensor | None:
    if any(plugin.element in xml.find_all(sensor.settings, "plugin") for sensor in model.sensors):
        return None  # it is read with its sensor
    if plugin.kind == "p3d":
        return _p3d(plugin, notes)
    if plugin.kind == "imu":
        return _imu(plugin, notes)
    if plugin.kind == "ft_sensor":
        return _force_torque(plugin)
    raise InputError("it is in no <sensor>", plugin.where)


def listed_joints(plugin: ModelPlugin) -> dict[str, str]:
    """Those of a joint_state_publisher, by the names that it gives them."""
    listed = [one.text for one in xml.find_all(plugin.element, "joint_name")] or plugin.text("jointName").split(",")
    return {name: plugin.joint(name).name for name in map(str.strip, listed) if name}


def _p3d(plugin: ModelPlugin, notes: Notes) -> Sensor:
    link = plugin.link(plugin.required("bodyName", "body_name")).name
    frame = plugin.text("frameName", "frame_name").lstrip("/") or "world"
    topic = plugin.topic("odom" if plugin.is_ros2 else plugin.required("topicName"))
    noises = (f"{part}/{axis}/noise/stddev" for part in ("velocity", "angular_velocity") for axis in "xyz")
    values = dict.fromkeys(noises, _noise(plugin)) | {"twist_axes": "world"}
    for part in ("xyz", "rpy"):
        offset = plugin.vector(f"{part}Offset", f"{part}_offset", f"{part}_offsets")
        values[f"{part}_offset"] = " ".join(map(repr, offset))
    values |= {"world_frame_id": frame} if frame in _WORLD_NAMES else {"reference": plugin.link(frame).name}
    if frame not in _WORLD_NAMES:
        text = f"{topic} has the true motion against '{frame}'. gazebo_ros's differs once that link has turned"
        notes.add("warning", text, plugin.where)
    return _sensor(plugin, "odometry", link, topic, link, {f"odometry/{path}": one for path, one in values.items()})


def _imu(plugin: ModelPlugin, notes: Notes) -> Sensor:
    link = plugin.link(plugin.required("bodyName")).name
    if any(plugin.vector("rpyOffset")):
        notes.add("warning", "the IMU has its link's axes: <rpyOffset> is not applied", plugin.where)
    topic = plugin.topic(plugin.text("topicName") or "/default_imu")
    noises = {f"imu/noise/{part}/stddev": _noise(plugin) for part in ("rate", "accel")}
    return _sensor(plugin, "imu", link, topic, plugin.text("frameName") or link, noises)


def _force_torque(plugin: ModelPlugin) -> Sensor:
    if plugin.has("body_name"):
        raise InputError("it measures a link, and only joints are modelled", plugin.where, "Give <joint_name> alone.")
    joint = plugin.joint(plugin.required("jointName", "joint_name"))
    if joint.child is None:
        raise InputError("its joint's child is the world", plugin.where)
    topic = plugin.topic("wrench" if plugin.is_ros2 else plugin.required("topicName"))
    paths = (f"force_torque/{part}/{axis}/noise/stddev" for part in ("force", "torque") for axis in "xyz")
    return _sensor(
        plugin, "force_torque", joint.child, topic, joint.child, dict.fromkeys(paths, _noise(plugin)), joint.name
    )


def _noise(plugin: ModelPlugin) -> str:
    return repr(plugin.size(0.0, "gaussianNoise", "gaussian_noise"))


def _sensor(
    plugin: ModelPlugin, kind: str, link: str, topic: str, frame: str, values: dict[str, str], joint: str | None = None
) -> Sensor:
    def element(tag: str, below: dict[str, str]) -> Settings:
        groups: dict[str, dict[str, str]] = {}
        for path in filter(None, below):
            first, _, rest = path.partition("/")
            groups.setdefault(first, {})[rest] = below[path]
        return Settings(tag, below.get("", ""), {}, tuple(map(element, groups, groups.values())), plugin.where)

    rate = repr(plugin.rate(0.0, "updateRate", "update_rate"))
    settings = element("sensor", values | {"topic": topic, "frame_id": frame, "update_rate": rate})
    return Sensor(plugin.scoped(plugin.name or kind), kind, link, IDENTITY, settings, joint)
