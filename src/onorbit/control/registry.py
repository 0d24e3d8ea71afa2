"""Every standard controller, by its `type`. A new one is one file and one line here."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onorbit.control.controller import Controller, ControllerKeys

# As module:class, below this package. Each is imported only when a scenario uses it.
CONTROLLERS: dict[str, str] = {
    "task_space": "arm.task_space:TaskSpace",
    "impedance": "arm.impedance:Impedance",
    "marker_tracker": "navigation.marker_tracker:MarkerTracker",
    "estimate": "navigation.written_estimate:WrittenEstimate",
    "attitude_filter": "navigation.attitude_filter:AttitudeFilter",
    "orbit_filter": "navigation.relative_filters:OrbitFilter",
    "tumble_filter": "navigation.relative_filters:TumbleFilter",
    "attitude": "base.pilots:Attitude",
    "flight": "base.pilots:Flight",
    "rendezvous": "rendezvous.rendezvous:Rendezvous",
    "rate_damping": "base.rate_damping:RateDamping",
    "b_dot": "base.b_dot:BDot",
}


def load_controller_type(name: str) -> "type[Controller]":
    module, _, class_name = CONTROLLERS[name].partition(":")
    found: type[Controller] = getattr(importlib.import_module(f"{__package__}.{module}"), class_name)
    return found


def controller_section(name: str) -> "type[ControllerKeys]":
    """Return the keys that a type of controller takes."""
    return load_controller_type(name)._section
