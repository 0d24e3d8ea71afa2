"""Owns a scene's MuJoCo data and hook table, and drives the compiled loop from Python."""

import math

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, SimulationError
from onorbit.base.notes import Notes
from onorbit.orbit.reference import OrbitEnd
from onorbit.physics import diagnosis
from onorbit.physics.guard import Guard
from onorbit.physics.hooks import Component, Load, install
from onorbit.physics.initial_state import set_initial_state
from onorbit.physics.integrator import ADVANCE, OBSERVE, RELOCATE, START, Integrator, work
from onorbit.physics.limit_ratchet import ratchet_limits
from onorbit.physics.lvlh_hold import hold_on_lvlh
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.probe import Buffer
from onorbit.physics.scene import ENGINE_TROUBLE, HEALTHY
from onorbit.physics.stiffness import implicit_inertia, mobilities, watch_modes
from onorbit.physics.timetable import TimetableWriter
from onorbit.physics.views import scene_of

WINDOW_SECONDS = 1024.0  # the timetable is refitted at fixed ticks, so results cannot depend on how a run is split


class Engine:
    """Make one, attach components to it, and `start` it."""

    def __init__(self, mechanism: Mechanism, timetable: TimetableWriter, step: float, notes: Notes) -> None:
        self.mechanism, self._timetable, self._notes = mechanism, timetable, notes
        model = mechanism.model
        model.opt.timestep = step
        self.data = mujoco.MjData(model)
        set_initial_state(mechanism, self.data, notes)
        self.scene = scene_of(model, self.data, timetable.table, step)
        self.modes = watch_modes(model.nv)
        self.integrator = Integrator(step_start=np.zeros(0), substep_start=np.zeros(0), mean_rate=np.zeros(0))
        self.orbit_end: OrbitEnd | None = None
        self.failure: SimulationError | None = None
        self.implicit_dofs: set[int] = set()
        self.link_masses = np.array([body.link.inertial.mass for body in mechanism.links.values()])  # as they are now
        self.revision = 0  # goes up whenever what can be read may have changed
        self._observed_revision = -1
        self._guard = Guard()
        self._window_stop = 0
        self._own_armature = model.dof_armature.copy()
        self._mobility = np.full(model.nv, np.nan)  # at the first pose and with no added inertia, found on demand
        self._components: list[Component] = [self.modes]
        if mechanism.carrier_joints:
            self._components.append(hold_on_lvlh(mechanism))
        if ratchet := ratchet_limits(mechanism, self.data.qpos):
            self._components.append(ratchet)
        self._scale_solver_tolerance()
        mujoco.mj_fwdKinematics(model, self.data)
        mujoco.mj_makeM(model, self.data)
        mujoco.mj_factorM(model, self.data)
        jointed = np.flatnonzero(model.jnt_type[model.dof_jntid] != mujoco.mjtJoint.mjJNT_FREE)
        self._mobility[jointed] = mobilities(model, self.data, jointed)

    @property
    def wrench_sources(self) -> tuple[str, ...]:
        return tuple(load.source for load in self._components if isinstance(load, Load) and load.source)

    def start(self) -> None:
        self._fit_window()
        self._rebuild(self._components)
        self._do(START)
        diagnosis.note_overlaps(self.mechanism, self.data, self._notes)

    def attach(self, component: Component, before: Component | None = None) -> None:
        """Within a phase, hooks run in the order of their components."""
        place = len(self._components) if before is None else self._components.index(before)
        self._rebuild([*self._components[:place], component, *self._components[place:]])

    def detach(self, component: Component) -> None:
        self._rebuild([kept for kept in self._components if kept is not component])

    def commanded(self) -> None:
        """Call this after changing what a component holds."""
        self.revision += 1

    def moved(self) -> None:
        """Call this after writing positions or velocities into `scene.state`."""
        self._do(START)

    def set_servo_gains(self, damping: NDArray[np.float64], stiffness: NDArray[np.float64]) -> None:
        """Declare, per dof, how stiffly the servos act, so that the loop can stay stable."""
        model, dofs = self.mechanism.model, self.scene.dofs
        dofs.damping[:] = model.dof_damping + damping
        dofs.stiffness[:] = model.jnt_stiffness[model.dof_jntid] + stiffness
        self.modes.is_stale = True
        added = implicit_inertia(self._mobility, dofs.damping, dofs.stiffness, self.scene.step)
        if np.array_equal(self._own_armature + added, model.dof_armature):
            return
        self.implicit_dofs.update(np.flatnonzero(added).tolist())
        model.dof_armature[:] = self._own_armature + added
        mujoco.mj_setConst(model, mujoco.MjData(model))  # a constraint's softness is scaled by the inertia it meets
        self._scale_solver_tolerance()
        if self._window_stop:
            self._do(RELOCATE)

    @property
    def last_tick(self) -> float:
        """The last tick at which the orbit exists, as far as is known yet."""
        return math.floor(self.orbit_end.time / self.scene.step + 1e-9) if self.orbit_end else math.inf

    def run_towards(self, tick: int) -> None:
        """Step until `tick`, the end of the timetable's window or the end of the orbit, whichever is first."""
        if self.failure:
            raise self.failure
        if self.scene.tick == self._window_stop:
            self._fit_window()
            self._do(RELOCATE)
        self.integrator.stop_tick = int(min(tick, self._window_stop, self.last_tick))
        self._do(ADVANCE)

    def sample_now(self, buffer: Buffer) -> None:
        if self._observed_revision != self.revision:
            self._do(OBSERVE)
            self._observed_revision = self.revision
        self._guard.run(buffer.measure, self.scene, buffer)

    def _fit_window(self) -> None:
        step, first = self.scene.step, self._window_stop
        self._window_stop += math.ceil(WINDOW_SECONDS / step)
        start, stop = first * step, self._window_stop * step
        self.orbit_end = self._timetable.orbit.end(start, stop)
        if self.orbit_end:
            stop = min(stop, self.orbit_end.time)
        if stop > start:
            self._timetable.fit(start, stop)
        elif self.orbit_end and first == 0:
            raise InputError(f"the orbit ends before the run begins: {self.orbit_end.reason}")

    def _rebuild(self, components: list[Component]) -> None:
        self._components = components
        if not self._window_stop:  # not started
            return
        self.revision += 1
        install(self.scene, components)
        integrator = self.integrator
        integrator.step_start, integrator.substep_start, integrator.mean_rate = np.tile(self.scene.state, (3, 1))

    def _scale_solver_tolerance(self) -> None:
        """MuJoCo measures convergence against the mean inertia, which a carrier or a station would swamp."""
        model = self.mechanism.model
        model.stat.meaninertia = float(np.clip(model.dof_M0.min(initial=1.0), 1e-3, 1.0))

    def _do(self, job: int) -> None:
        scene = self.scene
        self.integrator.job = job
        self.revision += job != OBSERVE
        survived = self._guard.run(work, scene, self.integrator)
        if survived and scene.failure == HEALTHY:
            return
        if not survived:
            scene.failure = ENGINE_TROUBLE
        self.failure = SimulationError(diagnosis.explain(self.mechanism, scene, self.integrator, self._guard.message))
        # Fall back to the last good state, so that it can still be read.
        mujoco.mj_resetData(self.mechanism.model, self.data)
        scene.state[:], scene.failure, self.integrator.job = self.integrator.step_start, HEALTHY, RELOCATE
        self._guard.run(work, scene, self.integrator)
        raise self.failure
