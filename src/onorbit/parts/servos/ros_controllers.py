"""Gathers the ros_control controllers of a scenario's `ros` section and of its models' controller files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import NoteKind, Notes
from onorbit.documents.document import Document
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.gains import Gains
from onorbit.parts.servos.joint_controllers import JointController
from onorbit.parts.servos.keys import RosControllerKeys, ServoKeys
from onorbit.parts.servos.rows import ServoRows
from onorbit.parts.servos.servos import Mode

MANAGER = "controller_manager"  # its node's name, by default


@dataclass(frozen=True)
class ConfiguredController:
    name: str  # absolute
    keys: RosControllerKeys
    servos: dict[str, ServoKeys]  # by joint
    where: Location

    def unloaded(self) -> "ConfiguredController":
        return replace(self, keys=self.keys.model_copy(update={"state": "unloaded"}))


@dataclass(frozen=True)
class ControllerFile:
    """What a model's `servos` names, or else its ros2_control plugin."""

    documents: Sequence[Document]
    controllers: Sequence[ConfiguredController]
    namespace: str  # the plugin's, with no slash at the end
    manager: str  # its node's name in that namespace
    is_from_plugin: bool


class ControllerFiles(dict[str, ControllerFile]):
    """By model. An importer leaves them in the context."""


def missing_interface(keys: RosControllerKeys, offered: Mapping[str, Sequence[str]]) -> str | None:
    """`offered` has the command interfaces by joint. One that it leaves out has them all."""
    wanted = ((joint, kind) for joint in keys.joint_names for kind in keys.interfaces or ())
    return next((f"{joint}/{kind}" for joint, kind in wanted if kind not in (offered.get(joint) or [kind])), None)


def start_first(
    controllers: Sequence[ConfiguredController], offered: Mapping[str, Sequence[str]], notes: Notes, remark: NoteKind
) -> list[ConfiguredController]:
    """Of those that share a joint, leave active only the first whose interfaces the model has, or else the first."""
    chosen, owners = {each.name: each for each in controllers}, dict[str, str]()
    for each in sorted(controllers, key=lambda each: missing_interface(each.keys, offered) is not None):
        missing = missing_interface(each.keys, offered)
        if not each.keys.is_active:
            continue
        if shared := next((joint for joint in each.keys.joint_names if joint in owners), None):
            chosen[each.name] = each.unloaded()
            cause = f"the model has no {missing}" if missing else f"joint '{shared}' has a controller already"
            notes.add("info" if missing else remark, f"{cause}, so {each.name} is not started", each.where)
        else:
            owners |= dict.fromkeys(each.keys.joint_names, each.name)
    return list(chosen.values())


def servos_of(controllers: Sequence[ConfiguredController]) -> dict[str, tuple[ServoKeys, Location]]:
    """Return a servo for each joint of those that are active."""
    active = (each for each in controllers if each.keys.is_active)
    return {joint: (servo, each.where) for each in active for joint, servo in each.servos.items()}


class ControllerSetup:
    def __init__(self, context: DeviceContext, rows: ServoRows) -> None:
        self._namespaces, self._rows, self._notes = context.keys.ros.namespaces, rows, context.notes
        self._servos, self._files = context.servos, context.kept.get(ControllerFiles, {})
        self.controllers: dict[str, JointController] = {}
        self.driven: dict[int, tuple[JointController, Location]] = {}  # by row, its first in the `ros` section
        self.own_gains: dict[tuple[int, Mode], Gains] = {}  # what servos have without their controllers
        self.mimics: set[tuple[str, str]] = set()  # the model and name of those that a controller lists
        for model in self._namespaces:
            rows.of(model, context.where("ros", "namespaces", model))
        for name, keys in context.keys.ros.controllers.items():
            configured = ConfiguredController(name, keys, keys.gains or {}, context.where("ros", "controllers", name))
            controller = self.add(configured, keys.model)
            for row in controller.rows if keys.is_active else ():
                if rows.coordinates[row].axis.mimic is None:
                    self.driven.setdefault(row, (controller, configured.where))

    def add_from_file(self, configured: Sequence[ConfiguredController], model: str) -> None:
        for controller in self._renamed(configured, model):
            if controller.name in self.controllers:
                raise InputError(
                    f"there is a controller named {controller.name} already", controller.where, "Rename one."
                )
            mode = controller.keys.mode
            for row in self.add(controller, model).rows:
                self.own_gains.setdefault((row, mode), self._servos.gains(row, mode))

    def add_from_plugins(self) -> None:
        """The scenario's own controllers come first, and a model runs whatever is wrong with its plugin's."""
        own = dict(self.controllers)
        for model, file in ((model, file) for model, file in self._files.items() if file.is_from_plugin):
            rows = set(self._rows.by_model[model].values())
            taken = {row for each in own.values() if each.keys.is_active for row in each.rows}
            wanted = [each for each in file.controllers if not (each.name in own and rows >= {*own[each.name].rows})]
            for configured in self._renamed(wanted, model):
                joints = {self._rows.by_model[model].get(joint) for joint in configured.keys.joint_names}
                try:
                    if configured.name not in self.controllers:
                        self.add(configured.unloaded() if joints & taken else configured, model, is_from_plugin=True)
                except InputError as problem:
                    self._notes.add("warning", f"{configured.name} cannot be loaded: {problem.cause}", configured.where)

    def add(self, configured: ConfiguredController, model: str | None, is_from_plugin: bool = False) -> JointController:
        """It takes the place of one with its name. With no model, its joints tell which."""
        keys, where, rows = configured.keys, configured.where, dict[str, int]()
        for joint in keys.joint_names:
            model = model or self._owner(joint, where)
            own = self._rows.of(model, where)
            if self._rows.is_mimic(model, joint):  # Gazebo has no mimic joints, so a gripper's controller lists both
                self.mimics.add((model, joint))
                text = f"joint '{joint}' mimics another, so commands to it are ignored"
                self._notes.add("info" if is_from_plugin else "warning", text, where)
                rows[joint] = own[joint]
            else:
                rows[joint] = self._rows.drivable(model, joint, where)
        gains = {rows[joint]: servo for joint, servo in configured.servos.items()}
        made = JointController(configured.name, keys, tuple(rows.values()), gains, is_from_plugin)
        self.controllers[made.name] = made
        return made

    def _renamed(self, configured: Sequence[ConfiguredController], model: str) -> list[ConfiguredController]:
        """If a name is taken, as when two models use one file, the file's controllers go under this model's."""
        is_taken = any(each.name in self.controllers for each in configured if each.keys.joint_names)
        prefix = self._namespaces.get(model, f"/{model}").rstrip("/") if is_taken else ""
        renamed = (replace(each, name=prefix + each.name) for each in configured)
        return [each for each in renamed if each.keys.joint_names or each.name not in self.controllers]

    def _owner(self, joint: str, where: Location) -> str:
        owners = [model for model, own in self._rows.by_model.items() if joint in own]
        if len(owners) > 1:
            raise InputError(f"{' and '.join(owners)} have a joint '{joint}'", where, "Name the `model`.")
        if not owners:
            known = (name for own in self._rows.by_model.values() for name in own)
            raise InputError(f"no model has a joint '{joint}'", where, list_choices(joint, known))
        return owners[0]
