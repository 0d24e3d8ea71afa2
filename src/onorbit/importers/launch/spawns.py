"""The models that a launch file spawns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose
from onorbit.importers.launch.draft import Draft
from onorbit.importers.launch.model_files import ModelFile, described_file, named_file
from onorbit.importers.launch.nodes import Node
from onorbit.importers.launch.reader import Launch
from onorbit.importers.launch.words import resolve_name, split_options
from onorbit.model.description import Model
from onorbit.model.files import read_description
from onorbit.model.xml.angles import warn_if_degrees
from onorbit.model.xml.values import parse_number

_POSE = ("-x", "-y", "-z", "-R", "-P", "-Y")
_NAMING = (
    "-model",
    "-file",
    "-param",
    "-database",
    "-reference_frame",
    "-robot_namespace",
    "-gazebo_namespace",
    "-wait",
)
_VALUE_COUNTS = {"-J": 2} | dict.fromkeys((*_POSE, *_NAMING), 1)
_SWITCHES = ("-urdf", "-sdf", "-gazebo", "-unpause", "-package_to_model", "-b")


@dataclass(frozen=True)
class Spawn:
    name: str | None
    file: ModelFile
    where: Location
    namespace: str = "/"  # of its joint states and description
    pose: Pose = IDENTITY  # in world
    joint_positions: dict[str, float] = field(default_factory=dict)
    robot_namespace: str = "/"  # as Gazebo resolves it, which is not below the spawner's own

    def write(self, draft: Draft) -> None:
        """Gazebo's world is ours, and a model is at rest in it."""
        at = draft.append(("models",), {"name": self.name} if self.name else {}, self.where)
        draft.set((*at, "file"), str(self.file.path), self.file.where)
        if self.file.args:
            draft.set((*at, "args"), self.file.args, self.file.where)
        placing = {"frame": "world", "position": list(self.pose.position), "orientation": list(self.pose.orientation)}
        if self.robot_namespace != "/":
            draft.set((*at, "robot_namespace"), self.robot_namespace, self.where)
        for key, value in (placing | {"joint_positions": self.joint_positions}).items():
            if value:
                draft.set((*at, key), value, self.where)


def read_spawns(nodes: list[Node], launch: Launch, notes: Notes) -> Iterator[Spawn]:
    poses = dict.fromkeys(("", "world", "map", "/map"), IDENTITY)
    for node in nodes:
        options, strays = split_options(node.words, _VALUE_COUNTS, node.where)
        if unknown := [*strays, *(option for option, _ in options if option not in (*_VALUE_COUNTS, *_SWITCHES))]:
            mend = list_choices(unknown[0], (*_VALUE_COUNTS, *_SWITCHES))
            notes.add("warning", f"spawn_model's {' '.join(unknown)} is ignored. {mend}", node.where)
        given = {option: values[0] for option, values in options if values}
        if "-model" not in given:
            raise InputError("spawn_model names no model", node.where, "Add -model NAME to its args.")
        numbers = [parse_number(given.get(option, "0"), _at(node, option)) for option in _POSE]
        warn_if_degrees(tuple(numbers[3:]), node.where, notes)
        if (reference := given.get("-reference_frame", "")) not in poses:
            cause = f"the reference frame '{reference}' is neither the world nor a model that is spawned earlier"
            raise InputError(cause, node.where, "Give the pose in the world.")
        file, pose = _spawned_file(node, given, launch), Pose.from_rpy(numbers[:3], numbers[3:])
        if poses[reference] != IDENTITY:
            pose = poses[reference] @ pose
        joints = {values[0]: parse_number(values[-1], _at(node, "-J")) for option, values in options if option == "-J"}
        if joints or ("-urdf", []) not in options:
            model = read_description(file.path, launch.workspace.resources, Notes(), file.args)  # noted when placed
            if isinstance(model, Model):
                pose = pose if model.pose == IDENTITY else pose @ model.pose  # an SDF model's own pose counts too
                joints = _settable(joints, model, _at(node, "-J"), notes)
        poses[given["-model"]] = pose
        namespace = resolve_name(given.get("-robot_namespace", ""), node.namespace)
        of_plugins = resolve_name(given.get("-robot_namespace", node.namespace), "/")
        yield Spawn(given["-model"], file, node.where, namespace, pose, joints, of_plugins)


def _spawned_file(node: Node, given: dict[str, str], launch: Launch) -> ModelFile:
    if "-param" in given:
        return described_file(node.full_name(given["-param"]), launch, node.where)
    if "-file" not in given and "-database" not in given:
        raise InputError("spawn_model is given no model", node.where, "Add -param, -file or -database to its args.")
    return named_file(given.get("-file") or f"model://{given.get('-database', '')}", launch, node.where)


def _settable(positions: dict[str, float], model: Model, where: Location, notes: Notes) -> dict[str, float]:
    """Gazebo passes over a joint that is not there, and launch files with an optional gripper rely on it."""
    known = [joint.name for joint in model.joints if joint.axes and not joint.axes[0].mimic]
    for name in positions:
        if name not in known:
            text = f"'{name}' is passed over, since it is absent, fixed or a mimic joint. {list_choices(name, known)}"
            notes.add("warning", text, where)
    return {name: position for name, position in positions.items() if name in known}


def _at(node: Node, option: str) -> Location:
    return Location(node.where.file, node.where.line, option)
