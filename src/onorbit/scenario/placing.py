"""Reads a scenario's models, and works out where each starts in the world frame."""

import math
import random
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError, Location, list_choices, list_names
from onorbit.base.notes import NoteKind, Notes
from onorbit.base.pose import IDENTITY, Pose, Quaternion, Vector, as_unit_quaternion, as_vector
from onorbit.model.description import Collision, Joint, Model, World
from onorbit.model.meshes.convex import prepare_collisions
from onorbit.parts.frames.own_frames import check_own_frame, own_axes_at_start
from onorbit.parts.kind import Craft
from onorbit.physics.placement import JointValues, Placement, Root
from onorbit.scenario.keys.model import ModelKeys, RandomSpinKeys
from onorbit.scenario.kinds import KINDS
from onorbit.scenario.links import with_flexure, with_inertials, with_materials
from onorbit.scenario.relative_starts import co_rotating, on_relative_orbit
from onorbit.scenario.scenario import Scenario

UNIT_TOLERANCE = 2e-3  # a quaternion typed with three digits is this near to length 1
_AT_REST = (0.0, 0.0, 0.0)


def place_models(scenario: Scenario, lvlh: Pose, lvlh_spin: Vector, notes: Notes) -> list[Craft]:
    """Return the world's models and then the scenario's."""
    in_world = {model.name: model for model in scenario.world.models} if scenario.world else {}
    entries: dict[str, tuple[Model, int | None]] = {name: (model, None) for name, model in in_world.items()}
    names = []
    for index, keys in enumerate(scenario.keys.models):
        if keys.file is not None:
            description = _read_model(scenario, index, notes)
        elif keys.name in in_world:
            description = in_world[keys.name]
        else:
            mend = "Name its URDF, xacro, SDF, MJCF or Stonefish file."
            if in_world:
                mend += f" Or adjust one of the world's models. {list_choices(str(keys.name), in_world)}"
            raise InputError("is missing", scenario.where("models", index, "file"), mend)
        name = keys.name or description.name
        if name in names or (keys.file is not None and name in in_world):
            mend = "Give each model its own `name`."
            raise InputError(f"there is a model named '{name}' already", scenario.where("models", index, "name"), mend)
        names.append(name)
        entries[name] = description, index
    if not entries:
        raise InputError("there is nothing to simulate", scenario.where("models"), "Add a model: `- file: robot.urdf`.")
    crafts: list[Craft] = []
    for name, (model, entry) in entries.items():
        keys = ModelKeys(name=name) if entry is None else scenario.keys.models[entry]
        craft = Craft(len(crafts), Placement(name, model), keys, entry, scenario.document)
        crafts.append(replace(craft, placement=_place(craft, crafts, scenario, lvlh, lvlh_spin, notes)))
    return crafts


def world_joints(world: World | None) -> list[Joint]:
    """Return the world's own joints posed in their child's frame, so that they go where the scenario puts it."""
    if world is None:
        return []
    poses = {f"{model.name}::{link.name}": model.pose @ link.pose for model in world.models for link in model.links}
    return [
        replace(joint, pose=poses[joint.child or joint.parent or ""].inverse() @ joint.pose) for joint in world.joints
    ]


def _read_model(scenario: Scenario, index: int, notes: Notes) -> Model:
    at = ("models", index, "file")
    found = scenario.description_at(at, scenario.keys.models[index].args, notes)
    if isinstance(found, World):
        return _robot_of(found, scenario.where(*at), notes)
    if found.world:
        own = found.names
        if scenery := [link for model in found.world.models for link in model.links if link.name not in own]:
            solid = [link for link in scenery if link.collisions]
            text = f"what cannot move is left out: {list_names([link.name for link in scenery])}"
            kind: NoteKind = "warning" if solid else "ignored"
            notes.add(kind, f"{text}. Name the file as `world` to have it", (solid or scenery)[0].where)
    return found


def _robot_of(world: World, where: Location, notes: Notes) -> Model:
    """A Stonefish robot comes in a scenario file, which reads as a world."""
    if world.robot is None:
        raise InputError("holds a world, not a model", where, "Name it as `world`.")
    if len(world.models) > 1 or world.medium:
        text = f"all but '{world.robot}' in this file: name the file as `world` to have the rest"
        is_solid = any(link.collisions for model in world.models if model.name != world.robot for link in model.links)
        notes.add("warning" if is_solid or world.joints else "ignored", text, world.where)
    return next(model for model in world.models if model.name == world.robot)


def _place(
    craft: Craft, earlier: list[Craft], scenario: Scenario, lvlh: Pose, lvlh_spin: Vector, notes: Notes
) -> Placement:
    """`craft` has its model as it was read."""
    name, keys, model = craft.name, craft.keys, with_inertials(craft, notes)
    for kind in KINDS:
        if kind.describe:
            model = kind.describe(model, craft, notes)
    if scenario.keys.environment.contacts:
        model = _with_convex_pieces(model, craft, scenario, notes)
    model = with_flexure(with_materials(model, craft, notes), craft, scenario, notes)
    rides = model.rides_lvlh or model.marks_lvlh
    root: Root | None = keys.root or ("lvlh" if rides and not keys.mount else None)
    frame = keys.frame or ("world" if keys.mount or (keys.file is None and not rides) else "lvlh")
    pose = _pose(keys, model, craft.where("orientation"), notes)
    velocity, spin = keys.velocity or _AT_REST, _spin(keys, name, scenario.seed)
    moving = {
        "velocity": any(velocity),
        "angular_velocity": any(spin),
        "start": keys.start,
        "co_rotating_with": keys.co_rotating_with,
    }
    if any(moving.values()) and (root in ("fixed", "lvlh") or (root is None and model.is_tied_to_world)):
        where = craft.where(next(key for key, given in moving.items() if given))
        raise InputError(f"'{name}' does not fly free, so it cannot be set moving", where, "Set `root: free`.")
    position = pose.position
    if keys.start:
        position, velocity = on_relative_orbit(craft, earlier, scenario)
    elif frame != "world" and not keys.co_rotating_with:
        position = (lvlh @ pose).position
        velocity = as_vector(np.cross(lvlh_spin, position) + lvlh.rotate(velocity))
    if keys.co_rotating_with:
        pose, velocity, spin = co_rotating(craft, earlier, pose, velocity, spin)
    elif frame == "world":
        pose = Pose(position, pose.orientation)
    else:
        axes, turning = lvlh, lvlh_spin
        if frame != "lvlh":
            check_own_frame(frame, scenario.orbit.orbit, craft.where("frame"))
            axes, turning = own_axes_at_start(frame, scenario.orbit.orbit, position, velocity)
        pose = Pose(position, (axes @ pose).orientation)
        spin = as_vector(np.add(turning, axes.rotate(spin)))

    def located(key: str, values: Mapping[str, tuple[float, ...]]) -> JointValues:
        return {joint: (numbers, craft.where(key, joint)) for joint, numbers in values.items()}

    positions = located("joint_positions", keys.joint_positions)
    velocities = located("joint_velocities", keys.joint_velocities)
    return Placement(name, model, pose, root, keys.mount, velocity, spin, positions, velocities, craft.where())


def _with_convex_pieces(model: Model, craft: Craft, scenario: Scenario, notes: Notes) -> Model:
    """They count as an input, since another machine might split a mesh otherwise."""

    def split() -> dict[str, tuple[Collision, ...]]:
        has_materials = any(link.gives_material for entry in scenario.keys.models for link in entry.links.values())
        links = zip(
            model.links, prepare_collisions(model, craft.keys.decompose, notes, has_materials).links, strict=True
        )
        return {new.name: new.collisions for old, new in links if new is not old}

    changed = scenario.inputs.get(("pieces", craft.name), split)
    links = (replace(link, collisions=changed[link.name]) if link.name in changed else link for link in model.links)
    return replace(model, links=tuple(links))


def _spin(keys: ModelKeys, name: str, seed: int) -> Vector:
    """A random axis is even over the sphere, and depends only on the seed and the model's name."""
    given = keys.angular_velocity
    if not isinstance(given, RandomSpinKeys):
        return given or _AT_REST
    draw = random.Random(f"{seed}\n{name}\nangular_velocity".encode(errors="replace")).random  # the same in any Python
    height, bearing = 2 * draw() - 1, math.tau * draw()
    across = math.sqrt(1 - height**2)
    return as_vector(np.multiply(given.random_axis, (across * math.cos(bearing), across * math.sin(bearing), height)))


def _pose(keys: ModelKeys, model: Model, orientation_where: Location, notes: Notes) -> Pose:
    """Only a world's model keeps the pose of its file, for the parts that its entry does not give."""
    kept = model.pose if keys.file is None and not keys.mount else IDENTITY
    if kept != model.pose and keys.position is None and keys.orientation is None:
        text = f"the pose of '{keys.name or model.name}' in its file: `position` and `orientation` place it"
        notes.add("ignored", text, model.where)
    orientation = _as_rotation(keys.orientation, orientation_where, notes) if keys.orientation else kept.orientation
    return Pose(keys.position or kept.position, orientation)


def _as_rotation(quaternion: Quaternion, where: Location, notes: Notes) -> Quaternion:
    length = math.hypot(*quaternion)
    if not 1e-6 < length < 1e6:
        raise InputError("is not a rotation", where, "Give a unit quaternion as x, y, z, w; [0, 0, 0, 1] is no turn.")
    if abs(length - 1) > UNIT_TOLERANCE:
        notes.add("repaired", f"has length {length:.4g}, and was scaled to a unit quaternion", where)
    return as_unit_quaternion(quaternion)
