"""The ros_control controllers that a launch file starts, as servos and command topics."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.documents.document import read_document
from onorbit.importers.launch.draft import Draft
from onorbit.importers.launch.model_files import ModelFile
from onorbit.importers.launch.nodes import Node
from onorbit.importers.launch.parameters import key_path
from onorbit.importers.launch.reader import Launch
from onorbit.importers.launch.spawns import Spawn
from onorbit.importers.launch.words import resolve_name, split_options
from onorbit.importers.ros_control import read_controller
from onorbit.model.description import Model, World
from onorbit.model.files import read_description
from onorbit.parts.servos.ros_controllers import ConfiguredController, servos_of, start_first

_VALUE_COUNTS = dict.fromkeys(("--wait-for", "--timeout", "--shutdown-timeout", "--namespace"), 1)


def write_controllers(
    spawners: list[Node], spawns: list[Spawn], world: ModelFile | None, launch: Launch, draft: Draft, notes: Notes
) -> None:
    models, parameters = _Models(spawns, world, launch), launch.parameters
    by_model: dict[str, list[ConfiguredController]] = {}
    for spawn in spawns:
        if spawn.name and spawn.namespace != "/":
            draft.set(("ros", "namespaces", spawn.name), spawn.namespace, spawn.where)
    loaded = {
        name: (space, starts, node.where) for node in spawners for name, space, starts in _loaded(node, launch, notes)
    }
    for name, (namespace, starts, where) in loaded.items():
        if not isinstance(kind := parameters.get(f"{name}/type"), str):
            parameters.raise_if_unreadable(name)
            there = parameters.get(namespace)
            known = (
                [key for key in there if parameters.get(f"{namespace}/{key}/type")] if isinstance(there, dict) else []
            )
            text = f"the controller {name} is not started, since no parameter gives its type."
            notes.add("warning", f"{text} {list_choices(key_path(name)[-1], known) if known else ''}".strip(), where)
        elif controller := read_controller(parameters.document, key_path(name), notes):
            model = models.in_namespace(namespace, controller.keys.joint_names)
            if not controller.keys.joint_names:
                if namespace != "/" and model:
                    draft.set(("ros", "namespaces", model), namespace, where)
            elif model is None:
                mend = "Check the joints' names, and that its namespace is that of one model's gazebo_ros_control."
                raise InputError("belongs to no single model", controller.where, mend)
            if not starts:
                notes.add("info", f"the controller {name} is loaded but not started", where)
            keys = controller.keys.model_copy(update={"model": model, "state": None if starts else "inactive"})
            by_model.setdefault(model or "", []).append(replace(controller, keys=keys))
        else:
            notes.add("warning", f"the controller {name} is not started: onorbit has no {kind}", where)
    for model, listed in by_model.items():
        controllers = start_first(listed, {}, notes, "warning")
        for each in controllers:
            gains = {joint: servo.given_gains for joint, servo in each.servos.items() if servo.given_gains}
            written = each.keys.model_dump(mode="json", exclude_none=True)
            written |= {"gains": gains} if gains and not each.keys.is_active else {}
            draft.set(("ros", "controllers", each.name), written, each.where)
        if servos := servos_of(controllers):
            index = next((index for index, spawn in enumerate(spawns) if spawn.name == model), None)
            at = (
                draft.append(("models",), {"name": model}, controllers[0].where) if index is None else ("models", index)
            )
            for joint, (servo, where) in servos.items():
                draft.set((*at, "servos", joint), servo.model_dump(exclude_none=True), where)


def _loaded(node: Node, launch: Launch, notes: Notes) -> Iterator[tuple[str, str, bool]]:
    """Yield each controller's name, its manager's namespace, and whether it is started."""
    options, names = split_options(node.words, _VALUE_COUNTS, node.where)
    given = {option: "".join(values) for option, values in options}
    namespace, starts = resolve_name(given.get("--namespace", ""), node.namespace), "--stopped" not in given
    if node.type == "controller_manager":
        starts, names = names[:1] in (["spawn"], ["start"]), names[1:]
    for word in names:
        listed = [word]
        if word.endswith((".yaml", ".yml")):  # the spawner loads it, and starts all that is in it
            loaded = read_document(launch.workspace.locate(word, node.where), notes, for_rosparam=True)
            launch.parameters.load(namespace, loaded)
            listed = list(loaded.data)
        for name in (resolve_name(name, namespace) for name in listed if name.strip("/ ")):
            yield name, namespace, starts


class _Models:
    """Tells which model a controller manager runs in. With a single model, no file needs to be read for that."""

    def __init__(self, spawns: list[Spawn], world: ModelFile | None, launch: Launch) -> None:
        self._spawns, self._world, self._resources = spawns, world, launch.workspace.resources

    def in_namespace(self, namespace: str, joints: tuple[str, ...]) -> str | None:
        if len(self._spawns) == 1 and not any(model.joints for model in self._in_world):
            return self._spawns[0].name
        able = [entry for entry in self._all if entry[1].joints and {*joints} <= {j.name for j in entry[1].joints}]
        for fitting in (
            [name for name, model, spawned_in in able if _manager_namespace(model, spawned_in) == namespace],
            [name for name, _, spawned_in in able if namespace in (spawned_in, f"/{name}")],
            [name for name, *_ in able],
        ):
            if len(fitting) == 1:
                return fitting[0]
        return None

    @cached_property
    def _in_world(self) -> tuple[Model, ...]:
        world = self._world and self._read(self._world)
        return world.models if isinstance(world, World) else ()

    @cached_property
    def _all(self) -> list[tuple[str, Model, str]]:
        read = [(spawn, self._read(spawn.file)) for spawn in self._spawns]
        spawned = [(spawn.name or one.name, one, spawn.namespace) for spawn, one in read if isinstance(one, Model)]
        return [*spawned, *((model.name, model, "/") for model in self._in_world)]

    def _read(self, file: ModelFile) -> Model | World:
        return read_description(file.path, self._resources, Notes(), file.args)  # its notes come when it is placed


def _manager_namespace(model: Model, spawned_in: str) -> str:
    settings = [child for plugin in model.plugins if plugin.role == "ros_control" for child in plugin.settings.children]
    return next((resolve_name(child.text, "/") for child in settings if child.tag == "robotNamespace"), spawned_in)
