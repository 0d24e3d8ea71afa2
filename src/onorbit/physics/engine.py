"""Owns a scene's MuJoCo data and hook table, and drives the compiled loop from Python."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, SimulationError
from onorbit.base.kernel import Callback
from onorbit.base.notes import Notes, OnorbitWarning
from onorbit.base.stateful import Stateful, saved
from onorbit.orbit.reference import OrbitEnd
from onorbit.physics import diagnosis
from onorbit.physics.brakes import JOLT_TIME, rigid_groups, stopped
from onorbit.physics.contact.law import make_contact_law
from onorbit.physics.firmness import make_firmness
from onorbit.physics.guard import Guard
from onorbit.physics.hooks import Component, Load, install
from onorbit.physics.initial_state import set_initial_state
from onorbit.physics.inner_motion import InnerMotion, Vibration
from onorbit.physics.integrator import ADVANCE, OBSERVE, RELOCATE, RESUME, START, make_integrator, run_job
from onorbit.physics.joint_inertia import JointInertia
from onorbit.physics.landfall import watch_landfall
from onorbit.physics.limit_ratchet import ratchet_limits
from onorbit.physics.long_steps import advance_automatically, make_long_steps
from onorbit.physics.lvlh_hold import hold_on_lvlh
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.momentum import keep_momentum
from onorbit.physics.probe import Buffer
from onorbit.physics.scene import ENGINE_TROUBLE, HEALTHY
from onorbit.physics.timetable import TimetableWriter
from onorbit.physics.views import scene_of

ON_TICK = 1e-7  # of a tick: a stop this near to one is a rounding of it
MAX_MISSES_TOLD = 5
WINDOW_SECONDS = 1024.0  # the timetable is refitted at fixed ticks, so results cannot depend on how a run is split


# What a run changes in MuJoCo's model. Its data follow from the state, but for `eq_active` and the warm start.
_CHANGING = (
    *("body_pos", "body_quat", "jnt_range"),  # set_pose and the limit ratchet
    *("eq_obj1id", "eq_obj2id", "eq_data", "geom_contype", "geom_conaffinity"),  # latches
    *("body_mass", "body_subtreemass", "body_inertia", "body_ipos", "body_iquat"),  # tanks
    *("body_sameframe", "geom_sameframe"),
    *("dof_armature", "dof_M0", "dof_invweight0", "body_invweight0", "dof_frictionloss"),  # brakes and firmed joints
    *("stat.meaninertia", "opt.tolerance"),
)


class Tolerances(NamedTuple):
    substep: float
    long_step: float | None  # None where the step is fixed


class Engine(Stateful):
    """Make one, attach components to it, and `start` it."""

    _saved = saved(
        **{name.rpartition(".")[2]: f"mechanism.model.{name}" for name in _CHANGING},
        eq_active="data.eq_active",
        motion="_motion",
        scene="scene",
        integrator="integrator",
        long_steps="long_steps",
        landfall="_landfall",
        joint_inertia="joint_inertia",
        link_masses="link_masses",
        window_stop="_window_stop",
        failure="_failure_text",
        momentum="momentum",
        told_misses="_told_misses",
    )

    def __init__(
        self, mechanism: Mechanism, timetable: TimetableWriter, step: float, tolerances: Tolerances, notes: Notes
    ) -> None:
        """With automatic steps, `step` is the shortest."""
        self.mechanism, self.timetable, self._notes = mechanism, timetable, notes
        model = mechanism.model
        model.opt.timestep = step
        self.data = mujoco.MjData(model)
        set_initial_state(mechanism, self.data, notes)
        self.scene = scene_of(model, self.data, timetable.table, step)
        self.integrator = make_integrator(mechanism, self.data, step, tolerances.substep)
        self._told_misses = 0
        self._may_warn: list[Component] = []
        self._flexible_joints = [coordinate for coordinate in mechanism.coordinates if coordinate.motor]
        self._reference_end: OrbitEnd | None = None
        self.failure: SimulationError | None = None
        self.is_interrupted = False  # by a Ctrl-C that a hook has met, and that could not be raised there
        self.joint_inertia = JointInertia(mechanism, self.data)
        self.scene.dofs.mobility = self.joint_inertia.mobility
        self.long_steps = make_long_steps(self.integrator, tolerances.long_step) if tolerances.long_step else None
        self.link_masses = np.array([body.link.inertial.mass for body in mechanism.links.values()])  # as they are now
        self.revision = 0  # goes up whenever what can be read may have changed
        self._observed_revision = -1
        self._guard = Guard()
        self._window_stop = self._fitted_stop = 0
        self._components: list[Component] = []
        self.momentum = keep_momentum(model, self.data)
        if len(self.momentum.trees):
            self._components.append(self.momentum)
        self._contacts = make_contact_law(mechanism, self.data) if model.ngeom else None
        if self._contacts:
            self._components.append(self._contacts)
        if mechanism.spare_welds or model.dof_frictionloss.any() or any(c.axis.drive for c in mechanism.coordinates):
            self._components.append(make_firmness(mechanism, self.data))
        if mechanism.carrier_joints:
            self._components.append(hold_on_lvlh(mechanism))
        if ratchet := ratchet_limits(mechanism, self.data.qpos):
            self._components.append(ratchet)
        self._landfall = watch_landfall(model, self.integrator)
        if not (timetable.orbit.is_free_space or timetable.orbit.is_frozen):
            self._components.append(self._landfall)
            diagnosis.note_endless_planes(mechanism, notes)

    @property
    def orbit_end(self) -> OrbitEnd | None:
        """When a model came down, or when the reference will end, as far as is known yet."""
        return self._landfall.end(self.mechanism) or self._reference_end

    @property
    def ties(self) -> NDArray[np.bool_]:
        """Which equalities hold now. A compliant latch's is not active, but has a second body while it is closed."""
        ties, latches = self.data.eq_active.copy(), list(self.mechanism.spare_welds)
        ties[latches] = self.mechanism.model.eq_obj2id[latches] > 0
        return ties

    @property
    def wrench_sources(self) -> tuple[str, ...]:
        return tuple(load.source for load in self._components if isinstance(load, Load) and load.source)

    @property
    def components(self) -> Sequence[Component]:
        return self._components

    @components.setter
    def components(self, components: Sequence[Component]) -> None:
        if components != self._components:
            self._rebuild(list(components))

    @property
    def callbacks(self) -> list[Callback]:
        """The loops, and the hooks that they call."""
        hooks = (hook.function for component in self._components for hook in component.hooks())
        return [run_job, *[advance_automatically] * bool(self.long_steps), *hooks]

    @property
    def _motion(self) -> NDArray[np.float64]:
        return self.scene.state[: self.mechanism.model.nq + self.mechanism.model.nv]

    @property
    def _failure_text(self) -> str | None:
        return None if self.failure is None else str(self.failure)

    @_failure_text.setter
    def _failure_text(self, text: str | None) -> None:
        self.failure = None if text is None else SimulationError(text)

    def vibrations(self) -> list[Vibration]:
        movers = (component for component in self._components if isinstance(component, InnerMotion))
        return [each for mover in movers for each in mover.vibrations(self.mechanism.model, self.data)]

    def resume(self) -> None:
        """Call this once the declared state has been put back. It works out all that follows from that."""
        if self._window_stop != self._fitted_stop:
            self._window_stop -= self._window_ticks
            self._fit_window()
        self.integrator.step_start[:] = self.scene.state
        self.scene.engine_warnings[:] = 0
        self.scene.wrenches[:] = self.scene.rate[:] = 0  # a hook writes only the rows that are its own by now
        self._do(RESUME)

    def start(self) -> None:
        self._fit_window()
        self._rebuild(self._components)
        self._do(START)
        diagnosis.note_overlaps(self.mechanism, self.data, self._notes)

    def attach(self, component: Component, before: Component | None = None, is_first: bool = False) -> None:
        """Within a phase, hooks run in the order of their components."""
        place = 0 if is_first else len(self._components) if before is None else self._components.index(before)
        if not component._only_observes:
            self.commanded()
        self._rebuild([*self._components[:place], component, *self._components[place:]])

    def detach(self, component: Component) -> None:
        self._rebuild([kept for kept in self._components if kept is not component])

    def commanded(self) -> None:
        """Call this after changing what a component holds."""
        self.revision += 1
        if self.long_steps:
            self.long_steps.last_tick = 0  # the rest of a step under way no longer holds

    def moved(self) -> None:
        """Call this after writing positions or velocities into `scene.state`."""
        state, first = self.scene.state, self.mechanism.model.nq
        for joint in self._flexible_joints:  # a motor goes where its link is put
            dof, at = joint.driven
            state[at] += state[joint.position_index] - self.data.qpos[joint.position_index]
            state[first + dof] += state[first + joint.dof] - self.data.qvel[joint.dof]
        self.commanded()
        self._do(START)

    def set_servo_gains(
        self, damping: NDArray[np.float64], stiffness: NDArray[np.float64], is_braked: NDArray[np.bool_]
    ) -> None:
        """Declare, per dof, how stiffly the servos act, so that the loop can stay stable, and where brakes hold."""
        model, dofs = self.mechanism.model, self.scene.dofs
        dofs.damping[:], dofs.stiffness[:] = dofs.joint_damping + damping, dofs.joint_stiffness + stiffness
        self.integrator.modes.is_stale = True
        velocity = self.scene.state[model.nq : model.nq + model.nv]
        if (moving := np.flatnonzero(is_braked & (dofs.is_braked == 0))).size and velocity[moving].any():
            self._stop_at_once(velocity, moving)
        dofs.is_braked[:] = is_braked
        if self.joint_inertia.update(dofs):
            self.integrator.proximity.rigid_groups = rigid_groups(model, dofs.is_braked)
            if self._window_stop:
                self._do(RELOCATE)

    def set_friction(self, friction: NDArray[np.float64]) -> None:
        """Per dof, as brakes that can slip change it."""
        if not np.array_equal(friction, self.mechanism.model.dof_frictionloss):
            self.mechanism.model.dof_frictionloss[:] = friction
            if self._window_stop:
                self._do(RELOCATE)

    @property
    def last_tick(self) -> float:
        """The last tick at which the orbit exists, as far as is known yet."""
        end = self.orbit_end
        return math.floor(end.time / self.scene.step + ON_TICK) if end else math.inf

    def needs_python_before(self, tick: int) -> bool:
        return bool(self.long_steps or self.failure or tick > self._window_stop or self.orbit_end)

    def run_towards(self, tick: int, fraction: float, horizon: float) -> None:
        """Step until `tick`, the end of the timetable's window or the end of the orbit, whichever is first.

        Automatic steps go on for a `fraction` of the next tick, and plan for nothing to change before tick `horizon`.
        """
        if self.failure:
            raise _anew(self.failure)
        if self.scene.tick == self._window_stop:
            self._fit_window()
            self._do(RELOCATE)
        limit = min(self._window_stop, self.last_tick)
        self.integrator.stop_tick = int(min(tick, limit))
        if long := self.long_steps:
            long.stop_fraction, long.horizon = fraction if tick < limit else 0.0, int(min(horizon, limit))
            if long.last_tick > long.horizon:
                self.commanded()
        self._do(ADVANCE)
        self._warn_of_misses()

    def fail(self, engine_message: str) -> SimulationError:
        """Explain why the loop has stopped, and fall back to the last good state, so that it can still be read."""
        scene = self.scene
        if failures := [found for component in self._components if (found := component.explain_failure())]:
            who, cause, raised = failures[0]
            self.failure = SimulationError(f"The part '{who}' failed at {scene.time:.6g} s: {cause}")
            self.failure.__cause__ = raised
        else:
            self.failure = SimulationError(diagnosis.explain(self.mechanism, scene, self.integrator, engine_message))
        if not (failures and self._is_between_steps()):
            scene.state[:] = self.integrator.step_start
        mujoco.mj_resetData(self.mechanism.model, self.data)
        scene.failure, self.integrator.job = HEALTHY, RELOCATE
        scene.reach, scene.is_stepping = 0.0, False  # MuJoCo's error may have left a stage half done
        self.revision += 1
        self._guard.run(run_job, scene, self.integrator)
        return _anew(self.failure)

    def sample_now(self, buffer: Buffer) -> None:
        if self._observed_revision != self.revision:
            self._do(OBSERVE)
            self._observed_revision = self.revision
        self._guard.run(buffer.measure, self.scene, buffer)

    def summary_lines(self) -> list[str]:
        lines = [diagnosis.describe_long_steps(self.long_steps, self.scene)] if self.long_steps else []
        lines += diagnosis.describe_stepping(self.mechanism, self.integrator)
        for component in self._components:
            if isinstance(component, diagnosis.EasesItsOwnStiffness):
                lines += component.summary_lines(self.mechanism.link_name)
        return lines

    @property
    def _window_ticks(self) -> int:
        return math.ceil(WINDOW_SECONDS / self.scene.step)

    def _stop_at_once(self, velocity: NDArray[np.float64], dofs: NDArray[np.int64]) -> None:
        scene, (after, impulses) = self.scene, stopped(self.mechanism.model, self.data, velocity, dofs)
        if scene.time + JOLT_TIME > scene.jolt_end:  # brakes that are set together add up
            scene.dofs.jolt[:] = 0.0
        scene.dofs.jolt += np.array([after - velocity, impulses]) / JOLT_TIME
        scene.jolt_end = scene.time + JOLT_TIME * (1 + ON_TICK)
        diagnosis.note_sudden_stops(self.mechanism, velocity, impulses, self._notes)
        for vibration in self.vibrations():
            vibration.rates[:] -= vibration.per_rate * vibration.coupling @ (after - velocity)
        velocity[:] = after

    def _is_between_steps(self) -> bool:
        scene, located = self.scene, np.concatenate([self.data.qpos, self.data.qvel])
        return (
            scene.time == (scene.tick + scene.fraction) * scene.step and (scene.state[: located.size] == located).all()
        )

    def _fit_window(self) -> None:
        step, first = self.scene.step, self._window_stop
        self._window_stop = self._fitted_stop = first + self._window_ticks
        start, stop = first * step, self._window_stop * step
        self._reference_end = end = self.timetable.end(start, stop)
        if end:
            stop = min(stop, end.time)
        if stop > start:
            self.timetable.fit(start, stop)
        elif end and first == 0:
            raise InputError(f"the orbit ends before the run begins: {end.reason}")

    def _rebuild(self, components: list[Component]) -> None:
        self._components = components
        if not self._window_stop:  # not started
            return
        self.revision += 1
        install(self.scene, components)
        self._may_warn = [each for each in components if type(each).new_warnings is not Component.new_warnings]
        self.integrator.step_start = self.scene.state.copy()
        self.integrator.stages.fit(self.scene.state.size)
        steered = self.momentum.body_trees[[body for each in components for body in each.steered_bodies()]]
        self.momentum.is_steered[steered[steered >= 0]] = True
        if self.long_steps:
            self.long_steps.fit(self.scene.state.size)

    def _run(self, loop: Callback, block: Any) -> bool:
        """Run it through any pauses. Return False if MuJoCo met a fatal error."""
        while True:
            try:
                if self.integrator.is_paused:
                    for buffer in (each for each in self._components if isinstance(each, Buffer)):
                        buffer.set_aside()
                    self.scene.is_full = False
                survived = self._guard.run(loop, self.scene, block)
                if not (survived and self.integrator.is_paused):
                    return survived
            except KeyboardInterrupt:
                if not self.integrator.is_paused:
                    raise
                self.is_interrupted = True  # and is raised once the step is whole
                self.integrator.stop_tick = min(self.integrator.stop_tick, self.scene.tick + 1)

    def _warn_of_misses(self) -> None:
        texts: list[str] = []
        if (count := self.integrator.miss_count) > self._told_misses:
            texts += diagnosis.describe_misses(self.mechanism, self.integrator)[self._told_misses : MAX_MISSES_TOLD]
            self._told_misses = count
        for component in self._may_warn:
            texts += component.new_warnings(self.mechanism)
        for text in texts:
            self._notes.add("warning", text)
            warnings.warn(text, OnorbitWarning, stacklevel=2)

    def _do(self, job: int) -> None:
        scene = self.scene
        self.integrator.job = job
        self.revision += job != OBSERVE
        long = self.long_steps if job == ADVANCE else None
        if not self._run(advance_automatically if long else run_job, long or self.integrator):
            scene.failure = ENGINE_TROUBLE
        if scene.failure != HEALTHY:
            raise self.fail(self._guard.message)
        if self.is_interrupted:
            self.is_interrupted = False
            raise KeyboardInterrupt


def _anew(failure: SimulationError) -> SimulationError:
    """The one that is kept is never raised, since its traceback would keep the simulation alive."""
    fresh = SimulationError(str(failure))
    fresh.__cause__ = failure.__cause__
    return fresh
