"""Makes a device of each sensor. The scenario's keys are laid over those that the model's file gives."""

import math
import re
from dataclasses import replace
from typing import Any, TypeVar

from onorbit.base.errors import InputError, list_choices
from onorbit.base.keys import Keys, under_own_name
from onorbit.base.pose import Pose
from onorbit.documents.document import Document
from onorbit.documents.validation import validate
from onorbit.parts.kind import DeviceContext, Kind
from onorbit.parts.sensors.delivery import DeliveredOutput, Losses, Queues
from onorbit.parts.sensors.gazebo_ros import apply_plugins
from onorbit.parts.sensors.keys import ModelSensorKeys, SensorKeys
from onorbit.parts.sensors.mounts import find_mount
from onorbit.parts.sensors.noise import NoiseStream
from onorbit.parts.sensors.registry import SENSOR_TYPES, load_kind
from onorbit.parts.sensors.requests import SensorRequest, device_name, sensor_requests
from onorbit.parts.sensors.ros_names import name_sensors
from onorbit.parts.sensors.sdf_settings import SdfSensor, common_keys, declared_type, without_absent
from onorbit.parts.sensors.sensor import SensorDevice, SensorSpec
from onorbit.parts.sensors.settings import with_bias
from onorbit.physics.probe import NEVER

Validated = TypeVar("Validated", bound=Keys)

MAX_LATENCY = 10_000  # samples that are under way at once


def _build(context: DeviceContext) -> None:
    for request in (each for craft in context.crafts for each in sensor_requests(craft, context.notes)):
        if request.keys and not request.keys.enabled:
            continue
        try:
            _set_up(request, context)
        except InputError as problem:
            if request.keys:
                raise
            reason = InputError(problem.cause, replace(problem.where, file=None, line=None), problem.mend)
            where = replace(problem.where, key=None) if problem.where.file else request.where()
            context.notes.add("warning", f"the sensor '{request.name}' is left out: {reason}", where)
    sensors = [device for device in context.devices.values() if isinstance(device, SensorDevice)]
    named = name_sensors(list(context.mechanism.links), [(each._spec, each._frames) for each in sensors])
    for sensor, names in zip(sensors, named, strict=True):
        sensor._names = names


def _set_up(request: SensorRequest, context: DeviceContext) -> None:
    declared, placement, where = request.declared, request.craft.placement, request.where()
    given = without_absent(request.keys.model_dump()) if request.keys else {}
    sensor_type = given.get("type", declared_type(declared) if declared else "")
    if sensor_type not in SENSOR_TYPES:
        if request.keys and ":" in sensor_type:
            raise InputError("is a class of your own", request.where("type"), "Put it under the model's `parts`.")
        cause = f"sensors of type '{sensor_type}' are not modelled"
        if request.keys:
            raise InputError(
                cause, request.craft.where("sensors", request.pattern, "type"), list_choices(sensor_type, SENSOR_TYPES)
            )
        context.notes.add("ignored", f"the sensor '{request.name}': {cause}", where)
        return
    kind = load_kind(sensor_type)
    if "frame" in given and "frame" not in kind.settings.model_fields:  # where it has no other meaning
        with context.blaming(*request.craft.at, "sensors", request.pattern):
            written = context.document.get((*request.craft.at, "sensors", request.pattern))
            given["link"] = str(under_own_name(written, "link")["link"])
        del given["frame"]
        request = replace(request, keys=request.keys and request.keys.model_copy(update={"link": given["link"]}))
    known = [*kind.settings.model_fields, *SensorKeys.model_fields]
    for key in given.keys() - known:
        raise InputError("unknown key", request.where(key), list_choices(key, known))

    keys: dict[str, Any] = {}
    plugin_topics: list[tuple[str, str]] = []
    if declared:
        sdf = SdfSensor(declared.settings, context.notes)
        keys = without_absent(common_keys(sdf)) | without_absent(kind.from_sdf(sdf))
        plugin_topics = apply_plugins(sdf, request.craft, keys)
        keys = {key: value for key, value in keys.items() if key in known}  # the scenario may have given another type
        for path, element in sdf.unread():
            context.notes.add("ignored", f"<{path}> of the sensor '{request.name}'", element.where)
    keys = _overlaid(keys, given)
    shared = {key: keys.pop(key) for key in SensorKeys.model_fields if key in keys}
    common = _validated(SensorKeys, shared, request)
    mount = find_mount(request, kind.on_joint)
    link = placement.scoped(mount.link)
    if mount.joint is None:
        link = context.mechanism.links[link].link.section_at(mount.pose.position)
    settings = _validated(kind.settings, keys, request)
    if common.bias is not None:
        with context.blaming(*request.craft.at, "sensors", request.pattern, "bias"):
            settings = with_bias(settings, common.bias)
    if any(common.misalignment) and not kind.has_axes:
        raise InputError(
            f"changes nothing in a sensor of type '{sensor_type}'", request.where("misalignment"), "Remove it."
        )
    spec = SensorSpec(
        name=device_name(request, placement.scoped(mount.joint or mount.link), context),
        scoped_name=request.scoped_name,
        type=sensor_type,
        model=placement.name,
        link=link,
        body=context.mechanism.links[link].body,
        pose=mount.pose,
        joint=mount.joint and placement.scoped(mount.joint),
        rate=common.rate or kind.default_rate,
        topic=common.topic,
        frame_id=common.frame_id,
        where=where,
        stream=NoiseStream(context.seed, request.scoped_name, context.step),
        settings=settings,
        plugin_topics=() if "topic" in given else plugin_topics,
        misalignment=_turn_by(common.misalignment),
    )
    context.add(device := kind.make(spec, context), where)
    _deliver(device, common, request, context)
    if common.rate:
        _note_rate(common.rate, request, context)


def _turn_by(vector: tuple[float, float, float]) -> Pose | None:
    if not (angle := math.hypot(*vector)):
        return None
    x, y, z = (math.sin(angle / 2) / angle * part for part in vector)
    return Pose(orientation=(x, y, z, math.cos(angle / 2)))


def _deliver(device: SensorDevice, keys: SensorKeys, request: SensorRequest, context: DeviceContext) -> None:
    if keys.dropout_duration and not keys.dropout_probability:
        raise InputError("needs `dropout_probability`", request.where("dropout_duration"), "Give that too.")
    if not (asked := [key for key in ("hold", "latency", "dropout_probability", "outages") if getattr(keys, key)]):
        return
    if not (rate := device._spec.rate):
        raise InputError("needs the sensor's `rate`", request.where(asked[0]), "Give that too, in Hz.")
    period = context.clock.period(rate)
    latency = context.whole_steps(keys.latency, MAX_LATENCY * period, "the latency", request.where("latency"))
    duration = max(period, round(min(keys.dropout_duration / context.step, NEVER)))
    losses = Losses(device._spec.stream, keys.dropout_probability, duration, keys.outages, context.step)
    device.outputs = {name: DeliveredOutput(output, latency, losses) for name, output in device.outputs.items()}


def _start(context: DeviceContext) -> None:
    outputs = ((f"{name} {key}", one) for name, each in context.devices.items() for key, one in each.outputs.items())
    if queues := {name: output._start() for name, output in outputs if isinstance(output, DeliveredOutput)}:
        context.kept[Queues] = Queues(queues)


def _overlaid(below: Any, above: Any) -> Any:
    """Mappings are merged key by key. One that is laid over a list of them, such as noise by axis, goes on each."""
    if isinstance(above, dict) and isinstance(below, dict):
        return below | {key: _overlaid(below.get(key), value) for key, value in above.items()}
    if isinstance(above, dict) and isinstance(below, list) and all(isinstance(item, dict) for item in below):
        return [_overlaid(item, above) for item in below]
    return above


def _validated(section: type[Validated], keys: dict[str, Any], request: SensorRequest) -> Validated:
    try:
        return validate(section, Document(request.craft.document.path, keys))
    except InputError as problem:
        # An index may stand for an axis to which one value was spread, and so be in no file.
        path = [part for part in re.split(r"[.\[\]]", problem.where.key or "") if part and not part.isdigit()]
        where = request.where(*path)
        raise InputError(problem.cause, replace(where, key=where.key or problem.where.key), problem.mend) from None


def _note_rate(rate: float, request: SensorRequest, context: DeviceContext) -> None:
    reached = 1 / (context.clock.period(rate) * context.step)
    if not math.isclose(reached, rate, rel_tol=1e-3):
        text = f"the sensor '{request.name}' samples at {reached:.4g} Hz, as near to {rate:g} as whole steps come"
        is_chosen = request.keys is not None and request.keys.rate is not None
        context.notes.add("warning" if is_chosen else "info", text, request.where("rate"))


SENSORS = Kind(_build, ModelSensorKeys, start=_start)
