"""Sets up the servos, trajectories and ros_control controllers that a scenario asks for."""

from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise

from onorbit.base.errors import InputError, Location
from onorbit.control.joint_controllers import JointControllers
from onorbit.control.trajectory import Track, Waypoint, peak_rate
from onorbit.devices.context import DeviceContext
from onorbit.devices.servo_gains import Gains
from onorbit.devices.servos import Mode
from onorbit.physics.initial_state import MAX_MISFIT
from onorbit.scenario.ros_controller_setup import ControllerSetup
from onorbit.scenario.ros_controllers import read_ros_controllers, servos_of
from onorbit.scenario.scenario import Scenario
from onorbit.scenario.servo_rows import ServoRows
from onorbit.scenario.servo_sections import MIN_INTERVAL, POINT_KEYS, ServoSection


def set_up_servos(scenario: Scenario, context: DeviceContext) -> None:
    setup = _ServoSetup(scenario, context)
    with context.servos.commanding():
        for model, index in context.entries.items():
            setup.apply(index, model)
        setup.hold_controlled_joints()
    controllers = JointControllers(context, tuple(setup.ros.controllers.values()), setup.modes)
    context.kept[JointControllers] = controllers
    if setup.tracks:
        controllers.follower.follow({row: Track.through(points) for row, points in setup.tracks.items()})


class _ServoSetup:
    """`tracks` gathers the waypoints of every servo row that follows a trajectory."""

    def __init__(self, scenario: Scenario, context: DeviceContext) -> None:
        self._scenario, self._servos, self._notes = scenario, context.servos, context.notes
        self._coordinates, self._positions = context.mechanism.coordinates, context.engine.data.qpos
        self._rows = ServoRows(context)
        self.ros = ControllerSetup(scenario, self._rows, context.notes)
        self.tracks: dict[int, list[Waypoint]] = {}
        self.modes: dict[int, Mode] = {}

    def apply(self, index: int, model: str) -> None:
        """Set up the model that entry number `index` stands for."""
        chosen = self._chosen_servos(index, model)
        modes = self._read_trajectories(index, model)
        for row in sorted(chosen.keys() | modes.keys()):
            keys, where = chosen.get(row) or (ServoSection(), modes[row][1])
            mode = keys.mode or (modes[row][0] if row in modes else "position")
            if row in modes and modes[row][0] != mode:
                cause = f"is a {modes[row][0]} trajectory, but '{self._coordinates[row].name}' has a {mode} servo"
                raise InputError(cause, modes[row][1], f"Give {POINT_KEYS[mode][0]}, or change the servo's `mode`.")
            self._configure(row, mode, keys, where)
            if row in modes and mode != "effort":
                self._warn_if_too_fast(row, mode, modes[row][1])

    def hold_controlled_joints(self) -> None:
        """As in ros_control, a controller has its joints from the start. One that has a servo already keeps it."""
        for row, (mode, where) in self.ros.driven.items():
            if row not in self.modes:
                self._configure(row, mode, ServoSection(), where)

    def _chosen_servos(self, index: int, model: str) -> dict[int, tuple[ServoSection, Location]]:
        given = self._scenario.keys.models[index].servos
        if isinstance(given, str):
            configured = read_ros_controllers(self._scenario.file_at("models", index, "servos"), self._notes)
            named = servos_of(configured, self._notes)
            self.ros.add_from_file(configured, model)
        else:
            at = ("models", index, "servos")
            named = {name: (keys or ServoSection(), self._scenario.where(*at, name)) for name, keys in given.items()}
        own = self._rows.by_model[model]
        named = {name: entry for name, entry in named.items() if (model, name) not in self.ros.mimics}
        chosen: dict[int, tuple[ServoSection, Location]] = {}
        # A joint's own entry adds to what patterns have said, wherever it stands.
        for name, (keys, where) in sorted(named.items(), key=lambda entry: entry[0] in own):
            matches = [row for known, row in own.items() if fnmatchcase(known, name) or known.startswith(f"{name}/")]
            drivable = [row for row in matches if not self._servos.why_not_drivable(row)]
            for row in drivable if drivable and name not in own else [self._rows.drivable(model, name, where)]:
                earlier = chosen[row][0] if row in chosen else keys
                chosen[row] = earlier.model_copy(update=keys.model_dump(exclude_none=True)), where
        return chosen

    def _read_trajectories(self, index: int, model: str) -> dict[int, tuple[Mode, Location]]:
        modes: dict[int, tuple[Mode, Location]] = {}
        for number, trajectory in enumerate(self._scenario.keys.models[index].trajectories):
            at = ("models", index, "trajectories", number)
            keys = POINT_KEYS[trajectory.mode]
            for column, name in enumerate(trajectory.joints):
                row = self._rows.drivable(model, name, self._scenario.where(*at, "joints", column))
                if modes.setdefault(row, (trajectory.mode, self._scenario.where(*at)))[0] != trajectory.mode:
                    mend = f"Give {POINT_KEYS[modes[row][0]][0]} in all of them."
                    raise InputError(f"joint '{name}' has trajectories of two kinds", self._scenario.where(*at), mend)
                track = self.tracks.setdefault(row, [])
                for place, point in enumerate(trajectory.points):
                    where = self._scenario.where(*at, "points", place)
                    given = [values[column] if (values := getattr(point, key)) else 0.0 for key in keys]
                    value, rate, acceleration, *_ = *given, 0.0, 0.0
                    waypoint = Waypoint(point.time, value, rate, acceleration, trajectory.interpolation)
                    if trajectory.mode == "position":
                        self._require_reachable(row, waypoint.value, where)
                    if track and point.time < track[-1].time + MIN_INTERVAL:
                        if (point.time, waypoint.value) == (track[-1].time, track[-1].value):
                            continue  # one trajectory begins where the last ended
                        cause = f"{point.time:g} s is not after the last point for '{name}', at {track[-1].time:g} s"
                        raise InputError(cause, where, "List each joint's points in order of time.")
                    track.append(waypoint)
        return modes

    def _configure(self, row: int, mode: Mode, keys: ServoSection, where: Location) -> None:
        servos, self.modes[row] = self._servos, mode
        gains = keys.model_dump(include={"p", "i", "d", "i_clamp"}, exclude_none=True)
        if gains and mode == "effort":
            self._notes.add("warning", "an effort servo has no use for gains", where)
        elif gains:  # as in ros_control, a gain that is left out beside `p` is zero
            servos.choose_gains(row, mode, replace(Gains() if "p" in gains else servos.gains(row, mode), **gains))
        servos.law.effort_limits[row] = keys.effort_limit or servos.law.effort_limits[row]
        servos.law.speed_limits[row] = keys.speed_limit or servos.law.speed_limits[row]
        start = float(self._positions[self._coordinates[row].position_index]) if mode == "position" else 0.0
        if keys.target is not None:
            if row in self.tracks:
                raise InputError("has both a `target` and a trajectory", where, "Remove one.")
            if mode == "position":
                self._require_reachable(row, keys.target, where)
        servos.command(row, mode, **{mode: start if keys.target is None else keys.target})
        if row in self.tracks and self.tracks[row][0].time >= MIN_INTERVAL:
            self.tracks[row].insert(0, Waypoint(0.0, start))

    def _require_reachable(self, row: int, position: float, where: Location) -> None:
        coordinate = self._coordinates[row]
        if not coordinate.axis.lower - MAX_MISFIT <= position <= coordinate.axis.upper + MAX_MISFIT:
            cause = f"{position:g} is outside the limits of '{coordinate.name}'"
            mend = f"Give a position from {coordinate.axis.lower:g} to {coordinate.axis.upper:g} {coordinate.unit}."
            raise InputError(cause, where, mend)

    def _warn_if_too_fast(self, row: int, mode: Mode, where: Location) -> None:
        track, limit, coordinate = self.tracks[row], self._servos.law.speed_limits[row], self._coordinates[row]
        speeds = [peak_rate(*pair) for pair in pairwise(track)] if mode == "position" else [abs(p.value) for p in track]
        if (fastest := max(speeds, default=0.0)) > limit * (1 + 1e-9):
            text = (
                f"asks {fastest:.3g} {coordinate.unit}/s of '{coordinate.name}', whose limit is {limit:g}: it will lag"
            )
            self._notes.add("warning", text, where)
