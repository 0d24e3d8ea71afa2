"""Turns a condition's keys into something that can be measured."""

import dataclasses
import math
from functools import cached_property

import numpy as np

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.base.pose import as_unit_quaternion, as_vector
from onorbit.control.mission.keys import FRAME_MEASURES, JOINT_MEASURES, LINK_MEASURES, ConditionKeys
from onorbit.control.mission.measure import Condition, Measure, angle_from, clearance, only_entry, size_of
from onorbit.control.mission.probes import contact_force_on, mass_lost_by
from onorbit.devices.profiles.frame_devices import FrameDevice, Sight
from onorbit.devices.profiles.joint_device import JointsDevice, JointSet
from onorbit.model.description import SCOPE
from onorbit.parts import log
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, Anchor, scene_frames
from onorbit.parts.kind import DeviceContext

_LENGTH_OF = {"distance": "position", "speed": "velocity", "angular_speed": "angular_velocity"}
_LINK_OUTPUTS = {"contact_force": contact_force_on, "propellant_used": mass_lost_by}
_TRUE_FROM = 0.5


class ConditionReader:
    def __init__(self, context: DeviceContext) -> None:
        self._context = context

    def read(self, keys: ConditionKeys, at: KeyPath) -> Condition:
        with self._context.blaming(*at):
            measure = self._measure(keys)
            if keys.above is not None or keys.below is not None:
                above = -math.inf if keys.above is None else keys.above
                return Condition(measure, above, math.inf if keys.below is None else keys.below)
            if keys.measure == "keep_out":
                return Condition(measure, above=0.0)
            if isinstance(getattr(measure.output.read(), keys.measure, None), bool):
                return Condition(measure, above=_TRUE_FROM)
            raise KeyProblem("has no bound", "Add `below` or `above`.")

    def _measure(self, keys: ConditionKeys) -> Measure:
        """A name may be both a device's and a frame's, and a joint is also a frame: the measure tells which."""
        devices, is_joint = self._context.devices, keys.of in self._context.joints
        is_built_in = keys.measure in FRAME_MEASURES or keys.measure in LINK_MEASURES
        if keys.of == log.NAME and keys.of not in self._frames and keys.of not in devices:
            make = self._of_log
        elif keys.of in devices and not (is_built_in and keys.of in self._frames):
            make = self._of_device
        elif is_joint and keys.measure in JOINT_MEASURES:
            make = self._of_joint
        elif keys.measure in LINK_MEASURES:
            make = self._of_links
        elif is_built_in:
            return self._between_frames(keys)
        elif keys.of in self._frames:
            mend = list_choices(keys.measure, [*FRAME_MEASURES, *LINK_MEASURES, *(JOINT_MEASURES if is_joint else ())])
            raise KeyProblem(f"'{keys.measure}' is not a measure of a frame", mend, ["measure"])
        elif keys.measure in JOINT_MEASURES:
            mend = list_choices(keys.of, [*self._context.joints, *devices])
            raise KeyProblem(f"there is no moving joint or device '{keys.of}'", mend, ["of"])
        else:
            raise KeyProblem(f"there is no device '{keys.of}'", list_choices(keys.of, devices), ["of"])
        if keys.to is not None:
            raise KeyProblem(f"means nothing to `{keys.measure}` of '{keys.of}'", "Remove it.", ["to"])
        return make(keys)

    @cached_property
    def _frames(self) -> dict[str, Anchor]:
        return scene_frames(self._context.mechanism) | REFERENCE_FRAMES

    def _frame(self, name: str, key: str) -> Anchor:
        if name not in self._frames:
            raise KeyProblem(f"there is no frame '{name}'", list_choices(name, self._frames), [key])
        return self._frames[name]

    def _between_frames(self, keys: ConditionKeys) -> Measure:
        to = keys.to or "lvlh"
        sight = Sight(self._frame(keys.of, "of"), self._frame(to, "to"), is_relative=True)
        output = FrameDevice(keys.of, self._context.clock, sight).outputs["motion"]
        label = f"{keys.measure.replace('_', ' ')} of {keys.of} to {to}"
        if keys.measure == "angle":
            value = angle_from(as_unit_quaternion(keys.orientation or (0, 0, 0, 1)))
        elif keys.radii:
            axis = as_vector(np.divide(keys.corridor.axis, math.hypot(*keys.corridor.axis))) if keys.corridor else None
            value = clearance(keys.radii, axis, keys.corridor.half_angle if keys.corridor else 0.0)
            label = f"clearance of {keys.of} from the zone around {to}"
        else:
            value = size_of(_LENGTH_OF[keys.measure])
        return Measure(label, FRAME_MEASURES[keys.measure], output, value)

    def _of_links(self, keys: ConditionKeys) -> Measure:
        mechanism = self._context.mechanism
        is_inside = [f"{name}{SCOPE}".startswith(f"{keys.of}{SCOPE}") for name in mechanism.links]
        if not (links := np.flatnonzero(is_inside)).size:
            known = [*(placement.name for placement in mechanism.placements), *mechanism.links]
            raise KeyProblem(f"there is no model or link '{keys.of}'", list_choices(keys.of, known), ["of"])
        output = _LINK_OUTPUTS[keys.measure](self._context.clock, links)
        label = f"{keys.measure.replace('_', ' ')} of {keys.of}"
        return Measure(label, LINK_MEASURES[keys.measure], output, size_of("value"))

    def _of_joint(self, keys: ConditionKeys) -> Measure:
        joint = self._context.mechanism.joints[keys.of]
        if len(rows := tuple(joint.coordinates)) != 1:
            mend = "Measure the `angle` or `distance` of its child link to its parent."
            raise KeyProblem(f"joint '{keys.of}' has several coordinates", mend, ["of"])
        output = JointsDevice(keys.of, self._context, JointSet(rows, (keys.of,), (0.0,))).outputs["joints"]
        unit = JOINT_MEASURES[keys.measure][joint.kind == "prismatic"]
        return Measure(f"{keys.measure} of {keys.of}", unit, output, only_entry(keys.measure))

    def _of_log(self, keys: ConditionKeys) -> Measure:
        return Measure(f"logged {keys.measure}", "", self._context.log.output(keys.measure), size_of("value"))

    def _of_device(self, keys: ConditionKeys) -> Measure:
        known: list[str] = []
        for output in self._context.devices[keys.of].outputs.values():
            sample = output.read()
            fields = [one.name for one in dataclasses.fields(sample)]
            known += [name for name in fields if np.asarray(getattr(sample, name)).dtype.kind in "biuf"]
            if keys.measure in known:
                if np.ndim(getattr(sample, keys.measure)) > 1:
                    cause = f"the {keys.measure} of '{keys.of}' are a table, and not a number or a vector"
                    raise KeyProblem(cause, "For clearance, measure `distance` or `keep_out`.", ["measure"])
                return Measure(
                    f"{keys.measure} of {keys.of}", output._units.get(keys.measure, ""), output, size_of(keys.measure)
                )
        raise KeyProblem(f"'{keys.of}' measures no '{keys.measure}'", list_choices(keys.measure, known), ["measure"])
