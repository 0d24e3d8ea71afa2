"""Reads Gazebo's SpacecraftThrusterModel plugins as rockets: on-off by PWM, along the z axis of their link."""

import math
from collections.abc import Iterable

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose
from onorbit.model.actuators import Rocket
from onorbit.model.description import SCOPE, Plugin, Settings

DEFAULT_FREQUENCY = 10.0  # Hz, as in Gazebo
_ALONG_Z = Pose(orientation=(0.0, -math.sqrt(0.5), 0.0, math.sqrt(0.5)))

# Each setting's first spelling, and the one that Gazebo's releases use.
_LINK, _NUMBER = ("linkName", "link_name"), ("actuatorNumber", "actuator_number")
_THRUST, _FREQUENCY = ("maxThrust", "max_thrust"), ("dutyCycleFrequency", "duty_cycle_frequency")


def plugin_rockets(plugins: Iterable[Plugin], notes: Notes) -> list[Rocket]:
    """Return them in the order of their actuator numbers, each named after its link."""
    numbered: dict[str, list[tuple[float, Rocket]]] = {}
    names: set[str] = set()
    for plugin in plugins:
        if plugin.role != "thruster":
            continue
        number = _number(plugin, _NUMBER)
        link = SCOPE.join(filter(None, (plugin.scope, _setting(plugin, _LINK).text.strip())))
        name = f"{link}_{number:g}" if link in names else link
        names.add(name)
        thrust, frequency = _number(plugin, _THRUST), _number(plugin, _FREQUENCY, DEFAULT_FREQUENCY)
        rocket = Rocket(name, link, _ALONG_Z, thrust, frequency, where=plugin.settings.where)
        numbered.setdefault(plugin.scope, []).append((number, rocket))
    rockets: list[Rocket] = []
    for group in numbered.values():
        group.sort(key=lambda pair: pair[0])
        rockets.extend(rocket for _, rocket in group)
        if [number for number, _ in group] != list(range(len(group))):
            order = ", ".join(rocket.name for _, rocket in group)
            text = f"the thrusters' actuator numbers skip or repeat, so their setpoints go in the order {order}"
            notes.add("warning", text, group[0][1].where)
    return rockets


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
