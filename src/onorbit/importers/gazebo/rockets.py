"""Reads Gazebo's SpacecraftThrusterModel plugins as rockets: on-off by PWM, along z at their link's centre of mass."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from onorbit.base.errors import InputError, list_names
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose
from onorbit.model.actuators import Rocket
from onorbit.model.description import SCOPE, Model, Plugin, Settings

DEFAULT_FREQUENCY = 10.0  # Hz, as in Gazebo
MAX_NUMBER = 999
_ALONG_Z = Pose(orientation=(0.0, -math.sqrt(0.5), 0.0, math.sqrt(0.5)))

# Each setting's first spelling, and the one that Gazebo's releases use.
_LINK, _NUMBER = ("linkName", "link_name"), ("actuatorNumber", "actuator_number")
_THRUST, _FREQUENCY = ("maxThrust", "max_thrust"), ("dutyCycleFrequency", "duty_cycle_frequency")


def plugin_rockets(model: Model, notes: Notes) -> list[Rocket]:
    """Return each nested model's in turn. A rocket is named after its link, and stands at its actuator number."""
    scopes: dict[str, dict[int, Rocket]] = {}
    centers = {link.name: link.inertial.center for link in model.links}
    for plugin in model.plugins:
        if plugin.role != "thruster":
            continue
        numbered, number, where = scopes.setdefault(plugin.scope, {}), _number(plugin, _NUMBER), plugin.settings.where
        if not (0 <= number <= MAX_NUMBER and number.is_integer()):
            raise InputError(f"{number:g} is no actuator number", where, f"Give a whole number from 0 to {MAX_NUMBER}.")
        if int(number) in numbered:
            raise InputError(f"two thrusters have the actuator number {number:g}", where, "Give each its own.")
        link = _scoped(plugin.scope, _setting(plugin, _LINK).text.strip())
        name = f"{link}_{number:g}" if any(other.link == link for other in numbered.values()) else link
        thrust, frequency = _number(plugin, _THRUST), _number(plugin, _FREQUENCY, DEFAULT_FREQUENCY)
        pose = replace(_ALONG_Z, position=centers.get(link, _ALONG_Z.position))
        numbered[int(number)] = Rocket(name, link, pose, thrust, frequency, where=where)
    return [rocket for scope, numbered in scopes.items() for rocket in _in_order(scope, numbered, notes)]


def _in_order(scope: str, numbered: Mapping[int, Rocket], notes: Notes) -> Iterator[Rocket]:
    """A number that no plugin has keeps its place, so that a controller's vector means what it does in Gazebo."""
    last = numbered[max(numbered)]
    if gaps := [str(number) for number in range(max(numbered)) if number not in numbered]:
        text = f"no thruster has the actuator number {list_names(gaps, 10)}, so that setpoint does nothing"
        notes.add("warning", text, last.where)
    for number in range(max(numbered) + 1):
        yield numbered.get(number) or replace(last, name=_scoped(scope, f"unused_{number}"), max_thrust=0.0)


def _scoped(scope: str, name: str) -> str:
    return f"{scope}{SCOPE}{name}" if scope else name


def _setting(plugin: Plugin, tags: tuple[str, ...]) -> Settings:
    for child in plugin.settings.children:
        if child.tag in tags:
            return child
    raise InputError(f"the thruster plugin has no <{tags[-1]}>", plugin.settings.where, "Add it.")


def _number(plugin: Plugin, tags: tuple[str, ...], default: float | None = None) -> float:
    if default is not None and not any(child.tag in tags for child in plugin.settings.children):
        return default
    setting = _setting(plugin, tags)
    try:
        return float(setting.text)
    except ValueError:
        cause = f"<{setting.tag}> is '{setting.text.strip()[:40]}'"
        raise InputError(cause, setting.where, "Give one number, with a decimal point.") from None
