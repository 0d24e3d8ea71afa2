"""The objects of a simulation that users hold. Each has a path of public names, by which a twin's is found."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from onorbit.base.stateful import Stateful
from onorbit.devices.dynamics.free_floating import Dynamics
from onorbit.devices.link import Link
from onorbit.devices.model import Model
from onorbit.devices.orbit import Orbit
from onorbit.devices.state import StateByName
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import Output
from onorbit.parts.servos.joint import Joint
from onorbit.physics.present import Present

Steps = tuple[str, ...]

# They are never looked into or pickled, whichever simulation they belong to.
HANDLE_KINDS = (Stateful, Link, Joint, Model, Dynamics, Orbit, StateByName, Output, Present, DeviceContext)
_PRESENT = "present"  # which a tap's samples hold, to find the air's density


def handles_of(simulation: Any) -> dict[Steps, Any]:
    return dict(_handles(simulation))


def find_handle(simulation: Any, steps: Steps) -> Any:
    if steps == (_PRESENT,):
        return simulation._parts.present
    return functools.reduce(
        lambda at, step: at[step] if isinstance(at, Mapping) else getattr(at, step), steps, simulation
    )


def _handles(simulation: Any) -> Iterator[tuple[Steps, Any]]:
    own = {name: value for name, value in vars(simulation).items() if not name.startswith("_")}
    yield from (((), simulation), ((_PRESENT,), simulation._parts.present))
    yield from (((name,), value) for name, value in own.items() if isinstance(value, HANDLE_KINDS))
    for group in ("links", "joints", "models", "devices", "profiles"):
        yield (group,), own[group]
        for name, member in own[group].items():
            yield (group, name), member
            for part in vars(member).keys() & {"outputs", "commands", "dynamics", "devices"}:
                yield (group, name, part), (found := getattr(member, part))
                if part in ("outputs", "commands"):
                    yield from (((group, name, part, key), one) for key, one in found.items())
