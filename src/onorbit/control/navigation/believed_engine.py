"""Sets a belief up, and stands in for the engine towards a controller that has one."""

import copy
import dataclasses
from collections import ChainMap
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, cast

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import Controller, ControllerKeys, model_name
from onorbit.control.estimate import exact, no_estimate
from onorbit.control.motion import MOTION_SIZE
from onorbit.control.navigation import belief as b
from onorbit.control.navigation.belief_keys import AssumedKeys, inertia_tensor
from onorbit.control.navigation.estimator import LAST_FIX, Estimator
from onorbit.devices.dynamics.latches import latches_of
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput, Output
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Component
from onorbit.physics.inner_motion import InnerMotion, Vibration
from onorbit.physics.scene import PLAN, TICK, Scene
from onorbit.physics.views import scene_of

TRACE = 1e-9  # of an assumed model's mass and inertia, left in each link but its root so that none is massless
_MASS_FIELDS = ("body_mass", "body_inertia", "body_ipos", "body_iquat")
_SETTINGS = (
    "eq_obj1id",
    "eq_obj2id",
    "eq_data",
    "body_pos",
    "body_quat",
    "jnt_range",
    "dof_armature",
    "dof_frictionloss",
)


class BelievedEngine:
    """Its model, data and scene are the believed ones. All else is the true engine's."""

    def __init__(self, name: str, keys: ControllerKeys, context: ControlContext) -> None:
        self._true = true = context.parts.engine
        self._name, self._keys, self._shared = name, keys, context
        self._model = model = copy.copy(true.mechanism.model)
        model.body_sameframe[:] = 0
        self.mechanism = dataclasses.replace(true.mechanism, model=model)
        self._data = mujoco.MjData(model)
        self._data.qpos[:] = true.data.qpos
        self.own_root = context.assembly(model_name(keys.model, context)).root
        self.is_assumed = np.zeros(model.nbody, bool)
        for subject, given in sorted(keys.assumed.items(), key=lambda item: item[0] not in context.model_names):
            with below("assumed", subject):
                self._assume(subject, given)
        mujoco.mj_kinematics(model, self._data)
        self._crafts = [self._make_craft(name) for name in keys.estimates]
        others = [craft for craft in self._crafts if not craft.is_own]
        self.is_foreign = np.isin(model.body_rootid, [craft.root for craft in others])
        free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
        joints = np.column_stack([model.jnt_bodyid, model.jnt_qposadr, model.jnt_dofadr])[free].astype(np.int64)
        self.belief = b.Belief(
            scene=scene_of(model, self._data, true.scene.timetable, true.scene.step),
            copies=np.zeros((0, 3), np.int64),
            subtree_masses=model.body_subtreemass,
            is_foreign=self.is_foreign.astype(np.int64),
            grips=model.eq_data,
            rotor_momenta=true.scene.bodies.stored_momentum,
            latches=latches_of(true),
            own=_addresses([craft for craft in self._crafts if craft.is_own]),
            others=_addresses(others),
            grasps=_addresses([]),
            unestimated=joints[~np.isin(joints[:, b.ROOT], [craft.root for craft in self._crafts])],
            own_joint=joints[joints[:, b.ROOT] == self.own_root].ravel(),
            is_tied=np.zeros(model.nbody, np.int64),
            take=b.take.address,
            place=b.place.address,
            carry=b.carry.address,
            follow_latch=b.follow_latch.address,
            refresh=b.refresh.address,
        )
        self._grasps = [b.Grasp(belief=self.belief, craft=craft) for craft in others]
        self.belief.grasps, self.belief.copies = _addresses(self._grasps), self._copies()
        self._sources: list[b.Source] = []
        self._relays: dict[Component, Component] = {}
        self._called: list[b.Relay] = []  # kept, since only their addresses are handed out
        vars(self.belief)["crafts"] = self._crafts
        true.attach(self.belief)
        merged = {f"believed {craft.root}": craft.merged for craft in others}
        self.context = dataclasses.replace(
            context,
            parts=dataclasses.replace(context.parts, engine=cast(Engine, self)),
            estimates=ChainMap(context.estimates, merged),
            believed={craft.root: key for craft, key in zip(others, merged, strict=True)},
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_true"), name)

    @property
    def scene(self) -> Scene:
        b.refresh_now(self._true.scene, self.belief)
        return self.belief.scene

    @property
    def data(self) -> mujoco.MjData:
        """As in the true one, the mass matrix lacks what moves inside the links."""
        model = self._model
        for each in self.vibrations():
            rows = np.repeat(np.arange(model.nv), model.M_rownnz)
            self._data.M -= (each.coupling.T @ each.coupling)[rows, model.M_colind]
        return self._data

    def vibrations(self) -> list[Vibration]:
        """It knows none of an estimated craft's, other than its own."""
        b.refresh_now(self._true.scene, self.belief)
        movers = (one for one in self._true.components if isinstance(one, InnerMotion))
        found = (each for mover in movers for each in mover.vibrations(self._model, self._data))
        return [each for each in found if not self.is_foreign[each.body]]

    def attach(self, component: Component, before: Component | None = None, is_first: bool = False) -> None:
        """Relays take its TICK hooks over. Its others are sensors' and plans, and stay with the truth."""
        hooks, before = component.hooks(), before and self._relays.get(before, before)
        vars(component)["hooks"] = partial(list, [hook for hook in hooks if hook.phase != TICK])
        for hook in (hook for hook in hooks if hook.phase == TICK):
            relay = b.Relay(
                belief=self.belief,
                function=hook.function.address,
                owner=component.address,
                period=hook.period,
                is_planned=any(one.phase == PLAN for one in hooks),
            )
            self._true.attach(relay, before, is_first)
            self._relays.setdefault(component, relay)
        self._true.attach(component, before, is_first)

    def relay(self, function: int, owner: int) -> tuple[int, int]:
        """Return the addresses of a callback and its owner that, in a TICK, run this one in the believed scene."""
        self._called.append(b.Relay(belief=self.belief, function=function, owner=owner, period=1, is_planned=False))
        return b.run_relay.address, self._called[-1].address

    def bind(self) -> None:
        """Find the estimators, once all have been made."""
        for craft, (model, names) in zip(self._crafts, self._keys.estimates.items(), strict=True):
            with self._shared.parts.blaming("control", self._name, "estimates", model):
                sources = [self._source(craft, model, name) for name in names]
            self._sources += sources
            craft.sources = _addresses(sources)
            craft.wants_position = any(source.estimate.has_position for source in sources)
            craft.wants_attitude = any(source.estimate.has_attitude for source in sources)
        self.belief.copies = self._copies()
        # A latch may have closed since the last tick, and the grasp is taken from the estimates.
        self._shared.before_forgetting.append(lambda: b.follow_latches_now(self._true.scene, self.belief))

    def relayed(self, output: Output[Any], kept: int = 0, **needs: Any) -> Output[Any]:
        """Return an output like this one that is measured in the believed scene."""
        assert isinstance(output, LoopOutput)
        make_inner, seen = output._make_buffer, copy.copy(output)

        def make_probe() -> b.RelayProbe:
            inner: Any = make_inner()
            inner.allocate(1)
            given = {"first": exact(), "second": exact(), "function": inner.measure.address} | needs
            return b.RelayProbe(width=inner.width, belief=self.belief, inner=inner, kept=kept, **given)

        seen._make_buffer, seen._single = make_probe, None
        return seen

    def estimated_parts(self, root: int) -> Iterator[str]:
        for craft in (craft for craft in self._crafts if craft.root == root):
            yield from ["position"] * craft.wants_position + ["attitude"] * craft.wants_attitude
            yield from ["joints"] * (not craft.is_own)

    def _make_craft(self, name: str) -> b.EstimatedCraft:
        context, model = self._shared, self._model
        with below("estimates", name):
            if name not in context.model_names:
                raise KeyProblem(f"there is no model '{name}'", list_choices(name, context.model_names))
            if not (assembly := context.assembly(name)).floats:
                raise KeyProblem(f"the base of '{name}' does not float", "Remove it: its place is known.")
            listed = self._keys.estimates.keys() & context.model_names
            if sum(context.assembly(one).root == assembly.root for one in listed) > 1:
                raise KeyProblem("is mounted on another model that is estimated", "Keep only one of them.")
        root, data = assembly.root, self._data
        masses = model.body_mass * (model.body_rootid == root)
        is_free_to_move = self.is_assumed[root] and root != self.own_root
        return b.EstimatedCraft(
            grasp=np.zeros(MOTION_SIZE),
            root=assembly.root,
            position_index=model.jnt_qposadr[model.body_jntadr[assembly.root]],
            dof=model.body_dofadr[assembly.root],
            is_own=assembly.root == self.own_root,
            sources=_addresses([]),
            wants_position=True,  # until the sources are known
            wants_attitude=True,
            center=(np.average(data.xipos, 0, masses) - data.xpos[root]) @ data.xmat[root].reshape(3, 3),
            root_center=model.body_ipos[root],
            assumed_root_center=model.body_ipos[root].copy(),
            leverage=masses.sum() / masses[root] if is_free_to_move else 0.0,
            merged=no_estimate(),
            offset=np.zeros(3),
            point=np.zeros(MOTION_SIZE),
        )

    def _source(self, craft: b.EstimatedCraft, model: str, name: str) -> b.Source:
        subjects = self._shared.subjects
        if name not in subjects:
            raise KeyProblem(f"there is no estimator '{name}'", list_choices(name, subjects))
        for anchor, estimate in subjects[name]:
            if self._model.body_rootid[anchor.body] == craft.root:
                if craft.is_own and estimate.observer:
                    raise KeyProblem(f"'{name}' places '{model}' only against another craft", "Name another.")
                self._shared.vital.update([name] * craft.is_own)
                pose = pose_on_root(self._true, anchor)
                finds_center = name in self._shared.centered and not craft.is_own
                position = craft.center if finds_center and not estimate.has_attitude else pose.position
                mount = np.array([*position, *pose.orientation])
                last_fix = cast(Estimator, self._shared.parts.devices[name])._figures[LAST_FIX:][:1]
                return b.Source(
                    craft=craft, estimate=estimate, mount=mount, finds_center=finds_center, last_fix=last_fix
                )
        raise KeyProblem(f"'{name}' estimates no frame of '{model}'", "Name it under the model that it estimates.")

    def _assume(self, subject: str, given: AssumedKeys) -> None:
        context, model, links = self._shared, self._model, self.mechanism.links
        moments, axes = np.linalg.eigh(inertia_tensor(given.inertia))
        if subject in context.model_names:
            index = context.model_names.index(subject)
            body = links[self.mechanism.placements[index].root_link].body
            owners = np.array([link.model for link in links.values()])[self.mechanism.body_links]
            is_part = (owners == index) & (self.mechanism.body_links >= 0)
            if model.body_rootid[body] == self.own_root and len(set(model.body_weldid[is_part])) > 1:
                mend = f"Name its links one by one, as '{self.mechanism.link_name(body)}'."
                raise KeyProblem(f"'{subject}' is its own craft and has moving joints, so it is no one body", mend)
            model.body_mass[is_part], model.body_inertia[is_part] = TRACE * given.mass, TRACE * moments[0]
            model.body_ipos[is_part], model.body_iquat[is_part] = 0.0, (1.0, 0.0, 0.0, 0.0)
            self.is_assumed |= is_part
        elif subject in links:
            body = links[subject].body
        else:
            raise KeyProblem(
                f"there is no model or link '{subject}'", list_choices(subject, [*context.model_names, *links])
            )
        axes[:, 0] *= np.linalg.det(axes)
        model.body_mass[body], model.body_inertia[body], model.body_ipos[body] = given.mass, moments, given.center
        model.body_iquat[body], self.is_assumed[body] = Rotation.from_matrix(axes).as_quat(scalar_first=True), True
        if model.body_dofnum[body] == 6:  # MuJoCo takes a lone body's mass matrix from here
            model.dof_M0[model.body_dofadr[body] :][:6] = *[given.mass] * 3, *given.inertia[:3]

    def _copies(self) -> Any:
        model, true = self._model, self._true
        joints = np.repeat(np.arange(model.njnt), np.diff([*model.jnt_qposadr, model.nq]))
        positions, velocities = ~self.is_foreign[model.jnt_bodyid[joints]], ~self.is_foreign[model.dof_bodyid]
        for craft in self._crafts:
            position, velocity = positions[craft.position_index :], velocities[craft.dof :]
            position[:3] = velocity[:3] = not craft.wants_position
            position[3:7] = velocity[3:6] = not craft.wants_attitude
        rows = [*_runs(self._data.qpos, true.data.qpos, positions), *_runs(self._data.qvel, true.data.qvel, velocities)]
        rows += _runs(self._data.eq_active, true.data.eq_active, np.ones(model.neq, bool))
        for field in (*_MASS_FIELDS, *_SETTINGS):
            own = getattr(model, field)
            chosen = ~self.is_assumed if field in _MASS_FIELDS else np.ones(len(own), bool)
            rows += _runs(own, getattr(true.mechanism.model, field), chosen)
        return np.array(rows, np.int64).reshape(-1, 3)


def _addresses(blocks: Sequence[Any]) -> Any:
    return np.array([block.address for block in blocks], np.int64)


def _runs(target: Any, source: Any, chosen: Any) -> list[tuple[int, int, int]]:
    edges = np.flatnonzero(np.diff([0, *chosen.astype(int), 0])).reshape(-1, 2)
    return [(target[i:j].ctypes.data, source[i:j].ctypes.data, source[i:j].nbytes) for i, j in edges]


def pose_on_root(engine: Engine, anchor: Anchor) -> Pose:
    """Return a frame's pose in that of the free body to which it is fixed."""
    model, body, pose = engine.mechanism.model, anchor.body, anchor.pose
    if body <= 0 or model.body_weldid[body] != model.body_weldid[root := model.body_rootid[body]]:
        mend = "Use a frame with no moving joint between it and its model's root link."
        raise KeyProblem(f"'{anchor.name}' is not fixed to the base of a model", mend)
    while body != root:
        pose = Pose(as_vector(model.body_pos[body]), as_unit_quaternion(np.roll(model.body_quat[body], -1))) @ pose
        body = model.body_parentid[body]
    return pose


def make_believer(
    kind: type[Controller], name: str, keys: ControllerKeys, context: ControlContext, beliefs: dict[str, Any]
) -> Controller:
    if not kind._takes_estimates:
        key = "estimates" if keys.estimates else "assumed"
        raise KeyProblem(f"means nothing to a controller of type {keys.type}", "Remove it.", [key])
    same = repr((model_name(keys.model, context), keys.estimates, keys.assumed))
    if same not in beliefs:
        beliefs[same] = BelievedEngine(name, keys, context)
    engine = beliefs[same]
    controller = kind(name, keys, engine.context)
    controller.outputs = {
        key: engine.relayed(output, kept=1) if isinstance(output, LoopOutput) else output
        for key, output in controller.outputs.items()
    }
    return controller


def believed_output(
    context: DeviceContext, name: str, output: Output[Any], bodies: tuple[int, int], needs_axes: tuple[bool, bool]
) -> Output[Any]:
    """Return the output of one frame against another, as a controller believes them to be."""
    engines: dict[str, Any] = {
        key: one._context.parts.engine for key, one in context.devices.items() if isinstance(one, Controller)
    }
    believers = [key for key, engine in engines.items() if isinstance(engine, BelievedEngine)]
    if name not in believers:
        raise KeyProblem(f"'{name}' is no controller that has `estimates`", list_choices(name, believers))
    engine = engines[name]
    first, second = (engine.context.estimates.get(engine.context.believed_as(body)) or exact() for body in bodies)
    first_axes, second_axes = (needed and body > 0 for needed, body in zip(needs_axes, bodies, strict=True))
    seen: Output[Any] = engine.relayed(
        output, first=first, second=second, needs_first_attitude=first_axes, needs_second_attitude=second_axes
    )
    return seen


def true_inputs(engine: Engine | BelievedEngine) -> frozenset[str]:
    mechanism, found = engine.mechanism, set()
    for link in mechanism.links.values():
        name, parts = mechanism.placements[link.model].name, {"position", "attitude", "joints", "mass"}
        if isinstance(engine, BelievedEngine):
            parts -= {*engine.estimated_parts(mechanism.model.body_rootid[link.body])}
            parts -= {"mass"} if engine.is_assumed[link.body] else set()
        found |= {f"{part} of {name}" for part in parts}
    return frozenset(found)
