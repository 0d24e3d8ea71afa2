"""Finds a joint's row among the servos by the name that its model gives it."""

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.devices.context import DeviceContext


class ServoRows:
    def __init__(self, context: DeviceContext) -> None:
        self._servos, self._coordinates = context.servos, context.mechanism.coordinates
        self.by_model: dict[str, dict[str, int]] = {placement.name: {} for placement in context.mechanism.placements}
        for placement in context.mechanism.placements:  # a world's own joints belong to none
            for described in placement.description.joints:
                joint = context.mechanism.joints.get(placement.scoped(described.name))
                for row in joint.coordinates if joint else ():
                    self.by_model[placement.name][self._coordinates[row].name.removeprefix(placement.scoped(""))] = row

    def of(self, model: str, where: Location) -> dict[str, int]:
        if model not in self.by_model:
            raise InputError(f"there is no model '{model}'", where, list_choices(model, self.by_model))
        return self.by_model[model]

    def is_mimic(self, model: str, name: str) -> bool:
        own = self.by_model[model]
        return name in own and self._coordinates[own[name]].axis.mimic is not None

    def drivable(self, model: str, name: str, where: Location) -> int:
        own = self.of(model, where)
        if name not in own:
            known = [known for known, row in own.items() if not self._servos.why_not_drivable(row)]
            raise InputError(f"'{model}' has no joint '{name}' to drive", where, list_choices(name, known))
        if cause := self._servos.why_not_drivable(own[name]):
            raise InputError(cause, where)
        return own[name]
