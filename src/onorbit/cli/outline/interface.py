"""A simulation's flexure, devices, profiles and topics as lines for a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from onorbit.cli.outline.flexure import describe_flexure
from onorbit.cli.outline.layout import Row, columns, section
from onorbit.devices.profiles.frame_devices import LinkDevice
from onorbit.parts.device import Device
from onorbit.parts.names import flat_name
from onorbit.parts.topics import Topic
from onorbit.results.flexible_craft import scoped_pieces
from onorbit.ros.table import subscription_table, topic_table
from onorbit.ros.topics.plugin_topics import ORBIT_PLUGIN_QUANTITY
from onorbit.simulation import Simulation

MAX_ALIKE = 4  # of a topic that every link has; beyond this, only the first is shown


def describe_interface(sim: Simulation, every_topic: bool) -> Iterator[Text]:
    yield from describe_flexure(sim)
    of_pieces = set() if every_topic else {flat_name(piece, "link") for piece in scoped_pieces(sim)}
    devices = [(name, _kind(device), device._about()) for name, device in sim.devices.items() if name not in of_pieces]
    folded = [Text(f"and {len(of_pieces)} for the pieces of flexible links, which --all lists")] * bool(of_pieces)
    yield from section("Devices", [*columns(devices), *folded])
    for name, profile in sim.profiles.items():
        rows = [(own, "" if own == device.name else f"is {device.name}") for own, device in profile.devices.items()]
        yield from section(f"Profile {name}, of {profile.instance}", columns(rows))
    links = {one.outputs["motion"] for one in sim.devices.values() if type(one) is LinkDevice and not one._is_exported}
    table, sources = topic_table(sim), (*sim.names.wrench_sources, ORBIT_PLUGIN_QUANTITY)
    per_link = {name for name, topic in table.items() if topic.source in links or topic.quantity in sources}
    folders = {name.rpartition("/")[0] for name in per_link}
    outputs, inputs = dict[str, list[Row]](), dict[str, list[Row]]()
    for name, topic in table.items():
        row = (name, topic.type, _rate(topic, sim), "" if topic.recorded_by_default else "on request")
        outputs.setdefault(topic.quantity if name in per_link else name, []).append(row)
    for name, subscription in subscription_table(sim).items():
        folder, _, kind = name.rpartition("/")
        inputs.setdefault(kind if folder in folders else name, []).append((name, subscription.type))
    yield from section("Output topics", _folded(outputs.values(), every_topic))
    yield from section("Input topics", _folded(inputs.values(), every_topic))


def _kind(device: Device) -> str:
    return " ".join(re.findall("[A-Z][a-z]*", type(device).__name__.removesuffix("Device"))).lower()


def _rate(topic: Topic, sim: Simulation) -> str:
    """The rate that whole steps give."""
    if topic.latched:
        return "once"
    period = sim._parts.clock.period(topic.rate or sim._scenario.recording.rate)
    return f"{1 / (period * sim.step):.4g} Hz"


def _folded(groups: Iterable[Sequence[Row]], every_topic: bool) -> Iterator[Text]:
    shown: list[Row] = []
    for group in groups:
        if len(group) > MAX_ALIKE and not every_topic:
            shown.append((*group[0], f"and {len(group) - 1:,} like it, which --all lists"))
        else:
            shown += [(*row, "") for row in group]
    return columns(shown)
