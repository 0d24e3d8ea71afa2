"""Builds users' own parts. This comes last, so that each can read the scene and use any device as it is set up."""

import hashlib
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.base.user_code import exception_text, importing_from, place_in_user_code
from onorbit.custom import calling
from onorbit.custom.air import declare_air
from onorbit.custom.bases import Atmosphere, Controller, Part, Sensor
from onorbit.custom.devices import OwnController, OwnPart
from onorbit.custom.handles import EVALUATE, PERIOD, UPDATE, Handle
from onorbit.custom.keys import ATMOSPHERE, ModelPartKeys, OwnPartKeys, own_entries, own_keys, source_of
from onorbit.custom.law import OwnLaw, follow_frame
from onorbit.custom.setup import Declarations, Setup, UnknownName
from onorbit.model.description import SCOPE
from onorbit.parts.frames.point_motion import dofs_of
from onorbit.parts.kind import DeviceContext, Kind
from onorbit.parts.outputs import Output
from onorbit.parts.wiring import wirings
from onorbit.physics.clock import Timer
from onorbit.physics.hooks import Failure
from onorbit.physics.tap import Tap


def _start(context: DeviceContext) -> None:
    entries = dict(own_entries(context.keys))
    # Controllers come last, since they name the others.
    for at in sorted(entries, key=lambda at: issubclass(context.classes[at], Controller)):
        with context.blaming(*at):
            _build(at, entries[at], context)
    if entries:
        context.engine.moved()


def _build(at: KeyPath, entry: OwnPartKeys, context: DeviceContext) -> None:
    kind, engine = context.classes[at], context.engine
    craft = next((craft for craft in context.crafts if craft.at == at[:2]), None)
    name = craft.placement.scoped(str(at[-1])) if craft else "atmosphere"
    if not str(at[-1]).strip() or name in context.joints:
        raise KeyProblem("cannot name a part", "Give a name that is not blank, and that no joint of the model has.")
    if entry.active is not None and not issubclass(kind, Controller):
        raise KeyProblem("belongs only to a controller", "Remove it.", ["active"])
    setup = Setup(kind, craft, context)
    part, declared = _instance(kind, entry, at, setup, context), setup._declared
    before, after = declare_air(part, setup, context) if at == ATMOSPHERE else ([], [])
    _freeze(part)
    rate = entry.update_rate or part.update_rate
    law = _law(name, part, declared, _period(rate, name, at, context), context)
    _connect(name, part, declared, law, part.compiled if entry.compiled is None else entry.compiled, context)
    taps: list[Tap[Any] | None] = []
    for signal, output, field in declared.readings:
        period = context.clock.period(output.rate) if output.rate else law.period
        taps.append(output.tap(1 / (period * context.step)) if output._averages else None)
        take = partial(_take_reading, signal, output, taps[-1], field, law, context)
        context.clock.add_timer(Timer(take, 0, period))
        if arrival := output._latency % period:
            context.clock.add_timer(Timer(take, arrival, period))
    if isinstance(part, Controller):
        after = list(_drive(declared))
    for component in (*before, law, *after)[:: -1 if isinstance(part, Controller | Atmosphere) else 1]:
        engine.attach(component, is_first=isinstance(part, Controller | Atmosphere))
    context.present.forget()
    device: OwnPart
    if isinstance(part, Controller):
        device = OwnController(name, declared, law, after, context)
    else:
        device = OwnPart(name, declared, law, rate if isinstance(part, Sensor) else None, context)
    device._checksums, device._taps = dict(_checksums(part)), [tap for tap in taps if tap]
    context.add(device, context.where(*at))
    if isinstance(device, OwnController) and entry.active is not False:
        device._refuse_rivals()
        device._set_active(True)


def _instance(kind: type[Part], entry: OwnPartKeys, at: KeyPath, setup: Setup, context: DeviceContext) -> Part:
    part = kind.__new__(kind)
    part.keys = own_keys(kind, entry, at, context.document)
    source, name = source_of(entry, at, context.document)
    if source == "__main__" or "<locals>" in name:
        text = f"the saved scenario cannot be run again, since '{kind.__name__}' is in no file or module of its own"
        context.notes.add("info", text, context.where(*at))
    try:
        with importing_from([source.parent] if isinstance(source, Path) else []):
            kind.__init__(part, part.keys, setup)
    except UnknownName as problem:
        if problem.name.rpartition(SCOPE)[2] in (place[-1] for place, _ in own_entries(context.keys)):
            problem.mend += " Parts are set up in the order of the scenario, controllers last: list that one first."
        blamed = [key for key, value in (entry.model_extra or {}).items() if value == problem.name][:1]
        raise KeyProblem(problem.cause + place_in_user_code(problem) * (not blamed), problem.mend, blamed) from None
    except KeyProblem:
        raise
    except InputError as problem:
        raise KeyProblem(problem.cause + place_in_user_code(problem), problem.mend) from None
    except Exception as problem:
        raise InputError(
            f"'{kind.__name__}' cannot be set up: {exception_text(problem)}", context.where(*at)
        ) from problem
    if not (isinstance(part.longest_step, Real) and part.longest_step >= 0):
        raise KeyProblem(f"its longest_step cannot be {part.longest_step!r}", "Give 0 s or more.")
    return part


def _freeze(part: Part) -> None:
    for name, value in vars(part).items():
        if isinstance(value, np.ndarray):
            vars(part)[name] = np.broadcast_to(value.copy(), value.shape)
    part._is_frozen = True


def _checksums(part: Part) -> Iterator[tuple[str, int]]:
    for name, value in vars(part).items():
        with suppress(ValueError, TypeError):  # it is not numbers
            if (numbers := np.asarray(value)).dtype.kind in "iufc":
                yield name, zlib.crc32(numbers.tobytes())


def _period(rate: float | None, name: str, at: KeyPath, context: DeviceContext) -> int:
    if rate is None:
        return 1
    where = context.where(*at, "update_rate")
    period = context.clock.period(rate, where)
    context.clock.refuse_faster_than_steps(rate, where)
    if not math.isclose(reached := 1 / (period * context.step), rate, rel_tol=1e-6):
        context.notes.add("warning", f"'{name}' is updated at {reached:.6g} Hz, as near as whole steps come", where)
    return period


def _law(name: str, part: Part, declared: Declarations, period: int, context: DeviceContext) -> OwnLaw:
    numbers, coordinates, model = declared.table.numbers, context.mechanism.coordinates, context.mechanism.model
    numbers[PERIOD] = period * context.step

    def places(handles: Iterable[Handle], field: str = "value") -> NDArray[np.int64]:
        return np.array([place for handle in handles for place in handle._places(field)], np.int64)

    def named(*roles: str) -> list[Handle]:
        return [each.handle for each in declared.named.values() if each.role in roles]

    def set_in(method: str) -> list[int]:
        slots = ((handle, field, slot) for handle in declared.handles for field, slot in handle._slots.items())
        return [place for handle, field, slot in slots if slot.set_in == method for place in handle._places(field)]

    discrete = places([*named("discrete_state", "command"), *(signal for signal, _, _ in declared.readings)])
    random = places(declared.random)
    keys = np.frombuffer(
        hashlib.shake_128(f"{context.seed}\n{name}\n".encode(errors="replace")).digest(8 * random.size), "<i8"
    )
    pushed = [
        (at.point.body, frame._start) for frame, at in declared.frames if "force" in frame._slots and at.link >= 0
    ]
    if not isinstance(part, Sensor | Controller):
        carried = [
            dof for frame, at in declared.frames if "force" in frame._slots for dof in dofs_of(model, at.point.body)
        ]
        context.engine.scene.dofs.may_ring[[*carried, *(coordinates[row].dof for _, row in declared.joints)]] = 1
    law = OwnLaw(
        state=numbers[places(named("state"))],
        discrete=numbers[discrete],
        is_active=not isinstance(part, Controller),
        numbers=numbers,
        state_places=np.column_stack([places(named("state")), places(named("state"), "derivative")]),
        discrete_places=discrete,
        result_places=np.array(set_in(EVALUATE), np.int64),
        # An output may be NaN, for no reading.
        checked_places=np.setdiff1d(np.array(set_in(EVALUATE) + set_in(UPDATE), np.int64), places(named("output"))),
        followers=np.array([follower.address for _, follower in declared.frames], np.int64),
        follow=follow_frame.address,
        pushed=_rows(pushed, 2),
        joints=_rows(
            [(coordinates[row].position_index, coordinates[row].dof, each._start) for each, row in declared.joints], 3
        ),
        random=np.column_stack([random, keys]),
        period=period,
        longest_step=0.0 if declared.drives else part.longest_step,
        is_sensor=isinstance(part, Sensor),
        is_controller=isinstance(part, Controller),
    )
    vars(law)["name"] = name
    return law


def _rows(rows: Sequence[Sequence[int]], width: int) -> NDArray[np.int64]:
    return np.array(rows, np.int64).reshape(-1, width)


def _connect(
    name: str, part: Part, declared: Declarations, law: OwnLaw, compiled: bool, context: DeviceContext
) -> None:
    """Give the law the addresses of the part's methods, and the means to say why one has failed."""
    methods = {EVALUATE: calling.evaluate} | ({UPDATE: calling.update} if type(part).update is not Part.update else {})
    trampolines: list[calling.Trampoline] = []
    code: Any = None
    if compiled:
        from onorbit.custom.compiling import Compiled

        try:
            code = Compiled(part, declared.table)
            addresses = [code.address(method) for method in methods]
        except InputError as problem:
            raise KeyProblem(
                problem.cause + f" ({problem.where})" * bool(problem.where.file), problem.mend
            ) from problem
        for frame, follower in declared.frames:
            follower.has_rotation = "rotation" in code.names
            follower.has_motion = bool(code.names & frame._slots.keys() - {"position", "mass", "force", "torque"})
    else:
        trampolines = [calling.Trampoline(method, part, declared.table, context.engine) for method in methods.values()]
        addresses = [each.address for each in trampolines]
    law.evaluate, law.update = [*addresses, 0][:2]

    def explain_failure() -> Failure | None:
        if not law.has_failed or law.is_reported:
            return None
        law.is_reported, problem = True, next((each.problem for each in trampolines if each.problem), None)
        for each in trampolines:
            each.problem = None
        return Failure(name, calling.explain(part, declared, problem, bool(law.update)), problem)

    vars(law).update(explain_failure=explain_failure, code=code, declared=declared)


def _drive(declared: Declarations) -> Iterable[Any]:
    wires = (
        wire
        for signal, command, entries in declared.drives
        for entry, place in zip(entries, signal._places("value"), strict=True)
        for wire in command._wires(entry, place)
    )
    for wiring in wirings(wires, declared.table.numbers):
        wiring.is_on = False
        yield wiring


def _take_reading(
    signal: Handle, output: Output[Any], tap: Tap[Any] | None, field: str, law: OwnLaw, context: DeviceContext
) -> None:
    means: Any = getattr(tap.drain(), field) if tap and context.clock.tick else ()
    value = means[-1] if len(means) else getattr(output.read(), field)
    law.discrete[np.isin(law.discrete_places, signal._places("value"))] = np.ravel(value)
    context.engine.commanded()


OWN_PARTS = Kind(keys=ModelPartKeys, start=_start)
