"""A model or world as lines for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from rich.text import Text

from onorbit.cli.outline.layout import columns, counted, figure, figures, section, shortest_name
from onorbit.cli.outline.tree import joint_details, tree_rows
from onorbit.model.description import FLEXURES, SCOPE, Joint, Model, Plugin, World

_PLUGIN_ROLES = {
    "orbit": "recognised: onorbit applies the orbital forces",
    "ros_control": "recognised: onorbit's servos drive the joints",
    "thruster": "recognised: onorbit fires a rocket in its place",
    "propeller": "recognised: onorbit drives a thruster in its place",
    "detachable_joint": "recognised: onorbit closes a latch in its place",
    "mimic": "recognised: onorbit couples the joints",
    "force": "recognised: onorbit applies its wrench",
    "joint_states": "recognised: onorbit publishes the joints",
    "sensor": "recognised: onorbit publishes its readings",
    None: "not run",
}


def describe(description: Model | World) -> Iterator[Text]:
    return _world(description) if isinstance(description, World) else _model(description)


def _world(world: World) -> Iterator[Text]:
    step = f", step {figure(world.step)} s" if world.step else ""
    yield Text.assemble((f"World {world.name}", "bold"), f": {counted(len(world.models), 'model')}{step}")
    yield from section("Joints between models", _joint_rows(world.joints))
    yield from _plugins(world.plugins)
    for model in world.models:
        yield Text()
        yield from _model(model)


def _model(model: Model) -> Iterator[Text]:
    masses = [link.inertial.mass for link in model.links]
    movable = sum(joint.kind not in ("fixed", *FLEXURES) for joint in model.joints)
    facts = [counted(len(model.links), "link"), counted(movable, "movable joint"), f"{figure(sum(masses))} kg"]
    yield Text.assemble((f"Model {model.name}", "bold"), f": {', '.join(facts)}, {_attachment(model)}")
    if any(model.pose.position):
        yield Text(f"  placed at {figures(model.pose.position)} m")
    if sum(masses) > 0:
        centers = [link.pose.transform(link.inertial.center) for link in model.links]
        center = np.average(centers, axis=0, weights=masses)
        yield Text(f"  centre of mass at {figures(center)} m in the model's frame, with every joint at zero")
    if rays := model.ray_matrix:
        spacing = " × ".join(map(figure, rays.spacing))
        yield Text(f"  drag rays: {rays.counts[0]} × {rays.counts[1]}, {spacing} m apart")
    rows, loops = tree_rows(model)
    yield from section("Links", columns(rows, right_aligned=1))
    yield from section("Joints that close loops", _joint_rows(loops))
    folder = Path(model.where.file or "").parent
    nested = [(one.name, f"from {shortest_name(one.source, folder)}" if one.source else "") for one in model.submodels]
    yield from section("Nested models", columns(nested))
    commanded = [
        (one.joint, ", ".join(one.commands) or "state only", f"reduction {one.reduction:g}" * (one.reduction != 1))
        for one in model.interfaces
    ]
    yield from section("Command interfaces", columns(commanded))
    sensors = [
        (one.name, one.kind, f"on joint {one.joint}" if one.joint else f"on {one.link}") for one in model.sensors
    ]
    yield from section("Sensors", columns(sensors))
    yield from _plugins(model.plugins)


def _attachment(model: Model) -> str:
    if model.rides_lvlh:
        return "marks the LVLH frame" if model.marks_lvlh else "held on the LVLH frame"
    if model.static:
        return "static"
    return "attached to the world" if model.is_tied_to_world else "free-floating"


def _joint_rows(joints: Iterable[Joint]) -> Iterator[Text]:
    return columns(
        [(one.name, f"{one.parent or 'world'} → {one.child or 'world'}", joint_details(one)) for one in joints]
    )


def _plugins(plugins: Iterable[Plugin]) -> Iterator[Text]:
    rows = [(SCOPE.join(filter(None, (one.scope, one.name))), one.filename, _PLUGIN_ROLES[one.role]) for one in plugins]
    repeated = [(*row, f"({count} times)" * (count > 1)) for row, count in Counter(rows).items()]
    return section("Plugins", columns(repeated))
