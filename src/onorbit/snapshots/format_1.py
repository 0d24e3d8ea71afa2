"""Turns a file of format 1, which onorbit 0.1 wrote, into the packs of format 2.

Such a file is a pickle of all the simulation's objects. It is read with inert stand-ins for 0.1's classes, and the
state is picked out of those. The names and layouts on the old side are 0.1's, and so never change.
"""

import ctypes
import functools
import hashlib
import io
import math
import pickle
import types
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from onorbit.base.block import discrete_state
from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.user_code import importing_from
from onorbit.documents.document import Document
from onorbit.parts.grippers.latch import HOLDING, IDLE, LATCHED
from onorbit.parts.names import flat_name
from onorbit.physics.brakes import BRAKE_INERTIA, rigid_groups
from onorbit.physics.contact.touches import no_touches
from onorbit.physics.momentum import SIZE as MOMENTUM_SIZE
from onorbit.scenario.scenario import Scenario, scenario_of
from onorbit.snapshots import code
from onorbit.snapshots.arrays import AnyArray, new_root, new_view
from onorbit.snapshots.contents import Contents, reset_attributes
from onorbit.snapshots.handles import Steps, handles_of
from onorbit.snapshots.packing import PYTHON, Pack, Packer, new_snapshot, new_tap, other_python
from onorbit.snapshots.pickling import HELPERS
from onorbit.snapshots.snapshot import Snapshot, additions_in, set_progress
from onorbit.snapshots.state import State
from onorbit.snapshots.walk import Walk

_RUN_AGAIN = "Open it with what saved it, or run the scenario again."
_UNCHANGED = (
    *("Location", "Note", "Momentum", "ReferenceOrbit", "OrbitStates", "OrbitEnd"),
    *("InputError", "SimulationError", "OnorbitError", "OnorbitWarning"),
)
# The endings of the classes that are only data, and that a controller may hold.
_VALUES = ("Sample", "Samples", "Status", "State", "Wrench", "Image", "Scan", "CameraInfo", "Names", "Verdict", "Span")
# For each kind of block, the word and the type of each number that is state.
_NUMBERS: dict[str, dict[str, tuple[int, type]]] = {
    "scene": {"tick": (31, int), "fraction": (32, float), "last_step": (33, float), "last_step_tick": (34, int)}
    | {"fastest_rate": (40, float)},
    "integrator": {"most_substeps": (9, int), "runaway": (12, int)},
    "long_steps": {"first_tick": (26, int), "last_tick": (27, int), "has_dense": (28, bool), "proposal": (29, float)}
    | {"count": (30, int), "ticks_spanned": (31, int), "longest": (32, int)},
    "path": {"first_given": (5, int), "circle_rate": (11, float), "circle_ramp": (12, float)}
    | {"circle_braking": (13, float), "duration": (14, float), "waits": (15, bool)},
}
_MODEL_ARRAYS = (
    "body_pos body_quat jnt_range eq_obj1id eq_obj2id eq_data geom_contype geom_conaffinity body_mass body_subtreemass"
    " body_inertia body_ipos body_iquat body_sameframe geom_sameframe dof_armature dof_M0"
    " dof_invweight0 body_invweight0 dof_frictionloss"
)
# For each component with continuous state: its name in format 2, and the quantities that it kept row by row.
_CONTINUOUS = {
    "ServoLaw": (None, "integral_effort filtered_error"),
    "Propellant": ("propellant", "kilograms"),
    "Propellers": ("propellers", "speed integral impulse"),
    "WheelLaw": ("wheels", "momentum"),
}


def migrate(header: Mapping[str, Any], content: bytes, kind: type) -> dict[str, Any]:
    """Return what a file of format 2 would hold."""
    if (then := header["versions"]["mujoco"]) != (now := metadata.version("mujoco")):
        raise InputError(f"was saved by onorbit 0.1 with MuJoCo {then}, and this is {now}", mend=_RUN_AGAIN)
    for name, digest in header["files"].items():
        if not (is_there := Path(name).is_file()) or hashlib.sha256(Path(name).read_bytes()).hexdigest() != digest:
            cause = f"{name} has {'changed' if is_there else 'gone'} since this was saved"
            raise InputError(cause, mend="Put it back as it was, or run the scenario again.")
    with importing_from([*map(Path, header["import_folders"])]):
        old, _, contents, checkpoint = _Unpickler(content, header["versions"]["Python"]).load()._arguments
        if contents:
            _put_back(contents)
        pack = functools.partial(_pack, kind=kind, folders=header["import_folders"])
        run = checkpoint and _run(checkpoint) | {"variants": {n: pack(v) for n, v in checkpoint.plan.variants.items()}}
        return {"simulation": pack(old), "extra": run}


# Reading the pickle


class _Value:
    pass


class _Old:
    """Stands in for an object, and its class for a class or a function."""

    _arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any) -> Any:
        old = super().__new__(cls)
        old._arguments = arguments
        return old

    def __call__(self) -> None:
        """A method or a partial function can be made only of what can be called."""

    def __getitem__(self, field: str) -> Any:
        """Of a block: an array or another block."""
        return vars(self)["_held"][field]


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, python: str) -> None:
        super().__init__(io.BytesIO(content))
        self._python = python

    def find_class(self, module: str, name: str) -> Any:
        if name == "_builtin_type" and self._python != PYTHON:  # another Python's code is never made
            return lambda kind: (lambda *_: self._python) if kind == "CodeType" else getattr(types, kind)
        if name == "_type_reconstructor":  # Numba's type of a block, which the class of a user's force has
            real = super().find_class(module, name)
            return lambda make, given, state: _Old() if hasattr(given[0], "__old_name__") else real(make, given, state)
        if module.startswith("onorbit.snapshots."):
            return _OLD_HELPERS.get(name) or HELPERS.get(name.lstrip("_")) or _stand_in(module, name)
        if module.partition(".")[0] != "onorbit" or name in _UNCHANGED:
            return super().find_class(module, name)
        return _block if name == "block_over" else _stand_in(module, name)


@functools.cache
def _stand_in(module: str, name: str) -> type:
    is_mapping, is_value = name == "Profiles", name.endswith(_VALUES) and name[0].isupper() and "." not in name
    base = dict if is_mapping else _Value if is_value else _Old
    return type(name.rpartition(".")[2], (base,), {"__module__": __name__, "__old_name__": (module, name)})


def _block(kind: Any, memory: AnyArray) -> Any:
    block = kind()
    block._words = memory
    return block


def _new_function(body: types.CodeType | str, home: Any, name: str, closure: Any) -> Any:
    """In place of another Python's code, `body` is its version."""
    if isinstance(home, str) and home.startswith("onorbit."):
        return _Old()
    if isinstance(body, str):
        raise other_python(body)
    return code.new_function(body, home, name, closure)


def _fill_function(function: Any, state: Any) -> None:
    if not isinstance(function, _Old):
        code.fill_function(function, state)


def _view_of_mujoco(owner: Any, region: int, offset: int, layout: tuple[Any, ...]) -> AnyArray:
    """A snapshot had a model's earlier bytes: those at the start of its struct, and those of its arrays."""
    dtype, shape = layout[:2]
    if not isinstance(owner, mujoco.MjModel) or dtype != np.uint8 or offset:
        return np.broadcast_to(np.zeros((), dtype), shape)
    start = (owner.qpos0 if owner.nq else owner.body_parentid).ctypes.data if region else owner._address
    return np.ctypeslib.as_array(ctypes.cast(start, ctypes.POINTER(ctypes.c_uint8)), shape)


def _new_data(model: mujoco.MjModel, pickled: bytes) -> types.SimpleNamespace:
    data = pickle.loads(pickled)
    return types.SimpleNamespace(model=model, eq_active=data.eq_active.copy(), warm_start=data.qacc_warmstart.copy())


def _reset_attributes(thing: object, held: dict[str, Any], left_alone: tuple[str, ...]) -> None:
    reset_attributes(thing, held | {name: vars(thing)[name] for name in left_alone if name in vars(thing)})


_OLD_HELPERS = {
    "_new_function": _new_function,
    "_fill_function": _fill_function,
    "_imported": _stand_in,
    "_new_root": lambda content, _misalignment, layout: new_root(content, layout),
    "_view": new_view,
    "_view_of_mujoco": _view_of_mujoco,
    "_new_model": lambda pickled, _box_counts: pickle.loads(pickled),
    "_new_data": _new_data,
    "reset_attributes": _reset_attributes,
}


def _put_back(old: Any) -> None:
    Contents(arrays=old.arrays, mappings=old.mappings, lists=old.lists, calls=old.calls).put_back()
    for data, earlier in old.datas:
        data.eq_active, data.warm_start = earlier.eq_active, earlier.warm_start


def _kind(old: Any) -> str:
    return type(old).__name__


# Packing it again


def _pack(old: Any, kind: type, folders: list[str]) -> Pack:
    """It leaves the stand-ins at time 0."""
    scenario, mechanism, handles = _scenario(old), old._engine.mechanism, _handles(old)
    flat_names = [(_CONTINUOUS[_kind(one)][0], name) for one in _with_state(old) for name in _continuous(one)]
    snapshot, start = _snapshot(old), old._start._taken
    if isinstance(start, InputError):
        start = start.cause, start.mend
    else:
        _put_back(start._contents)
        start = _snapshot(old)
    packer = _Packer(kind, old, handles)
    packer.add(([], scenario.orbit.orbit if scenario.orbit.is_custom else None))
    packer.refer_to(old, handles)
    packer.add((snapshot, start))
    layout: dict[str, Any] = {
        "links": [(name, int(link.body)) for name, link in mechanism.links.items()],
        "joints": [(coordinate.name, int(coordinate.dof)) for coordinate in mechanism.coordinates],
    }
    layout["own forces"] = [one.source for one in old._engine._components if _is_own(one)]
    known = {"scenario": scenario, "layout": layout, "flat_names": flat_names, "import_folders": folders}
    return known | {"additions": additions_in(snapshot._state)} | packer.results()


def _scenario(old: Any) -> Scenario:
    """Its files are read again. Format 1 had no checksum of an orbit's, so the orbit itself is compared."""
    then, table = old._scenario, old._engine.scene["timetable"]
    custom = then.orbit.orbit if then.orbit.resolved["type"] == "custom" else None
    scenario = scenario_of(Document(**_fields(then.document)), Notes(), custom)
    middles = (table["edges"][:-1] + table["edges"][1:]) / 2
    if not np.allclose(scenario.orbit.orbit.states(middles).position, table["coefficients"][:, :3, 0], 0, 1e-3):
        raise InputError("its orbit has changed since it was saved", mend="Put the orbit's file back as it was.")
    return scenario


def _handles(old: Any) -> dict[Steps, Any]:
    return handles_of(old) | {("orbit",): old.orbit, ("mission",): old.mission}


def _step(old: Any) -> float:
    return float(old._engine.scene._words.view(float)[30])


def _snapshot(old: Any) -> Snapshot:
    scene, orbit = _numbers(old._engine.scene, "scene"), old._scenario.orbit
    snapshot = new_snapshot(old, (scene["tick"] + scene["fraction"]) * _step(old), _simulation(old))
    snapshot._controllers = tuple(timer.action.args[0] for timer in _controller_timers(old))
    own = (*snapshot._controllers, *[orbit.orbit] * (orbit.resolved["type"] == "custom"))
    walk = Walk(own, _handles(old).values(), (_Old,))
    snapshot._contents = walk.contents
    for thing in walk.met:
        if not _kind(thing).endswith("Tap") or thing._clock is not old._clock:
            raise InputError(f"{walk.describe(thing)} cannot be taken over from onorbit 0.1", mend=_RUN_AGAIN)
        walk.contents.calls.append((set_progress, (thing, _progress(thing))))
    return snapshot


class _Packer(Packer):
    def __init__(self, kind: type, old: Any, handles: dict[Steps, Any]) -> None:
        super().__init__(kind, is_for_file=False)
        self._old = old
        self._outputs = [one for steps, one in handles.items() if steps[2:3] == ("outputs",) and len(steps) == 4]

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, type) and "__old_name__" in vars(thing):
            return "class", vars(thing)["__old_name__"]
        return super().persistent_id(thing)

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is functools.partial and getattr(thing.func, "__name__", "") == "air" and _is_old(thing.func):
            return functools.partial, (thing.func, *thing.args, None)
        if type(thing) is types.MethodType and _is_old(thing):
            return getattr, (thing.__self__, thing.__func__.__name__)
        if isinstance(thing, _Old) and _kind(thing).endswith("Tap"):
            return new_tap, (self._source_of(thing), 1 / (thing._period * _step(self._old)))  # type: ignore[attr-defined]
        return (type(None), ()) if isinstance(thing, _Old) else super().reducer_override(thing)

    def _source_of(self, tap: Any) -> Any:
        """A tap knew its output only by a function that they shared."""
        shared = {"LoopTap": ("_convert", "_convert"), "PythonTap": ("_read", "_measure")}[_kind(tap)]
        found = [one for one in self._outputs if vars(one).get(shared[1]) == vars(tap)[shared[0]]]
        if _kind(tap) == "LoopTap" and _kind(tap._buffer) == "Sampler":
            return self._old
        found = [one for one in found if _kind(tap) == "PythonTap" or _made(one, tap._buffer)]
        if not found:
            raise InputError("a controller's tap cannot be taken over from onorbit 0.1", mend=_RUN_AGAIN)
        return found[0]


def _is_old(method: Any) -> bool:
    return isinstance(getattr(method, "__self__", None), _Old)


def _made(output: Any, probe: Any) -> bool:
    """Tell apart the outputs of one kind, whose `_convert` is one function."""
    maker, kind = output._make_buffer, _kind(probe)
    if kind == "RelativeMotionProbe":
        sight = maker.__self__._sight
        ends = zip((sight.source, sight.target), (probe["source"], probe["target"]), strict=True)
        is_relative = sight.is_relative or sight.target.body == -2
        return is_relative == bool(probe._words[-1]) and all(
            (at.body, *at.pose.position, *at.pose.orientation) == (end._words[0], *end["pose"]) for at, end in ends
        )
    if kind == "LatchProbe":
        return maker.__self__._latch is probe["latch"]
    if kind == "ThrusterProbe":
        return maker.keywords["members"] is probe["members"]
    if kind in ("_WheelProbe", "_TankProbe"):
        return bool(maker.keywords["first"] == probe._words[-1])
    if kind == "JointProbe" and not _is_old(output._convert):
        return [one.dof for one in maker.args[0]] == probe["coordinates"][:, 1].tolist()
    return kind != "DamperProbe" or maker.keywords["law"] is probe["law"]


def _progress(tap: Any) -> tuple[Any, ...]:
    if _kind(tap) == "PythonTap":
        return tap.is_open, tap._last_tick, tuple(tap._samples)
    buffer, is_general = tap._buffer, _kind(tap._buffer) == "Sampler"
    names = "time orbit links models momentum joints wrenches" if is_general else "time rows"
    pieces = (*tap._pieces, [buffer[name][: buffer._words[7]] for name in names.split()])
    columns = [np.concatenate(parts) for parts in zip(*pieces, strict=True)]
    return tap.is_open, int(buffer._words[8]), (*columns, *[np.zeros_like(columns[0])] * is_general)


def _fields(old: Any) -> Any:
    """Return a dataclass as `dataclasses.asdict` would have."""
    if isinstance(old, _Old | _Value):
        return {name: _fields(value) for name, value in vars(old).items() if name != "_arguments"}
    return tuple(map(_fields, old)) if type(old) is tuple else old


def _run(checkpoint: Any) -> dict[str, Any]:
    leg, plan, recorder, writer = (
        checkpoint.leg,
        checkpoint.plan,
        checkpoint.leg.recorder,
        checkpoint.leg.recorder.writer,
    )
    streams = [
        {
            "channel": each.channel,
            "topic": (each.topic.name, each.topic.type),
            "rate": each.rate,
            "last_tick": _progress(recorder._taps[each.topic.source, each.rate])[1],
            "earlier": _fields(each._earlier),
        }
        for each in recorder._streams
    ]
    logged: dict[str, Any] = {"schemas": {}, "taken": [], "channels": {}, "tap": (True, 0, ({}, {}))}
    return {
        "variant": leg.variant,
        "wall_time": leg.wall_time,
        "recorder": {"info": _fields(recorder.info), "streams": streams, "logged": logged},
        "writer": {
            "end": checkpoint.length,
            "counts": dict(writer._counts),
            "times": (writer._first_time, writer._last_time),
            "summary": {int(opcode): (bytes(group.content), group.count) for opcode, group in writer._summary.items()},
        },
        "fingerprint": checkpoint.fingerprint,
        "duration": plan.duration,
        "foreign": plan.foreign,
        "own_result": _fields(plan.own_result),
    }


# The state, by the names of format 2


def _state(**values: Any) -> State:
    """It copies, since the stand-ins are later taken back to time 0."""
    return State(
        {name: one.copy() if type(one) in (np.ndarray, dict, list, set) else one for name, one in values.items()}
    )


def _arrays(block: Any, names: str) -> dict[str, AnyArray]:
    return {name: block[name] for name in names.split()}


def _numbers(block: Any, kind: str) -> dict[str, Any]:
    words = block._words
    return {name: its((words.view(float) if its is float else words)[at]) for name, (at, its) in _NUMBERS[kind].items()}


def _columns(numbers: AnyArray, names: str, integers: str = "") -> dict[str, AnyArray]:
    """Split rows of several quantities."""
    columns = zip(names.split(), numbers.reshape(-1, len(names.split())).T, strict=True)
    return {name: column.astype(np.int64 if name in integers.split() else float) for name, column in columns}


def _cut(numbers: AnyArray, **sizes: int | type) -> dict[str, Any]:
    """Split a vector into its parts: vectors of a size, and single numbers of a type."""
    parts, at = {}, 0
    for name, size in sizes.items():
        parts[name] = numbers[at : at + size] if isinstance(size, int) else size(numbers[at])
        at += size if isinstance(size, int) else 1
    return parts


def _members(states: Any) -> Any:
    """A container with no members is plain data."""
    return State(enumerate(states)) if states else []


def _with_state(old: Any) -> list[Any]:
    return [one for one in old._engine._components if _kind(one) in _CONTINUOUS]


def _continuous(component: Any) -> dict[str, AnyArray]:
    return _columns(component["state"], _CONTINUOUS[_kind(component)][1])


def _controller_timers(old: Any) -> list[Any]:
    return [
        one for one in old._clock._timers if getattr(getattr(one.action, "func", 0), "__name__", 0) == "run_controller"
    ]


def _timer(old: Any, timer: Any) -> State | None:
    return timer and State(tick=timer.tick, period=timer.period, place=old._clock._timers.index(timer))


def _own_timer(old: Any, owner: Any) -> State | None:
    return _timer(old, next(one for one in old._clock._timers if getattr(one.action, "__self__", None) is owner))


def _simulation(old: Any) -> State:
    servos, law, catalogue = old._parts.servos, old._parts.servos.law, old._profiles._catalogue
    commands = _columns(law["held"], "mode position velocity effort on_trajectory", "mode on_trajectory")
    pushes = catalogue.wrenches._pushes
    points, forces, torques, lapses = np.hsplit(pushes["held"].reshape(-1, 10), [3, 6, 9])
    pushed = _state(bodies=pushes["bodies"], points=points, forces=forces, torques=torques, lapse_ticks=lapses[:, 0])
    return _state(
        notes=_state(notes=old._notes._notes),
        devices=State({name: _device(old, device) for name, device in old.devices.items()}),
        profiles=_state(
            profiles=State({name: State(devices=State()) for name in old._profiles}) or {},
            additions=list(_additions(old)),
            wrenches=_state(rows=catalogue.wrenches._rows, pushes=pushed),
        ),
        servos=_state(
            law=_state(**commands, **_continuous(law), gains=law["gains"], last_regimes=0 * commands["mode"]),
            braked=servos._braked,
            retuned=servos._retuned,
            command_counts=servos.command_counts,
        ),
        mission=_mission(old),
        log=State(values={}, units={}, measured={}),
        controllers=_members([_timer(old, timer) for timer in _controller_timers(old)]),
        clock=State(stop_reason=old._clock.stop_reason, spare_steps=old._clock._spare_steps),
        engine=_engine(old),
        parts=State(_parts(old)),
    )


def _engine(old: Any) -> State:
    engine = old._engine
    model, scene, long, inertia = engine.mechanism.model, engine.scene, engine.long_steps, engine.joint_inertia
    (damped, stiff), (body, time) = engine.modes["held"].reshape(2, -1), engine._landfall["held"].tolist()
    dofs = _state(**_arrays(scene["dofs"], "is_braked damping stiffness"), solver_guess=engine.data.warm_start)
    dofs["jolt"] = np.zeros((2, model.nv))
    trees = int((model.jnt_type == mujoco.mjtJoint.mjJNT_FREE).sum())
    if long:
        order = list(range(model.nq + model.nv))
        for one in _with_state(old):  # each quantity has its rows together now
            rows = np.arange(one["state"].size).reshape(-1, len(_continuous(one)))
            order += (len(order) + rows.T.ravel()).tolist()
        order += [0] * MOMENTUM_SIZE * trees  # only for their size: the flat state has other names, which ends the step
        vectors = {name: values[..., order] for name, values in _arrays(long, "slopes first last dense").items()}
        long = _state(**vectors, **_numbers(long, "long_steps"))
    integrator = _state(  # it had equal substeps, so the error control starts afresh
        **_numbers(engine.integrator, "integrator"),
        stages=State(is_constrained=bool(engine.integrator._words[8])),
        proximity=_state(rigid_groups=rigid_groups(model, dofs["is_braked"])),
        explicit_proposal=math.inf,
        implicit_proposal=math.inf,
        spent=0.0,
        modes=_state(is_stale=True, unchecked=0, damped_shape=damped, stiff_shape=stiff),
        hardest_dof=-1,
        missed_dofs=np.full(model.nv + 1, np.nan),
        miss_count=0,
    )
    limits = {"horizon": _step(old), "stable_substep": math.inf, "longest_substep": math.inf}
    limits |= {"next_substep": math.inf, "jolt_end": -1.0}
    momentum = {"kept": np.zeros(MOMENTUM_SIZE * trees), "masses": np.zeros((trees, 2)), "is_stale": True}
    arrays = {name: getattr(model, name) for name in _MODEL_ARRAYS.split()}
    arrays["dof_armature"] = inertia._own + BRAKE_INERTIA * dofs["is_braked"]  # stiff joints had more
    arrays["eq_obj2id"] = np.where(engine.data.eq_active, model.eq_obj2id, 0)  # an open latch kept its last target
    return _state(
        **arrays,
        meaninertia=model.stat.meaninertia,
        tolerance=model.opt.tolerance,
        eq_active=engine.data.eq_active,
        motion=scene["state"][: model.nq + model.nv],
        scene=_state(**_numbers(scene, "scene"), **limits, dofs=dofs),
        integrator=integrator,
        momentum=_state(**momentum, corrected=np.zeros(3), waiting=np.zeros(3)),
        told_misses=0,
        long_steps=long,
        landfall=State(body=int(body), time=time),
        joint_inertia=_state(firming=inertia._implicit),
        link_masses=engine.link_masses,
        window_stop=engine._window_stop,
        failure=engine.failure and str(engine.failure),
    )


def _parts(old: Any) -> Iterator[tuple[str, State]]:
    [joints] = [one for one in old._parts.kept.values() if _kind(one) == "JointControllers"]
    tracks = {"tracks": np.zeros((0, 4), np.int64), "starts": np.zeros(0), "coefficients": np.zeros((0, 6))}
    if joints.follower._component:
        tracks = _arrays(joints.follower._component, "tracks starts coefficients")
    yield "joint controllers", State(follower=State(trajectories=_state(**tracks)))
    if (model := old._engine.mechanism.model).ngeom:
        yield "contacts", State(touches=_state(**discrete_state(no_touches(model.ngeom, model.nv))), told_doubts=0)
    for one in old._engine._components:
        held = one["held"]
        if _is_own(one) and (held.size or one["state"].size):
            raise InputError(f"the state of its {_kind(one)} cannot be taken over from onorbit 0.1", mend=_RUN_AGAIN)
        match _kind(one):
            case "LimitRatchet":
                yield "limit ratchet", _state(ranges=held.reshape(-1, 2))
            case "Drag" | "SolarPressure" as name:
                ends = np.cumsum([12 * one["groups"]["movement"].shape[0], 7 * one["anchor_body"].size])
                poses, memory, responses = np.split(held, ends)
                cast = {"cast_memory": memory.reshape(-1, 7), "responses": responses.reshape(-1, 37)[::-1]}
                yield "drag" if name == "Drag" else "solar pressure", _state(last_poses=poses, **cast)
            case "AddedMass":
                yield "added mass", _state(was_implicit=one["was_implicit"])
            case "Propellant":
                yield (
                    "propellant",
                    _state(**_continuous(one), principal_axes=held.reshape(-1, 13), inertias=one["inertias"]),
                )
            case "ThrusterCommands":
                commands = _columns(held, "setpoint expiry_tick is_faulty fault_setpoint", "is_faulty")
                yield "thruster commands", _state(**commands)
            case "Propellers":
                yield "propellers", _state(**_continuous(one))
            case "Rockets":
                rows, wrenches, flows = np.split(
                    held, 6 * np.cumsum([one["tanks"].size, one["carriers"]["bodies"].size])
                )
                valves = _columns(rows, "open_for level next_cycle burnt thrust impulse")
                firing = {name: valves.pop(name) for name in ("thrust", "impulse")}
                firing |= {"link_wrenches": wrenches.reshape(-1, 6), "flows": flows}
                yield "rockets", _state(valves=_state(**valves), next_tick=int(one._words[22]), **firing)
            case "WheelLaw":
                yield "wheels", _state(**_continuous(one), **_columns(held, "mode command torque"))


def _is_own(component: Any) -> bool:
    """Whether a user's program added it to `FORCES`."""
    return "__old_name__" not in vars(type(component))


def _mission(old: Any) -> State:
    mission, timers = old.mission, old._clock._timers
    switch = timers.index(mission._switch) if mission._switch in timers else None
    requirements = [
        State(
            applies=one._applies,
            warnings=State(given=set()),
            worst=one._worst,
            tap=one._tap and State(progress=_progress(one._tap)),
        )
        for one in mission._requirements
    ]
    return _state(
        **{
            name: getattr(mission, f"_{name}") for name in ("starts", "timeouts", "holding_since", "end", "is_complete")
        },
        requirements=_members(requirements),
        timers=_members([] if switch is None else [_timer(old, timer) for timer in timers[switch - 1 : switch + 2]]),
    )


def _additions(old: Any) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Return calls that make the profiles, and then their exports in the order in which they were made."""
    exports: dict[Any, tuple[str, str]] = {}
    for name, profile in old._profiles.items():
        inside = f"{profile.instance}::"
        entries = [one for one in old._profiles._catalogue.entries if one.scoped_name.startswith(inside)]
        names = (flat_name(profile.model, one.scoped_name.removeprefix(inside), one.suffix) for one in entries)
        is_prefixed = all(each in profile._devices for each in names)
        call = {"model": profile.model, "instance": profile.instance, "prefix_device_with_name": is_prefixed}
        yield name, "add_profile", call
        exports |= {device: (name, key) for key, device in profile._devices.items() if device in profile._exports}
    for device in filter(exports.__contains__, old.devices.values()):
        name, key = exports[device]
        if _kind(device) == "JointsDevice":
            joints = device._joints
            call = {"joint_names": joints.names, "ignore_joint_names": joints.ignore_names, "rate": joints.rate}
            yield name, "export_joint", {"name": key, "position_offsets": joints.offsets, **call}
        else:
            sight = device._sight
            call = {"from_frame": sight.source.name, "to_frame": sight.target.name, "rate": sight.rate}
            yield name, "export_link", {"name": key, "relative_velocity": sight.is_relative, **call}


def _device(old: Any, device: Any) -> State:
    has, kind = vars(device), _kind(device)
    warnings = "_cautions" in has and _state(given=device._cautions._given)
    if "_active" in has:
        return State(active=device._active, **_controller(old, device))
    if "_spec" in has:
        return _state(noise_salt=device._spec.stream._salt)
    if kind in ("Thrusters", "Wheels"):
        commands = ["setpoints"] if kind == "Thrusters" else ["torques", "speeds"]
        return State(commands=State({name: State(warnings=warnings) for name in commands}))
    if kind == "ServoGroup":
        watchdogs: Any = State({row: _timer(old, timer) for row, timer in device._timers.items()}) or {}
        return _state(warnings=warnings, watched_counts=device._watched_counts, watchdogs=watchdogs)
    if kind == "Gripper":
        latch = _cut(device._latch["held"], status=int, target_body=int, target_pose=7, target_bits=int)
        springs = HOLDING if latch["status"] == LATCHED else IDLE
        latch |= {"springs": springs, "held_body": max(latch["target_body"], 0), "is_broken": False}
        del latch["target_bits"]
        return State(target=device._target, latch=_state(**latch, wants_retraction=False), springs=None)
    if kind == "JointsDevice":
        own = {"error": device._error, "is_invalid": device._is_invalid, "driven": device._driven}
        return _state(timeout=has.get("timeout", 1.0), lapse=_timer(old, device._lapse), **own)
    return State(timeout=has.get("timeout", 1.0)) if kind == "LinkDevice" else State()


def _controller(old: Any, device: Any) -> dict[str, Any]:
    targets = State({hand: State(guidance=_guidance(device, one.guidance)) for hand, one in device._targets.items()})
    common: dict[str, Any] = {"targets": targets or {}}
    kind = _kind(device)
    if kind == "MarkerTracker":
        held = device._estimate["held"]
        seen = _cut(held[14:], fit_count=float, markers_seen=float, residual=float, distance=float)
        return (
            common | seen | {"estimate": _state(**_cut(held, motion=13, time=float)), "timer": _own_timer(old, device)}
        )
    law, held = device._law, device._law["held"]
    if kind in ("TaskSpace", "Impedance"):
        reported = "active least_singular_value limited base_turn force torque deflection"
        joints, integrals = np.split(held[11:], [7 * law["rates"].size])
        joints = joints.reshape(-1, 7)
        common["law"] = _state(
            **_cut(held, **dict.fromkeys(reported.split(), float), stage=int, reaction_turn=3),
            **_columns(joints[:, :4], "commanded_rates last_accelerations posture last_positions"),
            last_reactions=joints[:, 4:],
            integrals=integrals.reshape(-1, 6),
            gains=law["gains"],
        )
        if kind == "Impedance":
            own = device._admittance
            admittance = _state(**_cut(own["held"], shift=6, shift_rate=6, reading=6), **_arrays(own, "terms noise"))
            common |= {"admittance": admittance, "noise_timer": _own_timer(old, device)}
        return common
    allocators = {name: _allocator(law["actuation"][name]) for name in ("thrusters", "wheels")}
    state = _cut(held, active=float, force=float, torque=float, saturated=float)
    if kind != "RateDamping":
        state |= _cut(held[4:], facing_error=float, body_count=int, integrals=6, fed_momentum=6)
        state["facing_axis"], common["faced"] = law["facing_axis"], _frame(device, law["faced"])
    return common | {"law": _state(**state, actuation=_state(**allocators, gains=law["actuation"]["gains"]))}


def _allocator(bank: Any) -> State:
    state = _cut(bank["held"], reach_along=6, reach_against=6)
    if _kind(bank) == "ThrusterBank":
        state |= _cut(bank["held"][12:], next_survey=float, body_count=int, fault_mark=float, owed=6)
    return _state(**state)


def _frame(device: Any, frame: Any) -> State:
    names = [name for name, estimate in device._context.estimates.items() if estimate is frame["estimate"]]
    return _state(body=int(frame._words[0]), pose=frame["pose"], estimator="".join(names))


def _guidance(device: Any, guidance: Any) -> State:
    held, course = guidance["held"], guidance["course"]
    plan = {"start": 3, "start_rate": 3, "cruise": 3} | dict.fromkeys(("ramp_time", "cruise_time", "brake_time"), float)
    slide, turn = (_state(**_cut(held[at:], **plan, is_smooth=bool)) for at in (16, 29))
    path = _state(**_arrays(course["path"], "times poses offset spokes"), **_numbers(course["path"], "path"))
    return _state(
        progress=_state(**_cut(held, stage=int, began=float, turn_delay=float, start_pose=13), slide=slide, turn=turn),
        **_cut(held[42:], is_on=bool, last_time=float, last_frame=13, last_reference=13),
        **{name: _frame(device, guidance[name]) for name in ("frame", "axes")},
        course=_state(path=path, **_arrays(course, "limits is_given")),
        **_arrays(guidance, "controlled noise"),
    )
