"""Sets up every model's thrusters, tanks, wheels and group of servos. One component of each kind serves them all."""

from onorbit.base.errors import InputError
from onorbit.parts.arguments import ticks_in
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.declared import first_target, servo_rows, tune
from onorbit.parts.servos.group import ServoGroup
from onorbit.parts.wheels.law import make_wheels
from onorbit.parts.wheels.wheels import WheelRig, Wheels
from onorbit.scenario.building.actuator_robots import Robot, mount, read_robots
from onorbit.scenario.building.thruster_setup import set_up_thrusters
from onorbit.scenario.scenario import Scenario


def tune_declared_servos(_scenario: Scenario, context: DeviceContext) -> None:
    """Give joints the gains and limits of their file's servos, before the scenario's own keys change them."""
    for placement in context.mechanism.placements:
        for row, servo in servo_rows(placement, context).items():
            tune(row, servo, context)


def set_up_actuators(scenario: Scenario, context: DeviceContext) -> None:
    robots = list(read_robots(scenario, context))
    for robot in robots:
        _set_up_servos(robot, context)
    if any(robot.actuators.thrusters or robot.actuators.tanks for robot in robots):
        set_up_thrusters(robots, context)
    wheels, spans = mount([robot.actuators.wheels for robot in robots], robots, context)
    if wheels:
        context.engine.attach(law := make_wheels(wheels, context.engine))
    for robot, rows in spans:
        rig = WheelRig(robot.actuators.wheels, rows, law)
        topics = robot.topics("wheels", "wheel_states", "wheel_torques")
        context.add(Wheels(robot.placement.scoped("wheels"), rig, topics, context))
    for robot in robots:
        _check_subjects(robot, context)


def _set_up_servos(robot: Robot, context: DeviceContext) -> None:
    declared, servos = servo_rows(robot.placement, context), context.servos
    if not (declared or robot.topics("servos").state or robot.topics("servos").commands):
        return
    with servos.commanding():
        for row, servo in declared.items():
            if servos.is_passive(row):
                servos.command(row, "position", first_target(row, servo, robot.placement, context))
    prefix = robot.placement.scoped("")
    own = (row for row, one in enumerate(context.mechanism.coordinates) if one.name.startswith(prefix))
    driven = (row for row in own if not servos.is_passive(row))
    watchdogs = {
        row: ticks_in(declared[row].watchdog if row in declared else None, context.step) for row in (*declared, *driven)
    }
    if watchdogs:
        context.add(ServoGroup(robot.placement.scoped("servos"), watchdogs, robot.topics("servos"), context))


def _check_subjects(robot: Robot, context: DeviceContext) -> None:
    """Topics and faults need something to be about."""
    name = robot.placement.name
    if robot.keys.faults and not robot.actuators.thrusters:
        raise InputError(f"'{name}' has no thrusters to fail", robot.where("faults"), "Give it `thrusters`.")
    for kind in ("servos", "thrusters", "wheels", "tanks"):
        if robot.placement.scoped(kind) in context.devices:
            continue
        for key in ("ros_publisher", "ros_subscriber"):
            if getattr(getattr(robot.keys, key), kind, None):
                raise InputError(
                    f"'{name}' has no {kind}", robot.where(key, kind), f"Give it `{kind}`, or remove this."
                )
        for declared in (robot.actuators.published, robot.actuators.subscribed):
            if topic := getattr(declared, kind, None):
                context.notes.add("ignored", f"the topic {topic}: '{name}' has no {kind}", declared.where)
