"""Makes a device of each sensor. The scenario's keys are laid over those that the model's file gives."""

import math
import re
from dataclasses import replace
from typing import Any, TypeVar

from onorbit.base.errors import InputError, list_choices
from onorbit.base.keys import Keys, under_own_name
from onorbit.documents.document import Document
from onorbit.documents.validation import validate
from onorbit.parts.kind import DeviceContext, Kind
from onorbit.parts.sensors.gazebo_ros import apply_plugins
from onorbit.parts.sensors.keys import ModelSensorKeys, SensorKeys
from onorbit.parts.sensors.mounts import find_mount
from onorbit.parts.sensors.noise import NoiseStream
from onorbit.parts.sensors.registry import SENSOR_TYPES, load_kind
from onorbit.parts.sensors.requests import SensorRequest, device_name, sensor_requests
from onorbit.parts.sensors.ros_names import name_sensors
from onorbit.parts.sensors.sdf_settings import SdfSensor, common_keys, declared_type, without_absent
from onorbit.parts.sensors.sensor import SensorDevice, SensorSpec

Validated = TypeVar("Validated", bound=Keys)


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
        settings=_validated(kind.settings, keys, request),
        plugin_topics=() if "topic" in given else plugin_topics,
    )
    context.add(kind.make(spec, context), where)
    if common.rate:
        _note_rate(common.rate, request, context)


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


SENSORS = Kind(_build, ModelSensorKeys)
