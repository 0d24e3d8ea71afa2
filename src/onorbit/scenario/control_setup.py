"""Sets up the scenario's standard controllers."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from onorbit.base.errors import InputError
from onorbit.control.standard.registry import load_controller_type
from onorbit.devices.context import DeviceContext
from onorbit.scenario.document import Document
from onorbit.scenario.scenario import Scenario
from onorbit.scenario.validation import KeyProblem, Section, validate


def set_up_control(scenario: Scenario, context: DeviceContext) -> None:
    if not scenario.keys.control:
        return
    from onorbit.control.standard.context import ControlContext

    shared = ControlContext(context, _check)
    entries = {name: entry.model_dump() for name, entry in scenario.keys.control.items()}
    for name, given in entries.items():
        kind = load_controller_type(given["type"])
        with _blaming(scenario, name):
            controller = kind(name, _check(kind.Keys, given), shared)
        context.add(controller, scenario.where("control", name))
        shared.controllers.append(controller)
        if controller.misses_rate:
            text = f"it runs at {controller.rate:.6g} Hz, which is as near as whole steps come"
            context.notes.add("warning", text, scenario.where("control", name, "rate"))
    # Only now, since a target may be the frame that a later controller estimates.
    for controller, given in zip(shared.controllers, entries.values(), strict=True):
        keys = {"active": True} | {key: given[key] for key in controller.changeable if key in given}
        with _blaming(scenario, controller.name):
            change = controller.prepare(keys)
            if _check(controller.Keys, given).active and (rivals := controller.rivals()):
                cause = f"'{rivals[0].name}' commands {min(rivals[0].claims & controller.claims)} too"
                raise KeyProblem(cause, "Give one of them `active: false`.")
            change()


def _check(section: type[Section], keys: Mapping[str, Any]) -> Any:
    try:
        return validate(section, Document(Path(), _plain(keys)))
    except InputError as problem:
        parts = re.findall(r"\[(\d+)\]|([^.\[]+)", problem.where.key or "")
        raise KeyProblem(problem.cause, problem.mend, [name or int(index) for index, name in parts]) from None


def _plain(value: Any) -> Any:
    """Keys that come from Python may hold arrays."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


@contextmanager
def _blaming(scenario: Scenario, name: str) -> Iterator[None]:
    try:
        yield
    except KeyProblem as problem:
        raise InputError(problem.cause, scenario.where("control", name, *problem.key), problem.mend) from None
