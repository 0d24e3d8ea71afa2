"""Gathers the ros_control controllers of a scenario's `ros` section and of its models' controller files."""

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.importers.ros_control import ConfiguredController, mode_of
from onorbit.parts.servos.joint_controllers import JointController
from onorbit.parts.servos.servos import Mode
from onorbit.scenario.building.servo_rows import ServoRows
from onorbit.scenario.keys.ros import RosControllerKeys
from onorbit.scenario.scenario import Scenario


class ControllerSetup:
    def __init__(self, scenario: Scenario, rows: ServoRows, notes: Notes) -> None:
        self._namespaces, self._rows, self._notes = scenario.keys.ros.namespaces, rows, notes
        self.controllers: dict[str, JointController] = {}
        self.driven: dict[int, tuple[Mode, Location]] = {}  # by row, the mode of its first controller
        self.mimics: set[tuple[str, str]] = set()  # the model and name of those that a controller lists
        for model in self._namespaces:
            rows.of(model, scenario.where("ros", "namespaces", model))
        for name, keys in scenario.keys.ros.controllers.items():
            where = scenario.where("ros", "controllers", name)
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
