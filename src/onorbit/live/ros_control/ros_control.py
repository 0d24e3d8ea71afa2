"""One simulation's controller managers and action servers on the wire."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.ros_control.action_servers import ActionlibServer, ActionServer, Ros2ActionServer
from onorbit.live.ros_control.goals import INVALID_GOAL, Goal, GoalSetting, Outcome, goal_class
from onorbit.live.ros_control.manager import ControllerManager, Requested
from onorbit.live.ros_control.manager_services import ManagerServices
from onorbit.live.settings import LivePlan
from onorbit.live.subscriptions import Subscriptions
from onorbit.live.wire import RosWire
from onorbit.parts.servos.joint_controllers import JointController
from onorbit.ros.topics.controller_topics import joint_controllers


@dataclass
class KeptOverResets:
    """What clients have asked of the managers, and the action servers with their past goals."""

    requested: Requested = field(default_factory=Requested)
    servers: dict[tuple[str, type[Goal]], ActionServer] = field(default_factory=dict)


class RosControl:
    """`add_topics` puts on the wire those of a controller that a spawner has brought."""

    def __init__(
        self,
        plan: LivePlan,
        wire: RosWire,
        kept: KeptOverResets,
        subscriptions: Subscriptions,
        peer_warnings: PeerWarnings,
        add_topics: Callable[[str], None],
    ) -> None:
        self._context, self._wire, self._kept = plan.sim._parts, wire, kept
        self._subscriptions, self._peer_warnings, self._add_topics = subscriptions, peer_warnings, add_topics
        self._servers: dict[str, ActionServer] = {}  # by controller
        for controller in joint_controllers(self._context):
            self._serve(controller)
        manager = ControllerManager(self._context, kept.requested, self._define, self._stop)
        manager.start()
        for namespace in manager.namespaces:
            ManagerServices(wire, manager, namespace, 1 / (plan.frame * plan.sim.step), peer_warnings)

    @property
    def has_goals(self) -> bool:
        return any(server.is_busy for server in self._servers.values())

    def watch(self) -> None:
        for server in self._servers.values():
            server.watch()

    def keep_alive(self) -> None:
        for server in self._servers.values():
            server.keep_alive()

    def close(self) -> None:
        for server in self._servers.values():
            server.end(Outcome("aborted", "The simulation has ended or been reset.", INVALID_GOAL))

    def _serve(self, controller: JointController) -> None:
        if kind := goal_class(controller, self._wire.is_ros1):
            name = self._remapped(f"{controller.name}/{kind.leaf}")
            made = (ActionlibServer if self._wire.is_ros1 else Ros2ActionServer)(self._wire, name, kind)
            server = self._servers[controller.name] = self._kept.servers.setdefault((name, kind), made)
            setting = GoalSetting(self._context, controller, self._wire.is_ros1, partial(self._warn, name))
            server.attach(setting, partial(self._record, controller.name))

    def _remapped(self, name: str) -> str:
        return str(self._context.keys.ros.remap.get(name, name))

    def _warn(self, action: str, what: str, detail: str) -> None:
        self._peer_warnings.add(f"{action}: {what}", detail)

    def _record(self, controller: str, goal: Goal) -> None:
        leaf, message = goal.command
        self._subscriptions.record(self._remapped(f"{controller}/{leaf}"), message)

    def _define(self, controller: JointController) -> None:
        self._add_topics(controller.name)
        self._serve(controller)

    def _stop(self, controller: JointController) -> None:
        if server := self._servers.get(controller.name):
            server.end(Outcome("preempted", "Current goal cancelled during deactivate transition.", INVALID_GOAL))
