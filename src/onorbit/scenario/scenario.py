"""A scenario file, read and checked, with every path made absolute."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyPath
from onorbit.base.notes import Notes
from onorbit.custom.bases import Part
from onorbit.custom.keys import load_classes, own_entries, resolved_entry, source_of
from onorbit.documents.document import Document
from onorbit.documents.inputs import Inputs
from onorbit.documents.paths import resolve_folder, resolve_path
from onorbit.documents.validation import validate
from onorbit.environment.surroundings import Environment
from onorbit.model.description import Model, World
from onorbit.model.files import read_description
from onorbit.model.resources import Resources
from onorbit.orbit.earth_orientation import note_if_unmeasured
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.physics.engine import Tolerances
from onorbit.scenario.gravity import GRAVITY_AT, read_gravity
from onorbit.scenario.keys.environment import NrlmsisKeys
from onorbit.scenario.keys.recording import RecordingKeys
from onorbit.scenario.keys.top_level import (
    DEFAULT_STEP,
    LONG_STEP_TOLERANCE,
    SUBSTEP_TOLERANCE,
    ScenarioKeys,
    tolerance_in_force,
)
from onorbit.scenario.orbits.reader import OrbitSetup, read_orbit
from onorbit.scenario.surroundings import WEATHER_FILE, read_atmosphere, read_environment

LAUNCH_DURATION = 60.0  # s: a launch file gives none
_MODEL_SUFFIXES = (".urdf", ".xacro", ".sdf", ".world", ".scn")


@dataclass(frozen=True)
class Scenario:
    document: Document
    keys: ScenarioKeys
    orbit: OrbitSetup
    resources: Resources
    world: World | None
    environment: Environment
    inputs: Inputs
    classes: Mapping[KeyPath, type[Part]]  # of users' own parts, by their place
    ros_parameters: Callable[[Notes], Mapping[str, Any]] | None = None  # gives a launch file's, by name

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def duration(self) -> float | None:
        return LAUNCH_DURATION if self.keys.duration is None and is_launch_file(self.path) else self.keys.duration

    @property
    def seed(self) -> int:
        return self.keys.seed

    @property
    def recording(self) -> RecordingKeys:
        return self.keys.recording

    @property
    def step(self) -> float:
        """The fixed step, which is also the tick of automatic steps."""
        given = None if self.keys.step == "auto" else self.keys.step
        return given or self.keys.fixed_step or (self.world and self.world.step) or DEFAULT_STEP

    @property
    def tolerances(self) -> Tolerances:
        """Long steps add up over whole orbits, so the substeps that they fall back to need less than they do."""
        given = tolerance_in_force(self.keys)
        if self.keys.step != "auto":
            return Tolerances(given, None)
        return Tolerances(max(given, SUBSTEP_TOLERANCE * min(1.0, given / LONG_STEP_TOLERANCE)), given)

    def where(self, *key_path: str | int) -> Location:
        return self.document.where(key_path)

    def file_at(self, *key_path: str | int) -> Path:
        """Return the file that a key names by a path, package://, model:// or $(find)."""
        return _locate(self.document, self.resources, self.inputs, key_path)

    def description_at(self, key_path: KeyPath, args: Mapping[str, object], notes: Notes) -> Model | World:
        return _describe(self.file_at(*key_path), args, self.resources, self.inputs, notes)

    def controller_source(self, index: int) -> tuple[Path | str, str]:
        """Return a controller's file or module, and its name there."""
        where = self.where("controllers", index, "python")
        source, _, name = self.keys.controllers[index].python.strip().rpartition(":")
        if not source or not name.isidentifier():
            raise InputError("does not name a controller", where, "Write file.py:name or module:name.")
        return resolve_path(source, where, self.document) if source.endswith(".py") else source, name

    def code_files(self) -> list[Path]:
        """Return the Python files that it names."""
        sources = [self.controller_source(index)[0] for index in range(len(self.keys.controllers))]
        sources += [source_of(entry, at, self.document)[0] for at, entry in own_entries(self.keys)]
        return [source for source in sources if isinstance(source, Path)]

    def resolved(self) -> dict[str, Any]:
        """Return plain data, with defaults filled in, that gives the same run from any folder."""
        step_key = "fixed_step" if self.keys.step == "auto" else "step"
        tolerance = tolerance_in_force(self.keys)
        is_usual = step_key == "step" and tolerance == SUBSTEP_TOLERANCE  # and would be too loose for `step: auto`
        filled = self.keys.model_copy(
            update={step_key: self.step, "tolerance": None if is_usual else tolerance, "orbit": self.orbit.resolved}
        )
        data = filled.model_dump(mode="json", exclude_none=True, fallback=repr)
        for at, entry in own_entries(self.keys):
            Document(self.path, data).get(at[:-1])[at[-1]] = resolved_entry(self.classes[at], entry, at, self.document)
        data["packages"] = {name: str(folder) for name, folder in self.resources.packages.items()}
        data["search_paths"] = [str(folder) for folder in self.resources.search_paths]
        if isinstance(air := self.keys.environment.atmosphere, NrlmsisKeys) and air.file is not None:
            data["environment"]["atmosphere"]["file"] = str(self.file_at(*WEATHER_FILE))
        if self.world:
            data["world"]["file"] = str(self.file_at(*_world_key(self.document)))
        if getattr(self.keys.environment.gravity, "file", None):
            data["environment"]["gravity"]["file"] = str(self.file_at(*GRAVITY_AT, "file"))
        for index, model in enumerate(data["models"]):
            for key in ("file", "servos"):
                if isinstance(model.get(key), str):
                    model[key] = str(self.file_at("models", index, key))
            for name, link in model["links"].items():
                if not self.keys.models[index].links[name].gives_inertial:  # or it would then hold over a glob's
                    del link["mass_scale"], link["inertia_scale"]
                if isinstance(link.get("modes"), str):
                    link["modes"] = str(self.file_at("models", index, "links", name, "modes"))
        for index, controller in enumerate(data["controllers"]):
            controller["python"] = ":".join(map(str, self.controller_source(index)))
        for name, profile in data["profiles"].items():
            if "file" in profile:
                profile["file"] = str(self.file_at("profiles", name, "file"))
        return data


def is_launch_file(path: Path) -> bool:
    return path.name.lower().endswith((".launch", ".launch.xml"))


def refuse_other_files(path: Path) -> None:
    """Name what the file is, where reading it as YAML would only find bad syntax."""
    if path.suffix.lower() in _MODEL_SUFFIXES:
        mend = f"Name it in a scenario, as `models: [{{file: {path.name}}}]` or `world:`, or try `onorbit inspect`."
        raise InputError("is a model or world, not a scenario", Location(path), mend)
    if path.name.lower().endswith((".launch.py", "_launch.py")):
        raise InputError("is a ROS 2 launch file, and only ROS 1's are read", Location(path), "Write a scenario.")


def scenario_of(
    document: Document,
    notes: Notes,
    custom_orbit: ReferenceOrbit | None = None,
    make_resources: Callable[..., Resources] = Resources,
    inputs: Inputs | None = None,
    classes: Mapping[KeyPath, type[Part]] | None = None,
) -> Scenario:
    """`inputs` and `classes` stand in for the files that the document names."""
    keys, inputs = validate(ScenarioKeys, document), inputs or Inputs()

    def folder(name: str, *at: str | int) -> Path:
        return inputs.get(("folder", *at), lambda: resolve_folder(name, at, document))

    resources = make_resources(
        {name: folder(path, "packages", name) for name, path in keys.packages.items()},
        [folder(path, "search_paths", index) for index, path in enumerate(keys.search_paths)],
        keys.allow_missing_meshes,
    )
    locate = partial(_locate, document, resources, inputs)
    gravity = read_gravity(keys.environment.gravity, partial(locate, (*GRAVITY_AT, "file")), document, inputs, notes)
    orbit = read_orbit(document, ["orbit"], gravity, notes, custom_orbit, inputs)
    if gravity.has_true_pole and orbit.orbit.is_free_space:
        notes.add("warning", "has no effect in free space. Give an `orbit`", document.where(GRAVITY_AT))
    elif gravity.has_true_pole:
        note_if_unmeasured(orbit.orbit.epoch, keys.duration or 0.0, notes, document.where(GRAVITY_AT))
    world = None
    if keys.world:
        file = _locate(document, resources, inputs, _world_key(document))
        read = _describe(file, keys.world.args, resources, inputs, notes)
        world = read if isinstance(read, World) else read.world
        if world is None:
            raise InputError("holds a model, not a world", document.where(["world", "file"]), "List it under `models`.")
    air = read_atmosphere(keys.environment, orbit.orbit, keys.duration or 0.0, locate, document, inputs, notes)
    environment = read_environment(keys.environment, gravity, orbit, air, world, document, notes)
    classes = load_classes(keys, document) if classes is None else classes
    return Scenario(document, keys, orbit, resources, world, environment, inputs, classes)


def _world_key(document: Document) -> tuple[str, ...]:
    return ("world",) if isinstance(document.get(["world"]), str) else ("world", "file")


def _locate(document: Document, resources: Resources, inputs: Inputs, key_path: KeyPath) -> Path:
    name, where = str(document.get(key_path)), document.where(key_path)

    def find() -> Path:
        if "://" not in name and "$(" not in name and (beside := resolve_path(name, where, document)).exists():
            return beside
        return resources.locate(name, document.path.parent, where)

    return inputs.get(("file", name, *key_path), find)


def _describe(
    file: Path, args: Mapping[str, object], resources: Resources, inputs: Inputs, notes: Notes
) -> Model | World:
    """A swarm's file is read once."""
    return inputs.get(("description", file, repr(args)), lambda: read_description(file, resources, notes, args))
