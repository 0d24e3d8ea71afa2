"""Gathers the ros_control controllers of a scenario's `ros` section and of its models' controller files."""

from dataclasses import dataclass

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.joint_controllers import JointController
from onorbit.parts.servos.keys import ModeName, RosControllerKeys, ServoKeys
from onorbit.parts.servos.rows import ServoRows
from onorbit.parts.servos.servos import Mode


@dataclass(frozen=True)
class ConfiguredController:
    name: str  # absolute
    keys: RosControllerKeys
    servos: dict[str, ServoKeys]  # by joint
    where: Location


class ControllerFiles(dict[str, list[ConfiguredController]]):
    """By model, the controllers of the file that its `servos` names. An importer leaves them in the context."""


def mode_of(keys: RosControllerKeys) -> ModeName:
    return "position" if keys.type == "trajectory" else keys.type


def servos_of(controllers: list[ConfiguredController], notes: Notes) -> dict[str, tuple[ServoKeys, Location]]:
    """Return a servo for each joint. Where controllers share a joint, only one could run: the first is taken."""
    servos: dict[str, tuple[ServoKeys, Location]] = {}
    for controller in controllers:
        for joint, servo in controller.servos.items():
            if joint in servos:
                text = f"joint '{joint}' has a controller already, so this one's mode and gains do not set it up"
                notes.add("warning", text, controller.where)
            servos.setdefault(joint, (servo, controller.where))
    return servos


class ControllerSetup:
    def __init__(self, context: DeviceContext, rows: ServoRows) -> None:
        self._namespaces, self._rows, self._notes = context.keys.ros.namespaces, rows, context.notes
        self.controllers: dict[str, JointController] = {}
        self.driven: dict[int, tuple[Mode, Location]] = {}  # by row, the mode of its first controller
        self.mimics: set[tuple[str, str]] = set()  # the model and name of those that a controller lists
        for model in self._namespaces:
            rows.of(model, context.where("ros", "namespaces", model))
        for name, keys in context.keys.ros.controllers.items():
            where = context.where("ros", "controllers", name)
            self._add(name, keys, keys.model or self._owner(keys.joint_names[0], where), where)

    def add_from_file(self, configured: list[ConfiguredController], model: str) -> None:
        """If a name is taken, as when two models use one file, the file's controllers go under this model's."""
        is_taken = any(controller.name in self.controllers for controller in configured)
        prefix = self._namespaces.get(model, f"/{model}").rstrip("/") if is_taken else ""
        for controller in configured:
            self._add(prefix + controller.name, controller.keys, model, controller.where)

    def _owner(self, joint: str, where: Location) -> str:
        owners = [model for model, own in self._rows.by_model.items() if joint in own]
        if len(owners) > 1:
            raise InputError(f"{' and '.join(owners)} have a joint '{joint}'", where, "Name the `model`.")
        if not owners:
            known = (name for own in self._rows.by_model.values() for name in own)
            raise InputError(f"no model has a joint '{joint}'", where, list_choices(joint, known))
        return owners[0]

    def _add(self, name: str, keys: RosControllerKeys, model: str, where: Location) -> None:
        if name in self.controllers:
            raise InputError(f"there is a controller named {name} already", where, "Rename one of them.")
        own = self._rows.of(model, where)
        for joint in keys.joint_names:
            if self._rows.is_mimic(model, joint):  # Gazebo has no mimic joints, so a gripper's controller lists both
                self.mimics.add((model, joint))
                self._notes.add("warning", f"joint '{joint}' mimics another, so commands to it are ignored", where)
            else:
                self.driven.setdefault(self._rows.drivable(model, joint, where), (mode_of(keys), where))
        rows = tuple(own[joint] for joint in keys.joint_names)
        self.controllers[name] = JointController(name, keys.type, rows, is_single=keys.joint is not None)
