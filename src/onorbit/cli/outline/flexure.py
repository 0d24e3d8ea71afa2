"""A simulation's flexible links and natural frequencies as lines for a terminal."""

import math
from collections.abc import Iterator

from rich.text import Text

from onorbit.cli.outline.layout import Row, columns, counted, figure, section
from onorbit.model.description import SCOPE, Link
from onorbit.results.flexible_craft import flexible_craft
from onorbit.simulation import Simulation


def describe_flexure(sim: Simulation) -> Iterator[Text]:
    mechanism = sim._engine.mechanism
    links = [(name, about) for name, each in mechanism.links.items() if (about := _flexure_of(each.link))]
    yield from section("Flexible links", columns(links))
    for craft in flexible_craft(sim):
        rows: list[Row] = [
            (f"{mode.frequency:#.4g} Hz", mode.part, mode.kind, f"base share {100 * mode.base_share:.1f} %")
            for mode in craft.modes
        ]
        lines = list(columns(rows, right_aligned=0))
        if craft.left_out:
            lines.append(Text(f"and {craft.left_out} more above a beam's max_frequency, which are not to be trusted"))
        yield from section(f"Natural frequencies of {craft.name}, {craft.support}", lines)


def _flexure_of(link: Link) -> str:
    if beam := link.beam:
        top = beam.top_frequency / math.tau
        return f"beam of {figure(beam.length)} m in {len(beam.hinges) + 1} sections, right up to {top:.4g} Hz"
    if modes := link.modes:
        ends = dict.fromkeys(f"{each / math.tau:.4g}" for each in (modes.frequencies.min(), modes.frequencies.max()))
        riders = ", ".join(name.removeprefix(link.name.partition(SCOPE)[2] + SCOPE) for name in modes.joints)
        about = f"{counted(len(modes.frequencies), 'mode')} at {' to '.join(ends)} Hz when clamped"
        return f"{about}, carrying {riders}" if riders else about
    return ""
