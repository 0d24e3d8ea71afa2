"""The report's section on flexible links, and their charts in a comparison."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.parts.topics import FLEXURE_SIGNAL
from onorbit.results.recording import Recording
from onorbit.results.report.markup import Cell, Table
from onorbit.results.report.sections import Chart, Curve, Section, colored, curve_of, peak_of, short_labels
from onorbit.results.report.spectra import Spectrum
from onorbit.results.report.thinning import Thinned
from onorbit.results.run_info import CraftInfo

MAX_LINKS, MAX_COMPARED_LINKS, MAX_CRAFT = 6, 4, 3  # that get charts of their own
_RESOLUTION = 1e-12  # in each chart's unit
_FIELDS = {
    "deflection": ("Deflection", "m"),
    "rotation": ("Rotation", "rad"),
    "energy": ("Modal energy", "J"),
    "force": ("Root force", "N"),
    "torque": ("Root torque", "N·m"),
}
_WITH_SPECTRA = ("deflection", "torque")  # a twist shows only in the latter
_CAPTION = (
    "Deflections are in each link's own axes, and rotations and root loads are magnitudes. These are the recorded "
    "samples, which can miss a brief load: take the peak root loads from Loads. In a spectrum, a steady vibration "
    "peaks at its amplitude, and a brief one far lower. Dashed lines mark the natural frequencies of the starting pose "
    "with servoed joints locked, numbered as in their table. A soft servo or another pose moves the peaks."
)
COMPARISON_CAPTION = (
    " A deflection is along the link's axis on which it is largest, and is zero where the link is rigid. A spectrum "
    "marks the natural frequencies of the first run in which the link bends."
)


class Vibrations:
    """What a recording has of each flexible link, by field and link."""

    def __init__(self, recording: Recording) -> None:
        self.crafts = {link: craft for craft in recording.info._crafts for link in craft.links}
        self.points = {
            k: at for craft in recording.info._crafts for k, at in zip(craft.links, craft.points, strict=True)
        }
        self.rates: dict[str, float] = {}  # by link, the lowest of those that give its spectra
        thinned: dict[tuple[str, str], Thinned] = defaultdict(Thinned)
        spectra: dict[tuple[str, str], Spectrum] = {}
        keys = {
            name: (field, link)
            for name, topic in recording.topics.items()
            if topic.quantity == FLEXURE_SIGNAL
            for link, _, field in [topic.subjects[0].rpartition(".")]
            if field in _FIELDS
        }
        for piece in recording.pieces(keys):
            field, link = key = keys[piece.topic.name]
            values = piece["data"].reshape(len(piece.time), -1)
            thinned[key].add(piece.time, np.linalg.norm(values, axis=1, keepdims=True))
            if field == "deflection":
                thinned["components", link].add(piece.time, values)
            if field in _WITH_SPECTRA and (rate := piece.topic.rate):
                spectra.setdefault(key, Spectrum(rate)).add(values)
                self.rates[link] = min(rate, self.rates.get(link, rate))
        self.components = {link: each.points for (field, link), each in thinned.items() if field == "components"}
        self.sizes = {key: each.points[:, 0] for key, each in thinned.items() if key[0] in _FIELDS}
        self.spectra = {key: points for key, each in spectra.items() if (points := each.points()) is not None}

    def peak(self, link: str) -> float:
        return peak_of(self.sizes["deflection", link][:, 1]) if link in self.components else 0.0

    def rate_of(self, craft: CraftInfo) -> float:
        return min((self.rates[link] for link in craft.links if link in self.rates), default=np.inf)

    def warnings(self) -> Iterator[str]:
        for craft in dict.fromkeys(self.crafts.values()):
            rate = self.rate_of(craft)
            if unseen := [mode.frequency for mode in craft.modes if mode.frequency >= rate / 2]:
                yield (
                    f"A recording at {rate:.4g} Hz is too slow to show {len(unseen)} of the modes of {craft.name}, "
                    f"from {unseen[0]:.4g} Hz up. If they ring, they appear at false frequencies. Record "
                    f"/*_flexure/* at more than {2 * unseen[-1]:.4g} Hz with recording.rates, and a step to match."
                )


def flexure_sections(found: Vibrations) -> Iterator[Section]:
    if not (labels := short_labels(found.crafts)):
        return
    shown = sorted(found.components, key=found.peak, reverse=True)[:MAX_LINKS]
    charts = [
        chart
        for link in (link for link in labels if link in shown)
        for curves in [tuple(map(curve_of, "xyz", found.components[link].swapaxes(0, 1)))]
        for chart in colored(
            [Chart(f"{labels[link]}: deflection of {found.points[link]}", "m", curves, _RESOLUTION)], "xyz"
        )
    ]

    def curves_of(points: Mapping[tuple[str, str], Array], field: str, links: Iterable[str]) -> tuple[Curve, ...]:
        return tuple(curve_of(labels[link], points[field, link]) for link in links if (field, link) in points)

    crafts = list(dict.fromkeys(found.crafts.values()))
    shared = [
        Chart(title, unit, curves_of(found.sizes, field, labels), _RESOLUTION, is_magnitude=True)
        for field, (title, unit) in _FIELDS.items()
        if field != "deflection"
    ]
    spectra = [
        _spectrum(craft.name, field, curves_of(found.spectra, field, craft.links), craft)
        for craft in crafts[:MAX_CRAFT]
        for field in _WITH_SPECTRA
    ]
    caption = _CAPTION
    if len(found.components) > MAX_LINKS or len(crafts) > MAX_CRAFT:
        caption += f" At most {MAX_LINKS} links' deflections and {MAX_CRAFT} craft's spectra are drawn."
    rows: list[list[Cell]] = [
        [
            label,
            found.points[link],
            *(peak_of(found.sizes[field, link][:, 1]) if (field, link) in found.sizes else "" for field in _FIELDS),
        ]
        for link, label in labels.items()
    ]
    peaks = Table("Recorded peaks", ["Link", "At", *(f"{title} ({unit})" for title, unit in _FIELDS.values())], rows)
    yield Section(
        "Flexure",
        caption,
        [*charts, *colored([*shared, *spectra])],
        peaks,
        "/*_flexure/*",
        more_tables=[_frequency_table(craft, found.rate_of(craft)) for craft in crafts],
        warnings=list(found.warnings()),
    )


def _spectrum(subject: str, field: str, curves: tuple[Curve, ...], craft: CraftInfo) -> Chart:
    (title, unit), marks = _FIELDS[field], tuple(mode.frequency for mode in craft.modes)
    return Chart(f"{subject}: spectrum of {title.lower()}", unit, curves, _RESOLUTION, frequencies=marks)


def _frequency_table(craft: CraftInfo, rate: float) -> Table:
    rows: list[Sequence[Cell]] = [
        [number, mode.frequency, mode.part, mode.kind, 100 * mode.base_share, "too fast for the recording" * is_unseen]
        for number, mode in enumerate(craft.modes, 1)
        for is_unseen in [mode.frequency >= rate / 2]
    ]
    header = ("Mode", "Frequency (Hz)", "Mostly in", "Kind", "Base share (%)", "")
    return Table(f"Natural frequencies of {craft.name}, {craft.support}", header, rows)


def compared_charts(runs: Mapping[str, Vibrations], spans: Mapping[str, tuple[float, float]]) -> Iterator[Chart]:
    """`spans` has each run's first and last time."""
    links = list(dict.fromkeys(link for found in runs.values() for link in found.components))
    largest = sorted(links, key=lambda link: -max(found.peak(link) for found in runs.values()))[:MAX_COMPARED_LINKS]
    for link in (link for link in links if link in largest):
        parts = {name: found.components[link] for name, found in runs.items() if link in found.components}
        axis = int(np.argmax([max(peak_of(each[:, axis, 1]) for each in parts.values()) for axis in range(3)]))
        # One that bends, but whose topics were left out, has no curve.
        rigid = {
            name: np.column_stack([spans[name], (0, 0)]) for name, found in runs.items() if link not in found.crafts
        }
        deflections = {name: points[:, axis] for name, points in parts.items()}
        energies = {name: found.sizes[key] for name, found in runs.items() if (key := ("energy", link)) in found.sizes}
        point = " or ".join(dict.fromkeys(runs[name].points[link] for name in parts))
        for title, unit, own in (
            (f"deflection of {point}, {'xyz'[axis]}", "m", deflections),
            ("modal energy", "J", energies),
        ):
            curves = tuple(curve_of(name, (own | rigid)[name]) for name in runs if name in own | rigid)
            yield Chart(f"{link}: {title}", unit, curves if own else ())
        key = "deflection", link
        curves = tuple(curve_of(name, found.spectra[key]) for name, found in runs.items() if key in found.spectra)
        yield _spectrum(link, "deflection", curves, runs[next(iter(parts))].crafts[link])
