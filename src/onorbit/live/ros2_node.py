"""onorbit as a node that a ROS 2 launch file starts in place of Gazebo."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.replacing import replacing
from onorbit.base.user_cache import cache_folder
from onorbit.documents.document import Document, read_document
from onorbit.documents.ros2_parameters import ParameterFiles
from onorbit.importers.ros_control import read_ros_controllers
from onorbit.live.episode import LONGEST_WAIT
from onorbit.live.transports.connect import connect, types_for
from onorbit.live.transports.transport import NODE_NAME, Message
from onorbit.parts.ros_names import absolute_name, is_ros_name

_STRING, _WHERE = "std_msgs/msg/String", Location(key="--ros-args")
_LOGGING_WITH_VALUE = ("--log-level", "--log-config-file", "--log-file-name", "-e", "--enclave")
_LEFT_TO_STATE_PUBLISHER = ("/robot_description", "/tf", "/tf_static")


@dataclass
class RosArguments:
    name: str = NODE_NAME
    namespace: str = ""  # with no slash at the end
    remaps: dict[str, str] = field(default_factory=dict)  # as they were written
    parameters: dict[str, Any] = field(default_factory=dict)
    controller_file: Path | None = None

    @property
    def node(self) -> str:
        return f"{self.namespace}/{self.name}"

    def resolved(self, name: str) -> str:
        if name.startswith("~"):
            whole = f"{self.node}{name[1:]}"
        else:
            whole = name if name.startswith("/") else f"{self.namespace}/{name}"
        if not is_ros_name(whole):
            raise InputError(f"'{name}' is not a ROS name", _WHERE, "Use letters, digits, _ and /.")
        return absolute_name(whole)

    @property
    def topics(self) -> dict[str, str]:
        return {self.resolved(old): self.resolved(new) for old, new in self.remaps.items()}


def read_ros_arguments(words: Sequence[str], notes: Notes) -> RosArguments:
    if words and words[0] != "--ros-args":
        raise InputError(f"there is no option {words[0]}", mend="See --help. ROS's own follow --ros-args.")
    found, files, rest = RosArguments(), list[Document](), iter(words)
    for flag in rest:
        if flag in ("-r", "--remap", "-p", "--param"):
            key, equals, value = next(rest, "").partition(":=")
            if not (key and equals):
                raise InputError(f"{flag} lacks its NAME:=VALUE", _WHERE, f"Write it like {flag} old:=new.")
            is_remap = flag in ("-r", "--remap")
            (found.remaps if is_remap else found.parameters)[key.rpartition(":")[2].removeprefix("//")] = value
        elif flag == "--params-file":
            files.append(read_document(Path(next(rest, "")).absolute(), notes))
        elif flag in _LOGGING_WITH_VALUE:
            next(rest, None)
        elif flag not in ("--ros-args", "--") and not flag.startswith(("--enable-", "--disable-")):
            raise InputError(f"ROS has no option {flag}", _WHERE, "Put onorbit's own options before --ros-args.")
    found.name = found.remaps.pop("__node", found.remaps.pop("__name", found.name))
    found.namespace = absolute_name(found.remaps.pop("__ns", "")).rstrip("/")
    if "/" in found.name or not is_ros_name(found.node):
        raise InputError(f"'{found.node}' is not a node's name", _WHERE, "Use letters, digits and _.")
    own = ParameterFiles(files).of_node(found.node, {}).get([found.node[1:]]) if files else None
    found.parameters = (own or {}) | found.parameters
    for name in sorted(found.parameters.keys() - {"use_sim_time", "robot_description"}):
        notes.add("warning", f"the parameter {name} is not used. Set a scenario's keys with --set", _WHERE)
    with_controllers = [file.path for file in files if read_ros_controllers([file], "", Notes())]
    if len(with_controllers) > 1:
        raise InputError("two parameter files hold controllers", _WHERE, "Give the others to the spawner.")
    found.controller_file = next(iter(with_controllers), None)
    return found


def wait_for_description(library: str, network: bool, node: str, topic: str) -> str:
    store = types_for(library)
    with closing(connect(library, store, network, node)) as transport:
        transport.subscribe(topic, _STRING, latched=True)
        while True:
            for event in transport.receive(LONGEST_WAIT):
                if isinstance(event, Message):
                    message: Any = store.deserialize_cdr(event.cdr, _STRING)
                    return str(message.data)


def stored_description(text: str) -> Path:
    """A run's scenario names its model's file, so the text is kept as one."""
    content = text.encode()
    path = cache_folder("descriptions") / f"{hashlib.sha256(content).hexdigest()[:16]}.urdf"
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return path


def node_overrides(given: Mapping[str, Any], model: Path, name: str | None, ros: RosArguments) -> dict[str, Any]:
    """Return what turns a scenario, whose keys are `given`, into the node's."""
    entry = {"file": model, **({"servos": ros.controller_file} if ros.controller_file else {})}
    overrides: dict[str, Any] = {f"models.{name or 0}.{key}": value for key, value in entry.items()}
    if not given.get("models"):
        overrides = {"models": [{**entry, **({"name": name} if name else {})}]}
    section = given["ros"] if isinstance(given.get("ros"), dict) else {}
    if "controller_manager" not in section:
        overrides["ros.controller_manager"] = "spawner"
    own = {absolute_name(old) for old in section.get("remap") or ()}
    aside = {topic: f"{ros.node}{topic}" for topic in _LEFT_TO_STATE_PUBLISHER if topic not in own}
    asked = {old: new for old, new in ros.topics.items() if old != ros.resolved("robot_description")}
    return overrides | {f"ros.remap.{old}": new for old, new in (aside | asked).items()}
