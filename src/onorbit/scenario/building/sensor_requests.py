"""Lists the sensors that the models' files and the scenario ask for, and names them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.model.description import SCOPE, Sensor
from onorbit.parts.kind import DeviceContext
from onorbit.parts.names import flat_name, unused_name
from onorbit.parts.sensors.keys import SensorKeys
from onorbit.physics.placement import Placement
from onorbit.scenario.scenario import Scenario


@dataclass(frozen=True)
class SensorRequest:
    """It has `declared`, `keys` or both."""

    placement: Placement
    name: str  # within its model
    declared: Sensor | None  # in the model's file
    keys: SensorKeys | None = None  # in the scenario
    at: tuple[str | int, ...] = ()  # the path of `keys`

    @property
    def scoped_name(self) -> str:
        return self.placement.scoped(self.name)

    def where(self, scenario: Scenario, *key: str | int) -> Location:
        """Return the place of a key in the scenario if it is there, or else of the sensor."""
        is_given = self.keys is not None and bool(key) and scenario.document.get((*self.at, key[0])) is not None
        return self.declared.settings.where if self.declared and not is_given else scenario.where(*self.at, *key)


def sensor_requests(scenario: Scenario, context: DeviceContext) -> Iterator[SensorRequest]:
    for placement in context.mechanism.placements:
        index = context.entries.get(placement.name)
        given = {} if index is None else scenario.keys.models[index].sensors
        declared = _declared(placement, context)
        for name in {**declared, **given}:
            at = ("models", index or 0, "sensors", name)
            if name not in declared:
                _check_new(name, given[name], declared, scenario.where(*at))
            yield SensorRequest(placement, name, declared.get(name), given.get(name), at)


def device_name(request: SensorRequest, host: str, context: DeviceContext) -> str:
    """Return `model_name_sensor`. If that is taken, add the name of the link or joint, and then a number."""
    is_taken = flat_name(request.scoped_name, "sensor") in context.devices
    wanted = flat_name(_below(host, request.name) if is_taken else request.scoped_name)
    return unused_name(wanted, context.devices, "_sensor")


def _declared(placement: Placement, context: DeviceContext) -> dict[str, Sensor]:
    sensors = placement.description.sensors
    uses = Counter(sensor.name for sensor in sensors)
    declared: dict[str, Sensor] = {}
    for sensor in sensors:
        name = sensor.name if uses[sensor.name] == 1 else _below(sensor.joint or sensor.link, sensor.name)
        if declared.setdefault(name, sensor) is not sensor:
            context.notes.add("warning", f"a second sensor named '{name}' is left out", sensor.settings.where)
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
