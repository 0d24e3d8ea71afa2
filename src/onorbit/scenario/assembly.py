"""Builds a scenario's mechanism and all its parts, and starts its engine."""

import numpy as np

from onorbit.base.compiling_together import CompileQueue
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.parts.kind import DeviceContext
from onorbit.parts.log import Log
from onorbit.parts.servos.joint import Joint
from onorbit.parts.servos.servos import Servos
from onorbit.physics.build import build_mechanism
from onorbit.physics.clock import Clock
from onorbit.physics.engine import Engine
from onorbit.physics.peaks import note_peaks
from onorbit.physics.present import Present
from onorbit.physics.sampler import take_sample
from onorbit.physics.timetable import TimetableWriter
from onorbit.scenario.kinds import KINDS
from onorbit.scenario.placing import place_models, world_joints
from onorbit.scenario.relative_starts import center_starts
from onorbit.scenario.scenario import Scenario


def assemble(scenario: Scenario, notes: Notes) -> DeviceContext:
    orbit, environment = scenario.orbit.orbit, scenario.environment
    start = orbit.states(np.zeros(1))
    lvlh = Pose(orientation=as_unit_quaternion(start.orientation[0]))
    crafts = place_models(scenario, lvlh, as_vector(start.angular_velocity[0]), notes)
    placements, contacts = [craft.placement for craft in crafts], scenario.keys.environment.contacts
    welds = sum(kind.welds(craft) for kind in KINDS if kind.welds for craft in crafts)
    mechanism = build_mechanism(placements, world_joints(scenario.world), lvlh, contacts, welds, notes)
    timetable = TimetableWriter(
        orbit, environment.atmosphere.jumps(orbit.epoch), environment.atmosphere.end(orbit.epoch)
    )
    engine = Engine(mechanism, timetable, scenario.step, scenario.tolerances, notes)
    present, servos, clock = Present(engine, orbit, environment), Servos(engine), Clock(engine)
    context = DeviceContext(
        document=scenario.document,
        keys=scenario.keys,
        file_at=scenario.file_at,
        inputs=scenario.inputs,
        classes=scenario.classes,
        crafts=crafts,
        environment=environment,
        notes=notes,
        timetable=timetable,
        engine=engine,
        clock=clock,
        present=present,
        servos=servos,
        joints={name: Joint(joint, present, servos) for name, joint in mechanism.joints.items()},
        log=Log(clock),
        current=np.array(environment.medium.current, float),
        world=scenario.world,
        world_joints=world_joints(scenario.world),
        resources=scenario.resources,
    )
    with CompileQueue() as queue:
        for kind in KINDS:
            if kind.build:
                kind.build(context)
                queue.add([*engine.callbacks, take_sample, note_peaks])  # nearly every use comes to those two
        queue.finish()
    engine.start()
    center_starts(crafts, scenario, engine)
    for kind in KINDS:
        if kind.start:
            kind.start(context)
    return context
