"""Sets up the servos, trajectories and ros_control controllers that a scenario asks for."""

from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.control.joint_controllers import JointController, JointControllers
from onorbit.control.trajectory import Track, Waypoint, peak_rate
from onorbit.devices.context import DeviceContext
from onorbit.devices.servo_gains import Gains
from onorbit.devices.servos import Mode, Servos
from onorbit.model.description import SCOPE
from onorbit.physics.engine import Engine
from onorbit.physics.initial_state import MAX_MISFIT
from onorbit.scenario.ros_controllers import ConfiguredController, mode_of, read_ros_controllers, servos_of
from onorbit.scenario.ros_sections import RosControllerSection
from onorbit.scenario.scenario import Scenario
from onorbit.scenario.servo_sections import POINT_KEYS, ServoSection


def set_up_servos(scenario: Scenario, context: DeviceContext) -> None:
    setup = _ServoSetup(scenario, context.engine, context.servos, context.notes)
    with context.servos.commanding():
        for model, index in context.entries.items():
            setup.apply(index, model)
        for name, keys in scenario.keys.ros.controllers.items():
            setup.declare(name, keys, scenario.where("ros", "controllers", name))
    controllers = JointControllers(context, tuple(setup.controllers.values()), setup.modes)
    context.kept[JointControllers] = controllers
    if setup.tracks:
        controllers.follower.follow({row: Track.through(points) for row, points in setup.tracks.items()})
    for model in scenario.keys.ros.namespaces:
        setup.require_model(model, scenario.where("ros", "namespaces", model))


class _ServoSetup:
    """`tracks` gathers the waypoints of every servo row that follows a trajectory."""

    def __init__(self, scenario: Scenario, engine: Engine, servos: Servos, notes: Notes) -> None:
        self._scenario, self._servos, self._notes = scenario, servos, notes
        self._coordinates, self._positions = engine.mechanism.coordinates, engine.data.qpos
        self._rows: dict[str, dict[str, int]] = {placement.name: {} for placement in engine.mechanism.placements}
        for row, coordinate in enumerate(self._coordinates):
            model, _, name = coordinate.name.partition(SCOPE)
            self._rows[model][name] = row
        self.tracks: dict[int, list[Waypoint]] = {}
        self.modes: dict[int, Mode] = {}
        self.controllers: dict[str, JointController] = {}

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

    def declare(self, name: str, keys: RosControllerSection, where: Location) -> None:
        """Add a controller. As in ros_control, it holds its joints from the start, unless a servo has them already."""
        owners = [model for model, own in self._rows.items() if keys.joint_names[0] in own]
        if keys.model is not None:
            self.require_model(keys.model, where)
        elif len(owners) > 1:
            raise InputError(f"{' and '.join(owners)} have a joint '{keys.joint_names[0]}'", where, "Name the `model`.")
        elif not owners:
            known = list_choices(keys.joint_names[0], (joint for own in self._rows.values() for joint in own))
            raise InputError(f"no model has a joint '{keys.joint_names[0]}'", where, known)
        if name in self.controllers:
            raise InputError(f"there is a controller named {name} already", where, "Rename one of them.")
        for row in self._add_controller(name, keys, keys.model or owners[0], where):
            if row not in self.modes:
                self._configure(row, mode_of(keys), ServoSection(), where)

    def require_model(self, model: str, where: Location) -> None:
        if model not in self._rows:
            raise InputError(f"there is no model '{model}'", where, list_choices(model, self._rows))

    def _add_controller(self, name: str, keys: RosControllerSection, model: str, where: Location) -> tuple[int, ...]:
        rows = tuple(self._row(model, joint, where) for joint in keys.joint_names)
        self.controllers[name] = JointController(name, keys.type, rows, is_single=keys.joint is not None)
        return rows

    def _add_from_file(self, configured: list[ConfiguredController], model: str) -> None:
        """A name that another model has taken, as when both use one file, goes under this model's."""
        is_taken = any(controller.name in self.controllers for controller in configured)
        prefix = self._scenario.keys.ros.namespaces.get(model, f"/{model}").rstrip("/") if is_taken else ""
        for controller in configured:
            self._add_controller(prefix + controller.name, controller.keys, model, controller.where)

    def _chosen_servos(self, index: int, model: str) -> dict[int, tuple[ServoSection, Location]]:
        given = self._scenario.keys.models[index].servos
        if isinstance(given, str):
            configured = read_ros_controllers(self._scenario.file_at("models", index, "servos"), self._notes)
            named = servos_of(configured, self._notes)
            self._add_from_file(configured, model)
        else:
            at = ("models", index, "servos")
            named = {name: (keys or ServoSection(), self._scenario.where(*at, name)) for name, keys in given.items()}
        own = self._rows[model]
        chosen: dict[int, tuple[ServoSection, Location]] = {}
        # A joint's own entry adds to what patterns have said, wherever it stands.
        for name, (keys, where) in sorted(named.items(), key=lambda entry: entry[0] in own):
            matches = [row for known, row in own.items() if fnmatchcase(known, name) or known.startswith(f"{name}/")]
            drivable = [row for row in matches if not self._servos.why_not_drivable(row)]
            for row in drivable if drivable and name not in own else [self._row(model, name, where)]:
                earlier = chosen[row][0] if row in chosen else keys
                chosen[row] = earlier.model_copy(update=keys.model_dump(exclude_none=True)), where
        return chosen

    def _row(self, model: str, name: str, where: Location) -> int:
        own = self._rows[model]
        if name not in own:
            known = [known for known, row in own.items() if not self._servos.why_not_drivable(row)]
            raise InputError(f"'{model}' has no joint '{name}' to drive", where, list_choices(name, known))
        if cause := self._servos.why_not_drivable(own[name]):
            raise InputError(cause, where)
        return own[name]

    def _read_trajectories(self, index: int, model: str) -> dict[int, tuple[Mode, Location]]:
        modes: dict[int, tuple[Mode, Location]] = {}
        for number, trajectory in enumerate(self._scenario.keys.models[index].trajectories):
            at = ("models", index, "trajectories", number)
            keys = POINT_KEYS[trajectory.mode]
            for column, name in enumerate(trajectory.joints):
                row = self._row(model, name, self._scenario.where(*at, "joints", column))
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
                    if track and point.time <= track[-1].time:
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
        if row in self.tracks and self.tracks[row][0].time > 0:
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
