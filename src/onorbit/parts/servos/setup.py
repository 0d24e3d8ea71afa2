"""Sets up the servos, trajectories, brakes and ros_control controllers that a scenario asks for."""

from collections.abc import Mapping
from dataclasses import replace

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.names import means_all, names_matching
from onorbit.model.actuators import JointMotor
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.ranges import check_ranges
from onorbit.parts.servos.gains import Gains
from onorbit.parts.servos.group import add_servo_group
from onorbit.parts.servos.joint_controllers import JointControllers
from onorbit.parts.servos.joint_paths import JointPath, read_joint_paths, require_reachable
from onorbit.parts.servos.keys import POINT_KEYS, ModelServoKeys, ServoKeys
from onorbit.parts.servos.ros_controllers import ControllerFiles, ControllerSetup, servos_of
from onorbit.parts.servos.rows import ServoRows
from onorbit.parts.servos.servos import Mode, Servos
from onorbit.parts.servos.stonefish import servo_rows, tune
from onorbit.parts.servos.trajectory import Track
from onorbit.physics.mechanism import MovingJoint


def _build(context: DeviceContext) -> None:
    for craft in context.crafts:  # the file's gains and limits come first, for the scenario's keys to change
        check_ranges(craft.placement.description.actuators.servos)
        for row, servo in servo_rows(craft.placement, context).items():
            tune(row, servo, context)
    motors = _tuned_motors(context)
    setup = _ServoSetup(context)
    with context.servos.commanding():
        for craft in context.entries:
            setup.apply(craft)
        setup.hold_controlled_joints()
        for row, motor in motors.items():
            if row not in setup.modes and (motor.mode != "effort" or motor.target):
                context.servos.command(row, motor.mode, **{motor.mode: motor.target})
    setup.ros.add_from_plugins()
    controllers = JointControllers(context, setup.ros.controllers, setup.modes, setup.ros.own_gains)
    context.kept[JointControllers], context.kept[ControllerSetup] = controllers, setup.ros
    if setup.paths:
        controllers.follower.follow({row: Track.through(path.waypoints) for row, path in setup.paths.items()})
    joints = context.mechanism.joints_by_model()
    with context.servos.commanding():
        for craft in context.entries:
            _set_brakes(craft, joints[craft.name], context.servos)
    for craft in context.crafts:
        add_servo_group(craft, context)


def _tuned_motors(context: DeviceContext) -> dict[int, JointMotor]:
    """Return those of the models' files by servo row. Each sets the gains of its own mode."""
    motors = {}
    for craft in context.crafts:
        for motor in craft.placement.description.actuators.motors:
            if joint := context.mechanism.joints.get(craft.placement.scoped(motor.joint)):  # `root: free` may drop it
                motors[row := joint.coordinates[0]] = motor
                context.servos.choose_gains(row, motor.mode, Gains(p=motor.p, d=motor.d))
                placed = craft.placement.joint_positions
                if motor.mode == "position" and any(names_matching(name, [motor.joint], craft.name) for name in placed):
                    start = context.engine.data.qpos[context.mechanism.coordinates[row].position_index]
                    motors[row] = replace(motor, target=float(start))  # the scenario's start wins over the file's
    return motors


def _set_brakes(craft: Craft, own: Mapping[str, MovingJoint], servos: Servos) -> None:
    """A glob passes over the joints that follow a trajectory, and naming one is an error."""
    for number, pattern in enumerate(craft.keys.brakes):
        where = craft.where("brakes", number)
        if not (matches := names_matching(pattern, own, craft.name)) and not means_all(pattern, craft.name):
            raise InputError(f"'{craft.name}' has no moving joint '{pattern}'", where, list_choices(pattern, own))
        for name in matches:
            rows = own[name].coordinates
            cause = servos.why_not_brakable(rows)
            if any(map(servos.is_on_trajectory, rows)):
                cause = f"joint '{name}' follows a trajectory, so it cannot start braked"
            if not cause:
                servos.brake(rows)
            elif pattern in (name, own[name].name):
                raise InputError(cause, where)


class _ServoSetup:
    def __init__(self, context: DeviceContext) -> None:
        self._servos, self._notes = context.servos, context.notes
        self._coordinates, self._positions = context.mechanism.coordinates, context.engine.data.qpos
        self._rows, self._files = ServoRows(context), context.kept.get(ControllerFiles, {})
        self.ros = ControllerSetup(context, self._rows)
        self.paths: dict[int, JointPath] = {}  # by servo row, as is the next
        self.modes: dict[int, Mode] = {}

    def apply(self, craft: Craft) -> None:
        chosen, paths = self._chosen_servos(craft), read_joint_paths(craft, self._rows)
        self.paths |= paths
        for row in sorted(chosen.keys() | paths.keys()):
            keys, where = chosen.get(row) or (ServoKeys(), paths[row].where)
            if row in paths:
                self._follow(row, paths[row], keys, where)
            else:
                self._configure(row, keys.mode or "position", keys, where)

    def hold_controlled_joints(self) -> None:
        """As in ros_control, a controller has its joints from the start. One that has a servo already keeps it."""
        for row, (controller, where) in self.ros.driven.items():
            mode, keys = controller.keys.mode, controller.gains.get(row, ServoKeys())
            if row not in self.modes or (keys.given_gains and self.modes[row] == mode and row not in self.paths):
                self.ros.own_gains.setdefault((row, mode), self._servos.gains(row, mode))
                self._servos.release(row)
                self._configure(row, mode, keys, where)

    def _chosen_servos(self, craft: Craft) -> dict[int, tuple[ServoKeys, Location]]:
        model, own = craft.name, self._rows.by_model[craft.name]
        if isinstance(craft.keys.servos, str):
            configured = self._files[model].controllers
            named = servos_of(configured)
            self.ros.add_from_file(configured, model)
        else:
            given = craft.keys.servos.items()
            named = {
                self._rows.local(model, name): (keys or ServoKeys(), craft.where("servos", name))
                for name, keys in given
            }
        named = {name: entry for name, entry in named.items() if (model, name) not in self.ros.mimics}
        chosen: dict[int, tuple[ServoKeys, Location]] = {}
        # A joint's own entry is laid over those of patterns, whatever their order in the file.
        for name, (keys, where) in sorted(named.items(), key=lambda entry: entry[0] in own):
            matches = [own[known] for known in names_matching(name, own) or names_matching(f"{name}/*", own)]
            drivable = [row for row in matches if not self._servos.why_not_drivable(row)]
            is_glob = name not in own and (drivable or means_all(name))
            for row in drivable if is_glob else [self._rows.drivable(model, name, where)]:
                earlier = chosen[row][0] if row in chosen else keys
                chosen[row] = earlier.model_copy(update=keys.model_dump(exclude_none=True)), where
        return chosen

    def _follow(self, row: int, path: JointPath, keys: ServoKeys, where: Location) -> None:
        if keys.mode and keys.mode != path.mode:
            cause = f"is a {path.mode} trajectory, but '{path.coordinate.name}' has a {keys.mode} servo"
            raise InputError(cause, path.where, f"Give {POINT_KEYS[keys.mode][0]}, or change the servo's `mode`.")
        if keys.target is not None:
            raise InputError("has both a `target` and a trajectory", where, "Remove one.")
        self._configure(row, path.mode, keys, where)
        path.start_from(self._start(row, path.mode))
        path.warn_if_faster(self._servos.law.speed_limits[row], self._notes)

    def _configure(self, row: int, mode: Mode, keys: ServoKeys, where: Location) -> None:
        servos, self.modes[row] = self._servos, mode
        gains = keys.given_gains
        if gains and mode == "effort":
            self._notes.add("warning", "an effort servo has no use for gains", where)
        elif gains:
            servos.choose_gains(row, mode, servos.gains(row, mode).changed(gains))
        servos.law.effort_limits[row] = keys.effort_limit or servos.law.effort_limits[row]
        servos.law.speed_limits[row] = keys.speed_limit or servos.law.speed_limits[row]
        if keys.target is not None and mode == "position":
            require_reachable(self._coordinates[row], keys.target, where)
        servos.command(row, mode, **{mode: self._start(row, mode) if keys.target is None else keys.target})

    def _start(self, row: int, mode: Mode) -> float:
        """Return the command that leaves a joint where it is."""
        return float(self._positions[self._coordinates[row].position_index]) if mode == "position" else 0.0


SERVOS = Kind(_build, ModelServoKeys)
