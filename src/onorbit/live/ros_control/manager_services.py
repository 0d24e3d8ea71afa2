"""A controller manager's services. A response has the fields of every distribution, and the wire takes its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

from onorbit.base.errors import InputError
from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.ros_control.goals import Content
from onorbit.live.ros_control.manager import ControllerManager
from onorbit.live.ros_control.manager_parameters import ManagerParameters
from onorbit.live.wire import Respond, RosWire
from onorbit.parts.servos.hardware import HardwareComponent
from onorbit.parts.servos.joint_controllers import JointController

_STRICT, _ACTIVE = 2, {"id": 3, "label": "active"}
_MAX_NAMES = 200  # in one request
_OPTIONAL = ("cleanup_controller", "reload_controller_libraries", "set_hardware_component_state")  # to a spawner
_ROS1_STATES = {"active": "running", "inactive": "stopped", "unconfigured": "initialized"}
_GROUPS = {
    mode: f"{mode}_controllers/JointGroup{mode.title()}Controller" for mode in ("position", "velocity", "effort")
}
_ROS1_TYPES = _GROUPS | {
    "trajectory": "position_controllers/JointTrajectoryController",
    "gripper": "position_controllers/GripperActionController",
    "broadcaster": "joint_state_controller/JointStateController",
}
_ROS2_TYPES = _ROS1_TYPES | {
    "trajectory": "joint_trajectory_controller/JointTrajectoryController",
    "broadcaster": "joint_state_broadcaster/JointStateBroadcaster",
}
_FURTHER_ROS1_TYPES = (
    *(f"{mode}_controllers/Joint{mode.title()}Controller" for mode in _GROUPS),
    *(f"effort_controllers/{name}Controller" for name in ("JointPosition", "JointVelocity", "JointGroupPosition")),
    *(f"{mode}_controllers/JointTrajectoryController" for mode in ("velocity", "effort")),
    "effort_controllers/GripperActionController",
)
_FURTHER_ROS2_TYPES = (
    "effort_controllers/GripperActionController",
    "forward_command_controller/ForwardCommandController",
    "parallel_gripper_action_controller/GripperActionController",
)


class ManagerServices:
    def __init__(
        self, wire: RosWire, manager: ControllerManager, namespace: str, rate: float, peer_warnings: PeerWarnings
    ) -> None:
        self._manager, self._namespace, self._peer_warnings, self._is_ros1 = (
            manager,
            namespace,
            peer_warnings,
            wire.is_ros1,
        )
        self._rate, self._node = min(round(rate), 2**16 - 1), manager.node(namespace)
        self._types = _ROS1_TYPES if wire.is_ros1 else _ROS2_TYPES
        works: dict[str, Callable[[Any], Content | None]] = {
            "list_controllers": lambda _: {"controller": map(self._described, manager.loaded(namespace))},
            "list_controller_types": self._list_types,
            "load_controller": lambda asked: manager.load(
                self._named(asked.name), "inactive" if wire.is_ros1 else "unconfigured"
            ),
            "configure_controller": lambda asked: manager.configure(self._named(asked.name)),
            "cleanup_controller": lambda asked: manager.put_away(self._named(asked.name), "unconfigured"),
            "unload_controller": lambda asked: manager.put_away(self._named(asked.name), "unloaded"),
            "switch_controller": self._switch,
            "list_hardware_components": lambda _: {"component": self._components()},
            "list_hardware_interfaces": self._list_interfaces,
            "reload_controller_libraries": self._reload,
            "set_hardware_component_state": self._set_hardware_state,
        }
        for name, work in works.items():
            kind = f"controller_manager_msgs/srv/{name.title().replace('_', '')}"
            if f"{kind}_Request" in wire.store.fielddefs:
                is_needed = name not in _OPTIONAL
                wire.serve(f"{self._node}/{name}", kind, partial(self._answer, name, work), self._node, is_needed)
        if not wire.is_ros1:
            ManagerParameters(wire, self._node, self._parameters, self._give, peer_warnings)

    def _answer(self, service: str, work: Callable[[Any], Content | None], request: Any, respond: Respond) -> None:
        try:
            content = work(request) or {"ok": True}
        except InputError as problem:
            self._peer_warnings.add(f"{self._node}/{service}: refused a call", str(problem))
            content = {"ok": False, "message": str(problem)}
        respond(content)

    def _named(self, name: str) -> str:
        return name if name.startswith("/") else f"{self._namespace}/{name}"

    def _switch(self, request: Any) -> Content:
        starts, stops = (
            [self._named(name) for verb in verbs for name in getattr(request, f"{verb}_controllers", ())]
            for verbs in (("activate", "start"), ("deactivate", "stop"))
        )
        if len(starts) + len(stops) > _MAX_NAMES:
            raise InputError(f"it names more than the limit of {_MAX_NAMES} controllers")
        loaded = {each.name for each in self._manager.loaded(self._namespace)}
        # ROS 2 fails for a list in which it knows no name, even at its best effort.
        knows_none = not self._is_ros1 and any(names and loaded.isdisjoint(names) for names in (starts, stops))
        problems = self._manager.switch(starts, stops, request.strictness == _STRICT or knows_none)
        for problem in problems:
            self._peer_warnings.add(f"{self._node}/switch_controller: passed over a controller", str(problem))
        return {"ok": True, "message": "\n".join(map(str, problems)) or "Successfully switched controllers!"}

    def _reload(self, request: Any) -> None:
        """There are no libraries, so all that is left of it is to unload every controller."""
        loaded = self._manager.loaded(self._namespace)
        if loaded and not request.force_kill:
            raise InputError("controllers are loaded", mend="Unload them, or set force_kill.")
        self._manager.switch([], [each.name for each in loaded], is_strict=False)
        for each in loaded:
            self._manager.put_away(each.name, "unloaded")

    def _set_hardware_state(self, request: Any) -> Content:
        if request.name not in (part.block.name for part in self._manager.components(self._namespace)):
            raise InputError(f"there is no hardware named {request.name[:80]}")
        if not (is_ok := request.target_state.id == _ACTIVE["id"] or request.target_state.label == _ACTIVE["label"]):
            self._peer_warnings.add(f"{self._node}: hardware is always active", request.name)
        return {"ok": is_ok, "state": _ACTIVE}

    def _parameters(self) -> dict[str, bool | int | str]:
        known = map(self._described, self._manager.known(self._namespace))
        return {
            "update_rate": self._rate,
            "use_sim_time": True,
            **{f"{one['name']}.type": one["type"] for one in known},
        }

    def _give(self, controller: str, parameter: str, values: list[str]) -> None:
        self._manager.give(self._named(controller), parameter, values)

    def _list_types(self, _request: Any) -> Content:
        types = sorted([*self._types.values(), *(_FURTHER_ROS1_TYPES if self._is_ros1 else _FURTHER_ROS2_TYPES)])
        base = "ControllerBase" if self._is_ros1 else "ControllerInterface"
        return {"types": types, "base_classes": [f"controller_interface::{base}"] * len(types)}

    def _described(self, controller: JointController) -> Content:
        keys, state = controller.keys, self._manager.state(controller)
        commands = _command_interfaces(controller) if state != "unconfigured" else []
        parts = self._manager.components(self._namespace) if state != "unconfigured" else []
        read = [(joint, kind) for part in parts for joint, kinds in part.states.items() for kind in kinds]
        claimed = f"hardware_interface::{(keys.interfaces or [keys.mode])[0].title()}JointInterface"
        return {
            "name": controller.name.rpartition("/")[2],
            "state": _ROS1_STATES.get(state) if self._is_ros1 else state,
            "type": keys.plugin or self._types[keys.type],
            "update_rate": self._rate,
            "claimed_interfaces": commands if state == "active" else [],
            "required_command_interfaces": commands,
            "required_state_interfaces": [f"{j}/{kind}" for j, kind in read if j in keys.joint_names or not commands],
            "claimed_resources": [{"hardware_interface": claimed, "resources": keys.joint_names}] * bool(commands),
        }

    def _list_interfaces(self, _request: Any) -> Content:
        parts = self._components()
        return {key: [one for part in parts for one in part[key]] for key in ("command_interfaces", "state_interfaces")}

    def _components(self) -> list[Content]:
        active = [each for each in self._manager.loaded(self._namespace) if self._manager.state(each) == "active"]
        claimed = {name for each in active for name in _command_interfaces(each)}

        def listed(kinds_by_joint: Any, claimed: Any = ()) -> list[Content]:
            names = (f"{joint}/{kind}" for joint, kinds in kinds_by_joint.items() for kind in kinds)
            return [{"name": n, "data_type": "double", "is_available": True, "is_claimed": n in claimed} for n in names]

        def described(part: HardwareComponent) -> Content:
            return {
                "name": part.block.name,
                "type": part.block.kind,
                **dict.fromkeys(("class_type", "plugin_name"), part.block.plugin),
                "rw_rate": self._rate,
                "state": _ACTIVE,
                "command_interfaces": listed(part.commands, claimed),
                "state_interfaces": listed(part.states),
            }

        return [described(part) for part in self._manager.components(self._namespace)]


def _command_interfaces(controller: JointController) -> list[str]:
    keys = controller.keys
    return [f"{joint}/{kind}" for joint in keys.joint_names for kind in keys.interfaces or [keys.mode]]
