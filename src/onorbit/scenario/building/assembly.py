"""Builds a scenario's mechanism, forces and devices, and starts its engine."""

import numpy as np

from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.forces.registry import make_forces
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.joint import Joint
from onorbit.parts.servos.servos import Servos
from onorbit.physics.build import build_mechanism
from onorbit.physics.clock import Clock
from onorbit.physics.engine import Engine
from onorbit.physics.present import Present
from onorbit.physics.timetable import TimetableWriter
from onorbit.scenario.building.actuator_setup import set_up_actuators, tune_declared_servos
from onorbit.scenario.building.brake_setup import set_up_brakes
from onorbit.scenario.building.control_setup import set_up_control
from onorbit.scenario.building.gripper_setup import count_grippers, set_up_grippers
from onorbit.scenario.building.placing import place_models, world_joints
from onorbit.scenario.building.sensor_setup import set_up_sensors
from onorbit.scenario.building.servo_setup import set_up_servos
from onorbit.scenario.scenario import Scenario

# In order: a later family may use the devices of an earlier one.
DEVICE_FAMILIES = (
    tune_declared_servos,
    set_up_servos,
    set_up_brakes,
    set_up_actuators,
    set_up_sensors,
    set_up_grippers,
    set_up_control,
)


def assemble(scenario: Scenario, notes: Notes) -> DeviceContext:
    orbit, environment = scenario.orbit.orbit, scenario.environment
    start = orbit.states(np.zeros(1))
    lvlh = Pose(orientation=as_unit_quaternion(start.orientation[0]))
    placements, entry_names = place_models(scenario, lvlh, as_vector(start.angular_velocity[0]), notes)
    contacts = scenario.keys.environment.contacts
    mechanism = build_mechanism(
        placements, world_joints(scenario.world), lvlh, contacts, count_grippers(scenario), notes
    )
    timetable = TimetableWriter(orbit)
    engine = Engine(mechanism, timetable, scenario.step, scenario.tolerance, notes)
    present, servos = Present(engine, orbit, environment.atmosphere), Servos(engine)
    context = DeviceContext(
        mechanism=mechanism,
        timetable=timetable,
        environment=environment,
        step=scenario.step,
        notes=notes,
        engine=engine,
        clock=Clock(engine),
        present=present,
        servos=servos,
        joints={name: Joint(joint, present, servos) for name, joint in mechanism.joints.items()},
        seed=scenario.seed,
        entries={name: index for index, name in enumerate(entry_names)},
    )
    for force in make_forces(context):
        engine.attach(force)
    for set_up in DEVICE_FAMILIES:
        set_up(scenario, context)
    engine.start()
    return context
