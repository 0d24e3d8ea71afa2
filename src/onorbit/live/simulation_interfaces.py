"""The services of ROS 2's simulation_interfaces, whose entities are the models."""

import math
import re
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np

from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.devices.relocation import RigidGroup, Twist
from onorbit.live.controls import Controls
from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.subscriptions import Subscriptions
from onorbit.live.transports.transport import Reply
from onorbit.live.wire import Respond, RosWire
from onorbit.parts.ros_names import FRAMES
from onorbit.parts.servos.joint_controllers import MAX_COMMAND
from onorbit.physics.frames import State
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION, VELOCITY
from onorbit.ros.stamps import as_stamp
from onorbit.simulation import Simulation

_UNSUPPORTED, _OK, _NOT_FOUND, _FAILED, _ALREADY, _INVALID_POSE, _INCORRECT_TRANSITION = 0, 1, 2, 4, 101, 101, 103
_STOPPED, _PLAYING, _PAUSED, _QUITTING = range(4)
_FEATURES = (10, 11, 20, 24, 25, 26, 31, 32)  # as SimulatorFeatures.msg names them
_WHOLE_SCOPES = (0, 3, 7, 255)  # of a reset: time and state together, and nothing is ever spawned
_MAX_FILTER, _MAX_REPEATS = 200, 4  # characters, and quantifiers: matching must not hold up the run
_UNIT_TOLERANCE = 2e-3


class _RefusedError(Exception):
    """Its arguments are a result's code and text."""


class SimulationInterfaces:
    def __init__(
        self,
        sim: Simulation,
        wire: RosWire,
        controls: Controls,
        subscriptions: Subscriptions,
        peer_warnings: PeerWarnings,
    ) -> None:
        self._sim, self._controls, self._subscriptions, self._peer_warnings = (
            sim,
            controls,
            subscriptions,
            peer_warnings,
        )
        for work in (
            self._get_simulator_features,
            self._get_simulation_state,
            self._set_simulation_state,
            self._step_simulation,
            self._reset_simulation,
            self._get_entities,
            self._get_entities_states,
            self._get_entity_state,
            self._set_entity_state,
        ):
            name = work.__name__[1:]
            kind = f"simulation_interfaces/srv/{name.title().replace('_', '')}"
            wire.serve(f"/{name}", kind, _refusing(work), is_needed=False)

    def _get_simulator_features(self, _request: Any, respond: Respond) -> None:
        respond({"features": {"features": _FEATURES, "custom_info": "onorbit"}})

    def _get_simulation_state(self, _request: Any, respond: Respond) -> None:
        respond({"state": {"state": self._state}, **_result(_OK)})

    @property
    def _state(self) -> int:
        playback = self._controls.playback
        return _PLAYING if not playback.is_paused else _STOPPED if playback.is_stopped else _PAUSED

    def _set_simulation_state(self, request: Any, respond: Respond) -> None:
        wanted, reply = request.state.state, _as_reply(respond)
        if wanted == self._state:
            raise _RefusedError(_ALREADY, "It is in that state already.")
        if wanted == _STOPPED:
            self._controls.do("pause")
            self._controls.playback.is_stopped = True
            self._controls.do("reset", reply)
        elif wanted == _QUITTING:
            self._controls.wants_end = True
            reply(True, "")
        elif wanted in (_PLAYING, _PAUSED):
            self._controls.do("pause" if wanted == _PAUSED else "resume", reply)
        else:
            raise _RefusedError(_INCORRECT_TRANSITION, f"It cannot be put into state {wanted}.")

    def _step_simulation(self, request: Any, respond: Respond) -> None:
        if self._state == _PLAYING:
            raise _RefusedError(_FAILED, "Pause it first.")
        if request.steps:
            self._controls.do("step", _as_reply(respond), request.steps)
        else:
            respond(_result(_OK))

    def _reset_simulation(self, request: Any, respond: Respond) -> None:
        if request.scope not in _WHOLE_SCOPES:
            raise _RefusedError(_UNSUPPORTED, "Time and state can only be reset together, since the orbit moves on.")
        self._controls.do("reset", _as_reply(respond))

    def _get_entities(self, request: Any, respond: Respond) -> None:
        respond({"entities": self._filtered(request.filters), **_result(_OK)})

    def _get_entities_states(self, request: Any, respond: Respond) -> None:
        names = self._filtered(request.filters)
        respond({"entities": names, "states": map(self._described, names), **_result(_OK)})

    def _get_entity_state(self, request: Any, respond: Respond) -> None:
        respond({"state": self._described(request.entity), **_result(_OK)})

    def _set_entity_state(self, request: Any, respond: Respond) -> None:
        now, given = self._root_state(request.entity), request.state
        if (frame := given.header.frame_id or "world") not in FRAMES:
            raise _RefusedError(_NOT_FOUND, f"The frames are {', '.join(FRAMES)}.")
        position, turn, velocity, spin = astuple(self._root_state(request.entity, frame))
        if getattr(request, "set_pose", True):
            position, turn = _numbers(given.pose.position, "xyz"), _numbers(given.pose.orientation, "xyzw")
        if getattr(request, "set_twist", True):
            velocity, spin = _numbers(given.twist.linear, "xyz"), _numbers(given.twist.angular, "xyz")
        is_finite = (np.abs([*position, *turn, *velocity, *spin]) <= MAX_COMMAND).all()
        if not is_finite or abs(math.hypot(*turn) - 1) > _UNIT_TOLERANCE:
            raise _RefusedError(_INVALID_POSE, f"Give a unit quaternion, and values of at most {MAX_COMMAND:g}.")
        group = RigidGroup(self._sim._engine, self._sim.names.models.index(request.entity))
        if (not group.flies_free or group.is_welded_to_ground) and (velocity.any() or spin.any()):
            raise _RefusedError(_FAILED, "It does not fly free, so it cannot be set moving.")
        pose, after = self._in_world(frame, Pose(as_vector(position), as_unit_quaternion(turn)), velocity, spin)
        shift = pose @ Pose(as_vector(now.position), as_unit_quaternion(now.orientation)).inverse()
        group.move(shift, Twist(now.position, now.velocity, now.angular_velocity), after)
        self._subscriptions.has_applied = True
        self._peer_warnings.add("/set_entity_state: moved a model", request.entity)
        respond(_result(_OK))

    def _in_world(self, frame: str, pose: Pose, velocity: Any, spin: Any) -> tuple[Pose, Twist]:
        orbit = self._sim._parts.present.sample().orbit[0]
        if frame == "eci":
            pose, velocity = Pose(as_vector(-orbit[POSITION])) @ pose, velocity - orbit[VELOCITY]
        elif frame == "lvlh":
            lvlh = Pose(orientation=as_unit_quaternion(orbit[ORIENTATION]))
            pose, spin = lvlh @ pose, orbit[ANGULAR_VELOCITY] + lvlh.rotation @ spin
            velocity = lvlh.rotation @ velocity + np.cross(orbit[ANGULAR_VELOCITY], pose.position)
        return pose, Twist(np.array(pose.position), velocity, spin)

    def _root_state(self, model: str, frame: Any = "world") -> State:
        names = self._sim.names
        if model not in names.models:
            raise _RefusedError(_NOT_FOUND, f"There is no model '{model[:80]}'.")
        return self._sim.link(names.root_links[names.models.index(model)]).state(frame)

    def _described(self, model: str) -> Mapping[str, Any]:
        position, turn, *twist = (dict(zip("xyzw", each, strict=False)) for each in astuple(self._root_state(model)))
        return {
            "header": {"stamp": as_stamp(self._sim.time), "frame_id": "world"},
            "pose": {"position": position, "orientation": turn},
            "twist": dict(zip(("linear", "angular"), twist, strict=True)),
            "acceleration": dict.fromkeys(("linear", "angular"), dict.fromkeys("xyz", math.nan)),  # it is not sampled
        }

    def _filtered(self, filters: Any) -> list[str]:
        if len(filters.categories) or len(filters.tags.tags) or filters.bounds.type:
            raise _RefusedError(_UNSUPPORTED, "Entities can be filtered by name only.")
        pattern = filters.filter
        repeats = len(re.findall("[*+?{]", pattern))
        if len(pattern) > _MAX_FILTER or repeats > _MAX_REPEATS or re.search(r"\)[*+{]|\[:", pattern):
            limits = f"{_MAX_FILTER} characters and {_MAX_REPEATS} quantifiers, and no repeated group or [:class:]"
            raise _RefusedError(_UNSUPPORTED, f"A filter may have {limits}.")
        try:
            return [name for name in self._sim.names.models if re.search(pattern, name)]
        except (re.error, OverflowError) as problem:
            raise _RefusedError(_FAILED, f"The filter is no regular expression: {problem}.") from None


def _numbers(message: Any, fields: str) -> Any:
    return np.array([getattr(message, field) for field in fields])


def _result(code: int, text: str = "") -> dict[str, Any]:
    return {"result": {"result": code, "error_message": text}}


def _as_reply(respond: Respond) -> Reply:
    return lambda success, text: respond(_result(_OK) if success else _result(_FAILED, text))


def _refusing(work: Any) -> Any:
    def handle(request: Any, respond: Respond) -> None:
        try:
            work(request, respond)
        except _RefusedError as refusal:
            respond(_result(*refusal.args))

    return handle
