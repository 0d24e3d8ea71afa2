"""Turns a condition's keys into something that can be measured."""

import dataclasses
import math
from functools import cached_property, partial
from operator import attrgetter

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.base.pose import as_unit_quaternion, as_vector
from onorbit.control.context import below
from onorbit.control.mission.interface import interface_wrench
from onorbit.control.mission.keys import (
    FRAME_MEASURES,
    INTERFACE_MEASURES,
    JOINT_MEASURES,
    LINK_MEASURES,
    ORBIT_MEASURES,
    PLACE_MEASURES,
    PLUME_MEASURES,
    ConditionKeys,
)
from onorbit.control.mission.link_measures import link_measure
from onorbit.control.mission.measure import (
    Condition,
    Measure,
    angle_from,
    keep_out_margin,
    only_entry,
    pointing_error,
    size_of,
)
from onorbit.control.mission.probes import surroundings_of
from onorbit.control.rendezvous.coast import field_of
from onorbit.control.rendezvous.passive_safety import passive_safety
from onorbit.control.rendezvous.state_keys import HORIZON
from onorbit.devices.profiles.frame_devices import FrameDevice, Sight
from onorbit.devices.profiles.joint_device import JointsDevice, JointSet
from onorbit.parts import log
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, Anchor, find_frame, scene_frames
from onorbit.parts.frames.own_frames import OWN_FRAMES
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.joint_cuts import WRENCH_UNITS, JointCuts, WrenchSample, as_wrenches, cut_probe
from onorbit.parts.outputs import LoopOutput

_LENGTH_OF = {"distance": "position", "speed": "velocity", "angular_speed": "angular_velocity"}
_TRUE_FROM = 0.5


def _load(label: str, output: LoopOutput[WrenchSample], part: str) -> Measure:
    return Measure(label, WRENCH_UNITS[part], output, size_of(part), is_load=True, vector=part)


class ConditionReader:
    def __init__(self, context: DeviceContext) -> None:
        self._context = context

    def read(self, keys: ConditionKeys, at: KeyPath) -> Condition:
        with self._context.blaming(*at):
            measure = self._measure(keys)
            if keys.believed_by is not None:
                measure = self._as_believed(measure, keys)
            if direction := keys.along or keys.across:
                if measure.vector is None:
                    cause = f"needs a vector of three numbers, and the {measure.label} is not one"
                    raise KeyProblem(cause, "Remove it.", ["along" if keys.along else "across"])
                measure = measure.resolved(direction, is_along=bool(keys.along))
            if keys.above is not None or keys.below is not None:
                above = -math.inf if keys.above is None else keys.above
                return Condition(measure, above, math.inf if keys.below is None else keys.below)
            if keys.measure == "keep_out" or (keys.measure == "clearance" and keys.to):
                return Condition(measure, above=0.0)
            if isinstance(getattr(measure.output.read(), keys.measure, None), bool):
                return Condition(measure, above=_TRUE_FROM)
            raise KeyProblem("has no bound", "Add `below` or `above`.")

    def _as_believed(self, measure: Measure, keys: ConditionKeys) -> Measure:
        from onorbit.control.navigation.believed_engine import believed_output

        with below("believed_by"):
            if keys.measure not in FRAME_MEASURES or keys.of not in self._frames:
                raise KeyProblem("goes only with a frame's measure", f"Those are {', '.join(FRAME_MEASURES)}.")
            to = keys.to or "lvlh"
            ends = self._frame(keys.of, "of", to).body, self._frame(to, "to", keys.of).body
            is_plain = keys.measure == "distance" and not (keys.along or keys.across)
            axes = keys.measure in ("angle", "angular_speed", "pointing_error"), not is_plain
            output = believed_output(self._context, str(keys.believed_by), measure.output, ends, axes)
        return dataclasses.replace(measure, label=f"estimated {measure.label}", output=output)

    def _measure(self, keys: ConditionKeys) -> Measure:
        """A name may be both a device's and a frame's, and a joint is also a frame: the measure tells which."""
        devices, is_joint = self._context.devices, keys.of in self._context.joints
        is_built_in = keys.measure in (*FRAME_MEASURES, *PLACE_MEASURES, *LINK_MEASURES, *INTERFACE_MEASURES)
        if keys.of == log.NAME and keys.of not in self._frames and keys.of not in devices:
            make = self._of_log
        elif keys.of in devices and not self._is_shadowed(keys, is_built_in):
            make = self._of_device
        elif is_joint and keys.measure in JOINT_MEASURES:
            make = self._of_joint
        elif keys.measure in WRENCH_UNITS and keys.of in self._cuts.names:
            make = self._of_joint_load
        elif keys.measure in PLACE_MEASURES:
            make = self._of_orbit if keys.measure in ORBIT_MEASURES else self._of_place
        elif keys.measure in ("propellant_used", *PLUME_MEASURES):
            make = partial(link_measure, self._context)
        elif keys.measure in ("clearance", *INTERFACE_MEASURES) and keys.to is None:
            raise KeyProblem("is missing", f"Name the other model, from which `{keys.measure}` is taken.", ["to"])
        elif keys.measure == "pointing_error" and keys.to is None:
            raise KeyProblem("is missing", "Name what it should point at: sun, nadir or any frame.", ["to"])
        elif keys.measure in LINK_MEASURES:
            return link_measure(self._context, keys)
        elif keys.measure in INTERFACE_MEASURES:
            return self._of_interface(keys)
        elif keys.measure == "passive_safety":
            return self._of_coast(keys)
        elif is_built_in:
            return self._between_frames(keys)
        else:
            raise self._unknown(keys)
        if keys.to is not None:
            raise KeyProblem(f"means nothing to `{keys.measure}` of '{keys.of}'", "Remove it.", ["to"])
        return make(keys)

    def _is_shadowed(self, keys: ConditionKeys, is_built_in: bool) -> bool:
        """Whether a frame or a joint that has a device's name is meant."""
        is_of_joint = keys.measure in WRENCH_UNITS and keys.of in self._cuts.names
        if is_of_joint or (keys.measure == "clearance" and keys.of in self._frames):  # a device may have such a field
            return not any(hasattr(one.read(), keys.measure) for one in self._context.devices[keys.of].outputs.values())
        return is_built_in and keys.of in self._frames

    def _unknown(self, keys: ConditionKeys) -> KeyProblem:
        devices, moving = self._context.devices, self._context.joints
        if keys.of in self._frames:
            known = [*FRAME_MEASURES, *PLACE_MEASURES, *LINK_MEASURES, *INTERFACE_MEASURES]
            known += [*JOINT_MEASURES] * (keys.of in moving) + [*WRENCH_UNITS] * (keys.of in self._cuts.names)
            cause = f"'{keys.measure}' is not a measure of a frame"
            return KeyProblem(cause, list_choices(keys.measure, known), ["measure"])
        if keys.measure in JOINT_MEASURES:
            what, known = "moving joint or device", [*moving, *devices]
        elif keys.measure in WRENCH_UNITS:
            what, known = "joint or device", [*self._cuts.names, *devices]
        else:
            what, known = "device", [*devices]
        return KeyProblem(f"there is no {what} '{keys.of}'", list_choices(keys.of, known), ["of"])

    @cached_property
    def _cuts(self) -> JointCuts:
        return JointCuts(self._context)

    @cached_property
    def _frames(self) -> dict[str, Anchor]:
        return scene_frames(self._context.mechanism) | REFERENCE_FRAMES

    def _frame(self, name: str, key: str, other: str = "") -> Anchor:
        with below(key):
            if found := find_frame(name, other, self._frames, self._context.engine):
                return found
            raise KeyProblem(f"there is no frame '{name}'", list_choices(name, [*self._frames, *OWN_FRAMES]))

    def _between_frames(self, keys: ConditionKeys) -> Measure:
        to = keys.to or "lvlh"
        sight = Sight(self._frame(keys.of, "of", to), self._frame(to, "to", keys.of), is_relative=True)
        output = FrameDevice(keys.of, self._context.clock, sight).outputs["motion"]
        label = f"{keys.measure.replace('_', ' ')} of {keys.of} to {to}"
        if keys.measure == "angle":
            value = angle_from(as_unit_quaternion(keys.orientation or (0, 0, 0, 1)))
        elif keys.measure == "pointing_error":
            aim = None if to in self._frames else OWN_FRAMES[to.rpartition("::")[2]]
            value = pointing_error(keys.axis or (1, 0, 0), aim)
        elif keys.radii:
            axis = as_vector(np.divide(keys.corridor.axis, math.hypot(*keys.corridor.axis))) if keys.corridor else None
            value = keep_out_margin(keys.radii, axis, keys.corridor.half_angle if keys.corridor else 0.0)
            label = f"clearance of {keys.of} from the zone around {to}"
        else:
            value = size_of(_LENGTH_OF[keys.measure])
        return Measure(label, FRAME_MEASURES[keys.measure], output, value, vector=_LENGTH_OF.get(keys.measure))

    def _of_coast(self, keys: ConditionKeys) -> Measure:
        to = keys.to or "lvlh"
        if to in ("eci", keys.of) or keys.of == "eci":
            raise KeyProblem("needs two craft", "Name the craft in `of`, and its client in `to`.", ["measure"])
        with below("measure"):
            field = field_of(self._context)
        ends = self._center(keys.of, "of"), self._center(to, "to")
        output = passive_safety(self._context.clock, field, *ends, keys.horizon or HORIZON)
        return Measure(f"passive safety of {keys.of} to {to}", "m", output, attrgetter("value"))

    def _center(self, name: str, key: str) -> Anchor:
        """Of mass, if it names a model."""
        is_model = any(placement.name == name for placement in self._context.mechanism.placements)
        return self._frame(name + "::lvlh" * is_model, key)

    def _of_orbit(self, keys: ConditionKeys) -> Measure:
        """A model's orbit is that of its centre of mass."""
        if self._context.timetable.orbit.is_free_space or self._context.timetable.orbit.is_frozen:
            raise KeyProblem("needs an orbit", "Give an `orbit` that is not `fixed`.", ["measure"])
        output = surroundings_of(self._context, self._center(keys.of, "of"), keys.measure)
        label = f"{keys.measure.replace('_', ' ')} of {keys.of}"
        return Measure(label, ORBIT_MEASURES[keys.measure], output, attrgetter("value"))

    def _of_place(self, keys: ConditionKeys) -> Measure:
        frame = self._frame(keys.of, "of")
        with below("measure"):
            output = surroundings_of(self._context, frame, keys.measure)
        label, vector = f"{keys.measure.replace('_', ' ')} at {keys.of}", keys.measure == "magnetic_field"
        return Measure(
            label, PLACE_MEASURES[keys.measure], output, size_of("value"), vector="value" if vector else None
        )

    def _of_interface(self, keys: ConditionKeys) -> Measure:
        output = interface_wrench(self._context, self._frame(keys.of, "of"), str(keys.to))
        label = f"{keys.measure.replace('_', ' ')} of {keys.of} to {keys.to}"
        return _load(label, output, INTERFACE_MEASURES[keys.measure])

    def _of_joint_load(self, keys: ConditionKeys) -> Measure:
        try:
            make_probe = partial(cut_probe, self._context.engine, self._cuts.find(keys.of))
        except InputError as problem:
            raise KeyProblem(problem.cause, problem.mend, ["of"]) from None
        output = LoopOutput(self._context.clock, None, make_probe, as_wrenches)
        return _load(f"{keys.measure} of {keys.of}", output, keys.measure)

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
        device = self._context.devices[keys.of]
        for index, output in enumerate(device.outputs.values()):
            sample = output.read()
            fields = [one.name for one in dataclasses.fields(sample)]
            known += [name for name in fields if np.asarray(getattr(sample, name)).dtype.kind in "biuf"]
            if keys.measure in known:
                if np.ndim(getattr(sample, keys.measure)) > 1:
                    cause = f"the {keys.measure} of '{keys.of}' are a table, and not a number or a vector"
                    raise KeyProblem(cause, "For clearance, measure `distance` or `keep_out`.", ["measure"])
                label, unit = f"{keys.measure} of {keys.of}", output._units.get(keys.measure, "")
                is_load = index == 0 and keys.measure in device._loads
                vector = keys.measure if np.shape(getattr(sample, keys.measure)) == (3,) else None
                return Measure(label, unit, output, size_of(keys.measure, keeps_sign=not is_load), is_load, vector)
        raise KeyProblem(f"'{keys.of}' measures no '{keys.measure}'", list_choices(keys.measure, known), ["measure"])
