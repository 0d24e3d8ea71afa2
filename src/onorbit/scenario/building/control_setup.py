"""Sets up the scenario's standard controllers."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError
from onorbit.base.keys import KeyPath, KeyProblem, Keys
from onorbit.control.registry import controller_section, load_controller_type
from onorbit.documents.document import Document, as_plain
from onorbit.documents.validation import validate
from onorbit.parts.kind import DeviceContext
from onorbit.scenario.scenario import Scenario


def set_up_control(scenario: Scenario, context: DeviceContext) -> None:
    if not scenario.keys.control:
        return
    from onorbit.control.context import ControlContext

    shared, checked = ControlContext(context, _check, partial(scenario.where, "control")), {}
    for name, entry in scenario.keys.control.items():
        with blaming(scenario, ("control", name)):
            checked[name] = _check(controller_section(entry.type), entry.model_dump())
            controller = load_controller_type(entry.type)(name, checked[name], shared)
        context.add(controller, scenario.where("control", name))
        shared.controllers.append(controller)
    # Only now, since a target may be the frame that a later controller estimates.
    for controller in shared.controllers:
        with blaming(scenario, ("control", controller.name)):
            controller._start(checked[controller.name])


@contextmanager
def blaming(scenario: Scenario, at: KeyPath) -> Iterator[None]:
    """Give any KeyProblem its place in the scenario, below `at`."""
    try:
        yield
    except KeyProblem as problem:
        raise InputError(problem.cause, scenario.where(*at, *problem.key), problem.mend) from None


def _check(section: type[Keys], keys: Mapping[str, Any]) -> Any:
    """The keys may come from a scenario, a phase or Python, so a fault is left for the caller to place."""
    try:
        return validate(section, Document(Path(), as_plain(keys)))
    except InputError as problem:
        parts = re.findall(r"\[(\d+)\]|([^.\[]+)", problem.where.key or "")
        raise KeyProblem(problem.cause, problem.mend, [name or int(index) for index, name in parts]) from None
