"""The services of Stonefish's ROS packages, where their own launch files put them."""

from functools import partial
from typing import Any

from onorbit.base.errors import InputError
from onorbit.devices.profiles.frame_devices import xyz
from onorbit.devices.profiles.model_devices import RootModelDevice
from onorbit.devices.relocation import RigidGroup
from onorbit.importers.stonefish_worlds import Currents
from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.subscriptions import Subscriptions
from onorbit.live.wire import Respond, RosWire
from onorbit.parts.kind import DeviceContext
from onorbit.ros.wire_types import TRIGGER

RESPAWN = "stonefish_ros2/srv/Respawn"


class StonefishServices:
    """A recording has no place for a call, so its notes say that one was made."""

    def __init__(
        self, context: DeviceContext, wire: RosWire, subscriptions: Subscriptions, peer_warnings: PeerWarnings
    ) -> None:
        self._context, self._subscriptions, self._peer_warnings = context, subscriptions, peer_warnings
        self._models = {craft.name: craft for craft in context.crafts if craft.placement.description.stonefish}
        home = "/stonefish_simulator" if wire.is_ros1 else "/stonefish_ros2"

        def serve(leaf: str, type_name: str, handler: Any) -> None:
            wire.serve(context.keys.ros.remap.get(name := f"{home}/{leaf}", name), type_name, handler)

        if self._models:
            serve("respawn_robot", RESPAWN, self._respawn)
        if Currents in context.kept:
            serve("enable_currents", TRIGGER, partial(self._switch_currents, True))
            serve("disable_currents", TRIGGER, partial(self._switch_currents, False))

    def _switch_currents(self, is_on: bool, _request: Any, respond: Respond) -> None:
        self._context.kept[Currents].switch(is_on)
        self._done(f"the currents were switched {'on' if is_on else 'off'}", "a node asked for it", respond)

    def _respawn(self, request: Any, respond: Respond) -> None:
        if (craft := self._models.get(request.name)) is None:
            respond({"success": False, "message": f"There is no robot '{request.name[:80]}'."})
            return
        base, turn = craft.placement.scoped(craft.placement.description.canonical_link), request.origin.orientation
        rest = (0.0, 0.0, 0.0) if RigidGroup(self._context.engine, craft.index).flies_free else None
        try:
            RootModelDevice(craft.name, self._context, base).set_pose(
                xyz(request.origin.position), (*xyz(turn), turn.w), velocity=rest, angular_velocity=rest
            )
        except InputError as problem:
            respond({"success": False, "message": str(problem)})
        else:
            self._done("a robot was respawned", craft.name, respond)

    def _done(self, what: str, detail: str, respond: Respond) -> None:
        self._subscriptions.has_applied = True
        self._peer_warnings.add(what, detail)
        respond({"success": True, "message": f"{what.capitalize()}."})
