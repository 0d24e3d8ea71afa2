"""Sets up the servos, trajectories and ros_control controllers that a scenario asks for."""

from dataclasses import replace
from fnmatch import fnmatchcase

from onorbit.base.errors import InputError, Location
from onorbit.importers.ros_control import read_ros_controllers, servos_of
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.gains import Gains
from onorbit.parts.servos.joint_controllers import JointControllers
from onorbit.parts.servos.keys import POINT_KEYS, ServoKeys
from onorbit.parts.servos.servos import Mode
from onorbit.parts.servos.trajectory import Track
from onorbit.scenario.building.ros_controller_setup import ControllerSetup
from onorbit.scenario.building.servo_rows import ServoRows
from onorbit.scenario.building.servo_trajectories import JointPath, read_joint_paths, require_reachable
from onorbit.scenario.scenario import Scenario


def set_up_servos(scenario: Scenario, context: DeviceContext) -> None:
    setup = _ServoSetup(scenario, context)
    with context.servos.commanding():
        for model, index in context.entries.items():
            setup.apply(index, model)
        setup.hold_controlled_joints()
    controllers = JointControllers(context, tuple(setup.ros.controllers.values()), setup.modes)
    context.kept[JointControllers] = controllers
    if setup.courses:
        controllers.follower.follow({row: Track.through(course.waypoints) for row, course in setup.courses.items()})


class _ServoSetup:
    def __init__(self, scenario: Scenario, context: DeviceContext) -> None:
        self._scenario, self._servos, self._notes = scenario, context.servos, context.notes
        self._coordinates, self._positions = context.mechanism.coordinates, context.engine.data.qpos
        self._rows = ServoRows(context)
        self.ros = ControllerSetup(scenario, self._rows, context.notes)
        self.courses: dict[int, JointPath] = {}  # by servo row, as is the next
        self.modes: dict[int, Mode] = {}

    def apply(self, index: int, model: str) -> None:
        """Set up the model that entry number `index` stands for."""
        chosen = self._chosen_servos(index, model)
        courses = read_joint_paths(self._scenario, index, model, self._rows)
        self.courses |= courses
        for row in sorted(chosen.keys() | courses.keys()):
            keys, where = chosen.get(row) or (ServoKeys(), courses[row].where)
            if row in courses:
                self._follow(row, courses[row], keys, where)
            else:
                self._configure(row, keys.mode or "position", keys, where)

    def hold_controlled_joints(self) -> None:
        """As in ros_control, a controller has its joints from the start. One that has a servo already keeps it."""
        for row, (mode, where) in self.ros.driven.items():
            if row not in self.modes:
                self._configure(row, mode, ServoKeys(), where)

    def _chosen_servos(self, index: int, model: str) -> dict[int, tuple[ServoKeys, Location]]:
        given = self._scenario.keys.models[index].servos
        if isinstance(given, str):
            configured = read_ros_controllers(self._scenario.file_at("models", index, "servos"), self._notes)
            named = servos_of(configured, self._notes)
            self.ros.add_from_file(configured, model)
        else:
            at = ("models", index, "servos")
            named = {name: (keys or ServoKeys(), self._scenario.where(*at, name)) for name, keys in given.items()}
        own = self._rows.by_model[model]
        named = {name: entry for name, entry in named.items() if (model, name) not in self.ros.mimics}
        chosen: dict[int, tuple[ServoKeys, Location]] = {}
        # A joint's own entry adds to what patterns have said, wherever it stands.
        for name, (keys, where) in sorted(named.items(), key=lambda entry: entry[0] in own):
            matches = [row for known, row in own.items() if fnmatchcase(known, name) or known.startswith(f"{name}/")]
            drivable = [row for row in matches if not self._servos.why_not_drivable(row)]
            for row in drivable if drivable and name not in own else [self._rows.drivable(model, name, where)]:
                earlier = chosen[row][0] if row in chosen else keys
                chosen[row] = earlier.model_copy(update=keys.model_dump(exclude_none=True)), where
        return chosen

    def _follow(self, row: int, course: JointPath, keys: ServoKeys, where: Location) -> None:
        if keys.mode and keys.mode != course.mode:
            cause = f"is a {course.mode} trajectory, but '{course.coordinate.name}' has a {keys.mode} servo"
            raise InputError(cause, course.where, f"Give {POINT_KEYS[keys.mode][0]}, or change the servo's `mode`.")
        if keys.target is not None:
            raise InputError("has both a `target` and a trajectory", where, "Remove one.")
        self._configure(row, course.mode, keys, where)
        course.start_from(self._start(row, course.mode))
        course.warn_if_faster(self._servos.law.speed_limits[row], self._notes)

    def _configure(self, row: int, mode: Mode, keys: ServoKeys, where: Location) -> None:
        servos, self.modes[row] = self._servos, mode
        gains = keys.model_dump(include={"p", "i", "d", "i_clamp"}, exclude_none=True)
        if gains and mode == "effort":
            self._notes.add("warning", "an effort servo has no use for gains", where)
        elif gains:  # as in ros_control, a gain that is left out beside `p` is zero
            servos.choose_gains(row, mode, replace(Gains() if "p" in gains else servos.gains(row, mode), **gains))
        servos.law.effort_limits[row] = keys.effort_limit or servos.law.effort_limits[row]
        servos.law.speed_limits[row] = keys.speed_limit or servos.law.speed_limits[row]
        if keys.target is not None and mode == "position":
            require_reachable(self._coordinates[row], keys.target, where)
        servos.command(row, mode, **{mode: self._start(row, mode) if keys.target is None else keys.target})

    def _start(self, row: int, mode: Mode) -> float:
        """Return the command that leaves a joint where it is."""
        return float(self._positions[self._coordinates[row].position_index]) if mode == "position" else 0.0
