"""Lists the sensors that the models' files and the scenario ask for, and names them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.names import names_matching, patterns_by_name
from onorbit.base.notes import Notes
from onorbit.model.description import SCOPE, Sensor
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.names import flat_name, unused_name
from onorbit.parts.sensors.keys import SensorKeys
from onorbit.physics.placement import Placement


@dataclass(frozen=True)
class SensorRequest:
    """It has `declared`, `keys` or both."""

    craft: Craft
    name: str  # within its model
    declared: Sensor | None  # in the model's file
    keys: SensorKeys | None  # in the scenario
    pattern: str  # under which those stand

    @property
    def scoped_name(self) -> str:
        return self.craft.placement.scoped(self.name)

    def where(self, *key: str | int) -> Location:
        """Return the place of a key in the scenario if it is there, or else of the sensor."""
        at = ("sensors", self.pattern)
        is_given = self.keys and key and self.craft.document.get((*self.craft.at, *at, key[0])) is not None
        return self.declared.settings.where if self.declared and not is_given else self.craft.where(*at, *key)


def sensor_requests(craft: Craft, notes: Notes) -> Iterator[SensorRequest]:
    """An entry changes the file's sensors that it names, or fits as a glob. Any other adds a sensor."""
    given, declared = craft.keys.sensors, _declared(craft.placement, notes)
    new = {name: name for name in given if not names_matching(name, declared, craft.name)}
    for name in new:
        _check_new(name, given[name], declared, craft.where("sensors", name))
    patterns = patterns_by_name((name for name in given if name not in new), declared, InputError, craft.name) | new
    for name in {**declared, **new}:
        pattern = patterns.get(name, name)
        yield SensorRequest(craft, name, declared.get(name), given.get(pattern), pattern)


def device_name(request: SensorRequest, host: str, context: DeviceContext) -> str:
    """Return `model_name_sensor`. If that is taken, add the name of the link or joint, and then a number."""
    is_taken = flat_name(request.scoped_name, "sensor") in context.devices
    wanted = flat_name(_below(host, request.name) if is_taken else request.scoped_name)
    return unused_name(wanted, context.devices, "_sensor")


def _declared(placement: Placement, notes: Notes) -> dict[str, Sensor]:
    sensors = placement.description.sensors
    uses = Counter(sensor.name for sensor in sensors)
    declared: dict[str, Sensor] = {}
    for sensor in sensors:
        name = sensor.name if uses[sensor.name] == 1 else _below(sensor.joint or sensor.link, sensor.name)
        if declared.setdefault(name, sensor) is not sensor:
            notes.add("warning", f"a second sensor named '{name}' is left out", sensor.settings.where)
    return declared


def _below(host: str, name: str) -> str:
    return f"{host}{SCOPE}{name.rpartition(SCOPE)[2]}"


def _check_new(name: str, keys: SensorKeys, declared: dict[str, Sensor], where: Location) -> None:
    if not name.strip():
        raise InputError("is not a sensor's name", where, "Give a name that is not blank.")
    if keys.type is None:
        nearest = next((known for known in declared if known.endswith(f"{SCOPE}{name}")), name)
        mend = f"Give `type` to add one, or name one of the file's. {list_choices(nearest, declared)}"
        raise InputError(f"the model has no sensor '{name}'", where, mend)
