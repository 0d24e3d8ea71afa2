"""Every standard controller, by its `type`. A new one is one file and one line here."""

import importlib
from typing import TYPE_CHECKING

from onorbit.control.standard.base_registry import BASE_CONTROLLERS

if TYPE_CHECKING:
    from onorbit.control.standard.controller import Controller

# As module:class, below this package.
CONTROLLERS: dict[str, str] = {
    "task_space": "arm.task_space:TaskSpace",
    "impedance": "arm.impedance:Impedance",
    "marker_tracker": "vision.marker_tracker:MarkerTracker",
    **BASE_CONTROLLERS,
}


def load_controller_type(name: str) -> "type[Controller]":
    module, _, class_name = CONTROLLERS[name].partition(":")
    found: type[Controller] = getattr(importlib.import_module(f"{__package__}.{module}"), class_name)
    return found
