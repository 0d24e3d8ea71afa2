"""Finds joints, and their rows among the servos, by the names that a model's entry gives them."""

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext


class ServoRows:
    def __init__(self, context: DeviceContext) -> None:
        self._servos, self.coordinates = context.servos, context.mechanism.coordinates
        self.by_model = {
            model: {
                name + self.coordinates[row].name.removeprefix(joint.name): row
                for name, joint in joints.items()
                for row in joint.coordinates
            }
            for model, joints in context.mechanism.joints_by_model().items()
        }

    def of(self, model: str, where: Location) -> dict[str, int]:
        if model not in self.by_model:
            raise InputError(f"there is no model '{model}'", where, list_choices(model, self.by_model))
        return self.by_model[model]

    def local(self, model: str, name: str) -> str:
        """A name or glob may have its model's before it."""
        return name if name in self.by_model[model] else name.removeprefix(f"{model}{SCOPE}")

    def is_mimic(self, model: str, name: str) -> bool:
        own = self.by_model[model]
        return name in own and self.coordinates[own[name]].axis.mimic is not None

    def drivable(self, model: str, name: str, where: Location) -> int:
        own, name = self.of(model, where), self.local(model, name)
        if name not in own:
            known = [known for known, row in own.items() if not self._servos.why_not_drivable(row)]
            raise InputError(f"'{model}' has no joint '{name}' to drive", where, list_choices(name, known))
        if cause := self._servos.why_not_drivable(own[name]):
            raise InputError(cause, where)
        return own[name]
