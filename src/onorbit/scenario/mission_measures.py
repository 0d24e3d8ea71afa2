"""Turns a condition's keys into something that can be measured."""

import dataclasses
import math
from functools import cached_property

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import as_unit_quaternion, as_vector
from onorbit.control.mission.measure import Condition, Measure, angle_from, clearance, only_entry, size_of
from onorbit.control.mission.probes import contact_force_on, mass_lost_by
from onorbit.devices.context import DeviceContext
from onorbit.devices.profiles.frame_devices import FrameDevice, Sight
from onorbit.devices.profiles.frames import REFERENCE_FRAMES, Anchor, scene_frames
from onorbit.devices.profiles.joint_device import JointsDevice, JointSet
from onorbit.model.description import SCOPE
from onorbit.scenario.mission_sections import ConditionSection
from onorbit.scenario.scenario import Scenario

KeyPath = tuple[str | int, ...]

# Each with its unit, and the field of the relative motion whose length it is.
_BETWEEN_FRAMES = {
    "distance": ("m", "position"),
    "speed": ("m/s", "velocity"),
    "angular_speed": ("rad/s", "angular_velocity"),
    "angle": ("rad", ""),
    "keep_out": ("m", ""),
}
_OF_LINKS = {"contact_force": ("N", contact_force_on), "propellant_used": ("kg", mass_lost_by)}
_OF_JOINTS = {"position": ("rad", "m"), "velocity": ("rad/s", "m/s"), "effort": ("N·m", "N")}  # turning, sliding
_TRUE_FROM = 0.5


class ConditionReader:
    def __init__(self, scenario: Scenario, context: DeviceContext) -> None:
        self._scenario, self._context = scenario, context

    def read(self, keys: ConditionSection, at: KeyPath) -> Condition:
        is_built_in = keys.measure in _BETWEEN_FRAMES or keys.measure in _OF_LINKS
        if keys.of in self._context.devices and not (is_built_in and keys.of in self._frames):
            measure = self._of_device(keys, at)
        elif keys.of in self._context.joints and keys.measure in _OF_JOINTS:
            measure = self._of_joint(keys, at)
        elif keys.measure in _OF_LINKS:
            measure = self._of_links(keys, at)
        elif is_built_in:
            measure = self._between_frames(keys, at)
        elif keys.of in self._frames:
            mend = list_choices(
                keys.measure, [*_BETWEEN_FRAMES, *_OF_LINKS, *(_OF_JOINTS if keys.of in self._context.joints else ())]
            )
            raise InputError(
                f"'{keys.measure}' is not a measure of a frame", self._scenario.where(*at, "measure"), mend
            )
        else:
            mend = list_choices(keys.of, self._context.devices)
            raise InputError(f"there is no device '{keys.of}'", self._scenario.where(*at, "of"), mend)
        if keys.above is not None or keys.below is not None:
            above, below = (
                -math.inf if keys.above is None else keys.above,
                math.inf if keys.below is None else keys.below,
            )
            return Condition(measure, above, below)
        if keys.measure == "keep_out":
            return Condition(measure, above=0.0)
        if isinstance(getattr(measure.output.read(), keys.measure, None), bool):
            return Condition(measure, above=_TRUE_FROM)
        raise InputError("has no bound", self._scenario.where(*at), "Add `below` or `above`.")

    @cached_property
    def _frames(self) -> dict[str, Anchor]:
        return scene_frames(self._context.mechanism) | REFERENCE_FRAMES

    def _frame(self, name: str, at: KeyPath) -> Anchor:
        if name not in self._frames:
            raise InputError(f"there is no frame '{name}'", self._scenario.where(*at), list_choices(name, self._frames))
        return self._frames[name]

    def _refuse_reference(self, keys: ConditionSection, at: KeyPath) -> None:
        if keys.to is not None:
            raise InputError(
                f"means nothing to `{keys.measure}` of '{keys.of}'", self._scenario.where(*at, "to"), "Remove it."
            )

    def _between_frames(self, keys: ConditionSection, at: KeyPath) -> Measure:
        to = keys.to or "lvlh"
        sight = Sight(self._frame(keys.of, (*at, "of")), self._frame(to, (*at, "to")), is_relative=True)
        output = FrameDevice(keys.of, self._context.clock, sight).outputs["motion"]
        unit, field = _BETWEEN_FRAMES[keys.measure]
        value, label = size_of(field), f"{keys.measure.replace('_', ' ')} of {keys.of} to {to}"
        if keys.measure == "angle":
            value = angle_from(as_unit_quaternion(keys.orientation or (0, 0, 0, 1)))
        elif keys.radii:
            axis = as_vector(np.divide(keys.corridor.axis, math.hypot(*keys.corridor.axis))) if keys.corridor else None
            value = clearance(keys.radii, axis, keys.corridor.half_angle if keys.corridor else 0.0)
            label = f"clearance of {keys.of} from the zone around {to}"
        return Measure(label, unit, output, value)

    def _of_links(self, keys: ConditionSection, at: KeyPath) -> Measure:
        self._refuse_reference(keys, at)
        mechanism = self._context.mechanism
        is_inside = [f"{name}{SCOPE}".startswith(f"{keys.of}{SCOPE}") for name in mechanism.links]
        if not (links := np.flatnonzero(is_inside)).size:
            known = [*(placement.name for placement in mechanism.placements), *mechanism.links]
            raise InputError(
                f"there is no model or link '{keys.of}'", self._scenario.where(*at, "of"), list_choices(keys.of, known)
            )
        unit, make_output = _OF_LINKS[keys.measure]
        label = f"{keys.measure.replace('_', ' ')} of {keys.of}"
        return Measure(label, unit, make_output(self._context.clock, links), size_of("value"))

    def _of_joint(self, keys: ConditionSection, at: KeyPath) -> Measure:
        self._refuse_reference(keys, at)
        mechanism = self._context.mechanism
        if len(rows := tuple(mechanism.joints[keys.of].coordinates)) != 1:
            mend = "Measure the `angle` or `distance` of its child link to its parent."
            raise InputError(f"joint '{keys.of}' has several coordinates", self._scenario.where(*at, "of"), mend)
        output = JointsDevice(keys.of, self._context, JointSet(rows, (keys.of,), (0.0,))).outputs["joints"]
        unit = _OF_JOINTS[keys.measure][mechanism.joints[keys.of].kind == "prismatic"]
        return Measure(f"{keys.measure} of {keys.of}", unit, output, only_entry(keys.measure))

    def _of_device(self, keys: ConditionSection, at: KeyPath) -> Measure:
        self._refuse_reference(keys, at)
        known: list[str] = []
        for output in self._context.devices[keys.of].outputs.values():
            sample = output.read()
            fields = [one.name for one in dataclasses.fields(sample)]
            known += [name for name in fields if np.asarray(getattr(sample, name)).dtype.kind in "biuf"]
            if keys.measure in known:
                if np.ndim(getattr(sample, keys.measure)) > 1:
                    cause = f"the {keys.measure} of '{keys.of}' are a table, and not a number or a vector"
                    mend = "For clearance, measure `distance` or `keep_out`."
                    raise InputError(cause, self._scenario.where(*at, "measure"), mend)
                return Measure(f"{keys.measure} of {keys.of}", "", output, size_of(keys.measure))
        where = self._scenario.where(*at, "measure")
        raise InputError(f"'{keys.of}' measures no '{keys.measure}'", where, list_choices(keys.measure, known))
