"""Small craft with actuators."""

import tempfile
from dataclasses import replace

from scenes import link, robot, simulate, write_scenario

from onorbit.base.notes import Notes
from onorbit.environment.medium import Medium
from onorbit.importers.scenario_files import read_scenario
from onorbit.model.description import World
from onorbit.model.files import read_description
from onorbit.simulation import Simulation

BOX = robot(link("base", 10, (1, 2, 2.5)))
VACUUM, WATER = Medium(), Medium("water", 1000.0)


def rocket(name="r", **keys):
    return {"name": name, "direction": [1, 0, 0], "max_thrust": 2.0, **keys}


def wheel(name="w", **keys):
    return {"name": name, "axis": [0, 0, 1], "inertia": 0.01, "max_torque": 0.1, "max_speed": 50, **keys}


def craft(step=0.01, **keys):
    return simulate({"xml": BOX, **keys}, step=step)


def as_declared(actuators, medium=VACUUM, xml=BOX, step=0.01, **keys):
    """Simulate a model whose file declares these actuators, as a Stonefish file does."""
    notes = Notes()
    with tempfile.TemporaryDirectory() as folder:
        scenario = read_scenario(write_scenario(folder, keys, step=step), {}, notes)
        file = scenario.path.with_name("craft.urdf")
        file.write_text(xml)
        model = replace(read_description(file, scenario.resources, notes, {}), actuators=actuators)
    environment = replace(scenario.environment, medium=medium)
    return Simulation(replace(scenario, world=World("world", (model,)), environment=environment), notes)
