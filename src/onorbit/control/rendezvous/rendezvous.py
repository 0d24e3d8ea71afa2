"""The `rendezvous` controller: it coasts under attitude control, and flies burns, transfers and aborts.

Each burn is planned here as an impulse, just in time to turn for it. The step loop spreads it about that time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.base.keys import KeyProblem, Keys
from onorbit.base.pose import IDENTITY, as_unit_quaternion
from onorbit.base.stateful import saved
from onorbit.control.base.allocators import choice
from onorbit.control.base.allocators.allocator import TORQUE, Allocator
from onorbit.control.base.feedback import bandwidth_of
from onorbit.control.base.keys import BaseKeys, FacingKeys
from onorbit.control.base.pilots import PilotController, PilotStatus
from onorbit.control.context import ControlContext, below
from onorbit.control.guidance.approach import SMOOTH_PEAK
from onorbit.control.guidance.course import ANGULAR_ACCELERATION, ANGULAR_SPEED
from onorbit.control.guidance.keys import TargetKeys
from onorbit.control.guidance.shaper import DELAY
from onorbit.control.motion import MOTION_SIZE, ORIENTATION, VELOCITY
from onorbit.control.rendezvous import planning
from onorbit.control.rendezvous.burn_law import BY_ENGINE, BY_THRUSTERS, COASTING, Burner, navigate
from onorbit.control.rendezvous.coast import field_of
from onorbit.control.rendezvous.keys import AbortKeys, BurnGainKeys, BurnKeys, RendezvousKeys, TransferKeys
from onorbit.control.values import AXES, Axis
from onorbit.model.actuators import Rocket
from onorbit.model.description import SCOPE
from onorbit.orbit.relative import ClientOrbit
from onorbit.parts.commands import Change, in_turn
from onorbit.parts.thrusters.rig import Thruster
from onorbit.parts.topics import RosNames, Subscription
from onorbit.physics.clock import Timer

MANOEUVRES: dict[str, type[Keys]] = {"burn": BurnKeys, "transfer": TransferKeys, "abort": AbortKeys}
LOOK_RATE = 1.0  # Hz, of the passive safety, and of looks at a burn that is under way
SETTLING = 6.0  # time constants of the attitude's loop, after a turn
REPLANS = 3  # a burn's time depends on its size and direction, which depend on its time
SPARE = 1.2  # a burn is planned this many times as early as it should need
LATE_SHARE, LATE_SECONDS = 0.25, 10.0  # a burn may overrun by this share of its length, and this much more
MISS_SHARE, MISS_METRES = 0.001, 0.1  # a plan may miss by this share of the goal's distance, and this much more


@dataclass(frozen=True)
class RendezvousStatus(PilotStatus):
    burns_left: float  # of the manoeuvre, with the one under way
    next_burn: float  # s: the time of its middle, once that is planned, or else infinite
    delta_v: float  # m/s, of all burns so far
    delta_v_left: float  # m/s, of the present or last burn
    client_distance: float  # m; this and the next are NaN while the client's place is unknown
    passive_safety: float  # m: the closest approach if thrust ended now


class Rendezvous(PilotController):
    _section, _gain_keys = RendezvousKeys, BurnGainKeys
    _changeable = (*PilotController._changeable, *MANOEUVRES)
    _status = RendezvousStatus
    _saved = saved(
        order="_order",
        times="_times",
        overdue="_overdue",
        is_burning="_is_burning",
        is_turned="_is_turned",
        attitude="_attitude",
        timer="_timer",
    )
    _law: Burner

    def __init__(self, name: str, keys: RendezvousKeys, context: ControlContext) -> None:
        self._keys, self._clock, self._field = keys, context.parts.clock, field_of(context.parts)
        self._pushers: list[Thruster] = []
        self._push = 0.0  # m/s² without the engine, as last found
        super().__init__(name, keys, context)
        self._claims |= {f"the {axis} axis of '{self._model}'" for axis in AXES}
        self._claims |= {f"thruster '{one.part.name}' of '{self._model}'" for one in self._engines()}
        self._order = ("", "")  # the kind of manoeuvre, and its keys as JSON
        self._times: list[float] = []  # of the impulses to come, once the first has been planned
        self._overdue, self._is_burning, self._is_turned = math.inf, False, False
        self._attitude = {"target": "{}", "facing": ""}  # as JSON: what it goes back to after a turn for a burn
        self._timer = self._clock.add_timer(Timer(self._go_on))

    @property
    def reads_true(self) -> frozenset[str]:
        """It also counts the impulse that its rockets truly give."""
        return super().reads_true | {f"thrust of {self._model}"}

    def _axes(self, keys: Any) -> tuple[Axis, ...]:
        return AXES[3:] if keys.engine and not keys.engine_threshold else AXES

    def _rockets(self) -> list[Thruster]:
        rig = self._craft.thrusters
        if rig is None or not all(isinstance(one.part, Rocket) for one in rig.members):
            raise KeyProblem(f"'{self._model}' needs thrusters, all of them rockets", "Give them in the model's entry.")
        return list(rig.members)

    def _engines(self) -> list[Thruster]:
        rockets = self._rockets()
        with below("engine"):
            return choice.matching(rockets, self._keys.engine)

    def _take_thrusters(self, keys: BaseKeys, by_wheels: bool) -> tuple[Allocator, float]:
        rockets, engines = self._rockets(), self._engines()
        with below("thrusters"):
            named = choice.matching(rockets, keys.thrusters or ())
        mains = choice.main_engines(rockets)
        self._pushers = [
            one for one in named or rockets if one not in engines and (named or one.part.name not in mains)
        ]
        if not self._pushers:
            raise KeyProblem("leaves no thrusters to turn or push with", "Give the model more, or wheels.", ["engine"])
        names = tuple(one.part.name for one in self._pushers)
        return super()._take_thrusters(keys.model_copy(update={"thrusters": names}), by_wheels)

    def _make_law(self, **fields: Any) -> Burner:
        keys, rockets, engines, period = self._keys, self._rockets(), self._engines(), 1 / self.rate
        self._controlled[:3] = fields["guidance"].controlled[:3] = 0.0  # it coasts
        groups: list[list[Any]] = [[], engines, self._pushers]  # by stage
        assert self._craft.thrusters
        return Burner(
            **fields,
            to_gain=np.zeros(3),
            aim=np.zeros(3),
            counted=np.zeros(len(rockets)),
            client=self._own,
            base_frame=self._craft.frame_on_base(None, IDENTITY),
            field=self._field,
            horizon=keys.horizon,
            watch_period=self._period * max(round(self.rate / LOOK_RATE), 1),
            rockets=self._craft.thrusters.rockets,
            rows=np.array([one.law_row for one in rockets], np.int64),
            engines=np.array([one.law_row for one in engines], np.int64),
            can_push=self._axes(keys) == AXES,
            pointing_tolerance=keys.pointing_tolerance,
            tolerance=keys.tolerance,
            least_impulses=np.array(
                [
                    0.0,
                    sum(_least_impulse(one.part, period) for one in groups[BY_ENGINE]) / 2,
                    2 * max((_least_impulse(one.part, period) for one in groups[BY_THRUSTERS]), default=0.0),
                ]
            ),
            taper_times=np.array(
                [_taper_time(group, period, self._command_delay) if group else 0.0 for group in groups]
            ),
            least_throttle=max((_least_duty(one.part) for one in groups[BY_ENGINE]), default=0.0),
            pair=np.zeros(12),
            engine_wrench=np.zeros(6),
            base=np.zeros(MOTION_SIZE),
            own=np.zeros(MOTION_SIZE),
        )

    def _start(self, keys: Any) -> None:
        name, context = self._keys.client, self._context
        if name == self._model:
            raise KeyProblem("is the craft that it flies", "Name another model.", ["client"])
        with below("client"):  # it is a model's centre of mass that falls freely
            is_model = name in context.model_names
            self._law.client = context.frame(f"{name}{SCOPE}lvlh" if is_model else name, self._model)
        navigate(context.parts.engine.scene, self._law)
        if self._keys.engine and np.linalg.norm(self._law.engine_wrench[:3]) < 1e-6:
            raise KeyProblem("these rockets cancel each other", "Name those that push the same way.", ["engine"])
        super()._start(keys)

    def _prepare_key(self, key: str, value: Any) -> Change:
        text = value.model_dump_json(exclude_unset=True) if isinstance(value, Keys) else ""
        if key in MANOEUVRES:
            if key == "transfer":  # so that a goal that is no orbit is refused now
                start = self._context.parts.timetable.orbit.states(np.full(1, self._clock.time))
                value.state_about(planning.client_of(self._field, np.append(start.position, start.velocity)))
            return lambda: self._take_order(key, text)
        if key == "target" and _gives_place(value):
            raise KeyProblem("gives only the attitude here", "Give the place in a `transfer`, or use `type: flight`.")
        change = super()._prepare_key(key, value)
        if key not in self._attitude:
            return change
        return in_turn(lambda: self._attitude.update({key: text}), lambda: None if self._is_turned else change())

    def _take_order(self, kind: str, text: str) -> None:
        self._drop_order()
        self._order = kind, text
        self._law.burns_left = 2 + self._manoeuvre.corrections if kind == "transfer" else 1
        if kind == "abort":
            self._set_active(True)
        self._go_on_at(self._clock.time)

    def _drop_order(self) -> None:
        self._end_burn()
        self._order, self._times, self._timer.tick, self._law.burns_left = ("", ""), [], math.inf, 0
        self._law.next_burn = math.inf

    @property
    def _manoeuvre(self) -> Any:
        return MANOEUVRES[self._order[0]].model_validate_json(self._order[1])

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        if not on:
            self._drop_order()
        elif self._law.burns_left:
            self._go_on_at(self._clock.time)

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield from super()._subscriptions(ros)
        yield Subscription(
            f"{ros.prefix}/burn", "geometry_msgs/msg/Vector3", lambda by: self.update(burn=[by.x, by.y, by.z])
        )
        yield Subscription(f"{ros.prefix}/abort", "std_msgs/msg/Empty", lambda _: self.update(abort=True))

    def _go_on_at(self, time: float) -> None:
        """The clock may have passed the timer in this tick already, and then comes back to it in the next."""
        self._timer.tick = max(math.floor(time / self._clock.step + 1e-6), self._clock.tick)

    def _go_on(self) -> None:
        law, now = self._law, self._clock.time
        self._timer.tick = self._clock.tick + law.watch_period if self.active else math.inf
        if not self.active:
            return
        if self._is_burning and law.stage != COASTING:
            if now > self._overdue:
                self._overdue = math.inf
                self._warn(
                    f"at {now:g} s a burn is late, with {law.delta_v_left:.3g} m/s still to give, so it will miss"
                )
            return
        if self._is_burning:
            self._end_burn()
            self._times, law.burns_left = self._times[1:], law.burns_left - 1
        engine: Any = self._context.parts.engine
        sees_client, self._push = navigate(engine.scene, law)
        is_known = (sees_client or self._order[0] == "burn") and (not self._keys.estimates or engine.belief.is_ready)
        if not law.burns_left:
            self._drop_order()
        elif is_known:
            self._plan(now)
        elif (self._order[0] == "abort" or now > min(self._times, default=math.inf)) and self._overdue == math.inf:
            self._overdue = now
            self._warn(f"at {now:g} s a burn is due, but waits until navigation knows where both craft are")
        law.next_burn = min(self._times, default=math.inf)
        engine.commanded()

    def _plan(self, now: float) -> None:
        """Light the next burn, or wait until it is nearer."""
        keys = self._manoeuvre
        if not self._times and getattr(keys, "delay", None) is not None:
            self._times = [now + keys.delay]
        if self._times:
            time = max(self._times[0], now)
            delta_v, doubt = self._impulse(keys, time - now)
            lead = self._turn_time(delta_v, math.pi) + self._time_to_middle(delta_v) + 2 / LOOK_RATE
            if time - now > SPARE**2 * lead:
                return self._go_on_at(max(time - SPARE * lead, now + self._clock.step))
            if self._law.burns_left > 1 and self._times[-1] - time < lead:  # too near the end to be of use
                self._times, self._law.burns_left = self._times[1:], self._law.burns_left - 1
                return None
        else:
            time, delta_v, doubt = now, *self._impulse(keys, 0.0)
            # An abort on thrusters cannot wait, and what it gives early only helps.
            for _ in range(REPLANS if self._uses_engine(delta_v) or not isinstance(keys, AbortKeys) else 0):
                time = now + self._turn_time(delta_v) + self._time_to_middle(delta_v)
                delta_v, doubt = self._impulse(keys, time - now)
            span = self._flight_time(keys) if isinstance(keys, TransferKeys) else 0.0
            self._times = np.linspace(time, time + span, int(self._law.burns_left)).tolist()
        if doubt:
            self._warn(f"at {now:g} s {doubt}")
        return self._light(delta_v, time, is_urgent=isinstance(keys, AbortKeys))

    def _flight_time(self, keys: TransferKeys) -> float:
        return keys.time or float(keys.orbits * planning.client_of(self._field, self._law.pair).elements.period)

    def _impulse(self, keys: BurnKeys | TransferKeys | AbortKeys, wait: float) -> tuple[Array, str]:
        """Return the next Δv in world, if it is given in so many seconds, and any doubt about it."""
        field = self._field
        pair = planning.coasted(field, self._law.pair, wait)
        if isinstance(keys, BurnKeys):
            axes = ClientOrbit(pair[:6] + pair[6:], field.mu).axes if keys.frame == "lvlh" else np.eye(3)
            return axes @ keys.delta_v, ""
        if isinstance(keys, AbortKeys):
            delta_v, is_safe = planning.retreat(field, pair, keys.distance)
            return delta_v, "" if is_safe else f"it finds no abort that stays beyond {keys.distance:g} m"
        seconds = max(self._times[-1] - self._clock.time - wait, 0.0) if self._times else self._flight_time(keys)
        end = planning.coasted(field, pair, seconds)
        client = planning.client_of(field, end)
        state, craft = keys.state_about(client), end[:6] + end[6:]
        if self._law.burns_left == 1:
            # On a relative orbit, each metre of radial miss would otherwise drift it by 38 m in each orbit.
            velocity = state[3:] if keys.position else client.with_energy_of(state, craft[:3], state[3:])
            return velocity - craft[3:], ""
        goal = state[:3] - end[:3]
        delta_v, miss = planning.departure(field, pair, seconds, goal)
        if self._law.burns_left > 2 or miss <= MISS_METRES + MISS_SHARE * np.linalg.norm(goal):
            return delta_v, ""
        return delta_v, f"no burn reaches the goal in that time, so it will miss by {miss:.3g} m: change the time"

    def _uses_engine(self, delta_v: Array) -> bool:
        if self._law.can_push and self._order[0] == "abort":
            return False
        return bool(self._keys.engine) and bool(np.linalg.norm(delta_v) >= self._keys.engine_threshold)

    def _burn_time(self, delta_v: Array) -> float:
        acceleration = self._push
        if self._uses_engine(delta_v):
            acceleration = float(np.linalg.norm(self._law.engine_wrench[:3])) / self._actuation.stack.mass
        return float(np.linalg.norm(delta_v)) / acceleration if acceleration else 0.0

    @property
    def _command_delay(self) -> float:
        """Of its thrusters, in s."""
        delays = self._context.parts.crafts[self._context.model_names.index(self._model)].keys.command_delay
        return float(delays.all if delays.thrusters is None else delays.thrusters)

    def _time_to_middle(self, delta_v: Array) -> float:
        """From ignition to the centroid of the thrust, which is steady and then dies away exponentially."""
        length, wait = self._burn_time(delta_v), 0.5 / self.rate + self._command_delay
        taper = float(self._law.taper_times[BY_ENGINE if self._uses_engine(delta_v) else BY_THRUSTERS]) - wait
        return (length / 2 + taper**2 / (2 * length) if length > taper else taper) + wait

    def _is_negligible(self, delta_v: Array) -> bool:
        least = self._law.least_impulses[BY_ENGINE] / self._actuation.stack.mass
        return bool(np.linalg.norm(delta_v) <= max(self._keys.tolerance, least))

    def _turn_onto(self, delta_v: Array) -> Rotation:
        """The shortest that aims the engine, in world."""
        thrust = Rotation.from_quat(self._law.base[ORIENTATION:VELOCITY]).apply(self._law.engine_wrench[:3])
        return Rotation.align_vectors(delta_v, thrust)[0]

    def _turn_time(self, delta_v: Array, angle: float | None = None) -> float:
        if not self._uses_engine(delta_v) or self._is_negligible(delta_v):
            return 0.0
        course, bandwidth = self._law.guidance.course, bandwidth_of(self._actuation, TORQUE)
        speed, acceleration = course.limits[ANGULAR_SPEED], course.limits[ANGULAR_ACCELERATION] / SMOOTH_PEAK
        angle = angle or float(self._turn_onto(delta_v).magnitude())
        shaping = course.shaper.impulses[: course.shaper.count, DELAY].max(initial=0.0)
        return float(angle / speed + speed / acceleration + shaping + (SETTLING / bandwidth if bandwidth else 0.0))

    def _light(self, delta_v: Array, time: float, is_urgent: bool) -> None:
        law, length, by_engine = self._law, self._burn_time(delta_v), self._uses_engine(delta_v)
        law.stage = BY_ENGINE if by_engine else BY_THRUSTERS
        law.to_gain[:], law.aim[:], law.counted[:] = delta_v, 0.0, law.rockets.impulse[law.rows]
        law.delta_v_left, law.ignition = float(np.linalg.norm(delta_v)), time - self._time_to_middle(delta_v)
        self._is_burning = True
        # It tapers off until the tolerance is met.
        taper = law.taper_times.sum() * math.log(2 + law.delta_v_left / law.tolerance)
        self._overdue = time + (0.5 + is_urgent + LATE_SHARE) * length + taper + LATE_SECONDS
        if (late := self._clock.time - law.ignition) > LATE_SECONDS and not is_urgent:
            self._warn(f"at {self._clock.time:g} s a burn of {length:.3g} s begins {late:.3g} s late: allow more time")
        if by_engine and not self._is_negligible(delta_v):
            law.aim[:] = delta_v / law.delta_v_left
            attitude = self._turn_onto(delta_v) * Rotation.from_quat(law.own[ORIENTATION:VELOCITY])
            self._point(TargetKeys(frame="world", orientation=as_unit_quaternion(attitude.as_quat())), False)
            self._is_turned = True

    def _end_burn(self) -> None:
        law = self._law
        if law.stage == BY_ENGINE:
            law.rockets.commands.setpoint[law.rockets.command_rows[law.engines]] = 0.0
        law.stage, self._is_burning, self._overdue = COASTING, False, math.inf
        if self._is_turned:
            self._is_turned, facing = False, self._attitude["facing"]
            target = TargetKeys.model_validate_json(self._attitude["target"])
            self._point(target, FacingKeys.model_validate_json(facing) if facing else False)

    def _point(self, target: TargetKeys, facing: FacingKeys | bool) -> None:
        super()._prepare_key("facing", facing)()
        super()._prepare_key("target", target)()


def _gives_place(keys: TargetKeys) -> bool:
    """A position of zeros does not, since a ROS pose always has one."""
    places = [keys.position, keys.velocity, keys.offset.position, *(point.position for point in keys.waypoints)]
    is_noisy = keys.noise is not None and bool(keys.noise.position or keys.noise.velocity)
    return is_noisy or keys.circle is not None or any(isinstance(place, tuple) and any(place) for place in places)


def _taper_time(rockets: list[Thruster], period: float, command_delay: float) -> float:
    """Long enough that neither a command or pulse still to come nor the valves' lag carries a burn past its end."""
    return 2 * choice.response_time(rockets, period) + 2 * max(one.lag for one in rockets) + 3 * command_delay


def _least_impulse(rocket: Rocket, period: float) -> float:
    """A command holds for the controller's whole period, and so may fire several pulses."""
    return rocket.min_impulse * max((rocket.pwm_frequency or 0.0) * period, 1.0)


def _least_duty(rocket: Rocket) -> float:
    return rocket.min_impulse * (rocket.pwm_frequency or 0.0) / rocket.max_thrust
