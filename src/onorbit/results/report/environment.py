"""The report's sections on disturbances and the orbit."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from onorbit.base.arrays import Array
from onorbit.model.description import SCOPE
from onorbit.results.report.markup import Cell, Table
from onorbit.results.report.sections import Chart, Section, colored, curve_of, peak_of, short_labels
from onorbit.results.report.tracks import Tracks
from onorbit.results.run_info import RunInfo

# Less is rounding: in N and N·m for each kilogram of the scene, and as a share of the same source's largest force.
_LEAST_PER_KILOGRAM, _LEAST_SHARE = 1e-19, 1e-12
_STRAYED = 1.0  # km above or below the reference


def environment_sections(info: RunInfo, tracks: Tracks) -> Iterator[Section]:
    if info.wrench_sources:
        yield _disturbances(info, tracks)
    if info.epoch is not None:
        charts = [
            Chart(title, unit, (curve_of("", points[:, 0]),))
            for kind, title, unit in (("altitude", "Altitude", "km"), ("air_density", "Air density", "kg/m³"))
            for points in tracks[kind].values()
            if points[..., 1].any()
        ]
        if own := _own_altitudes(tracks):
            charts += colored([Chart("Altitude of each model", "km", tuple(map(curve_of, own, own.values())))])
        yield Section(
            "Orbit",
            "At LVLH's origin, unless a chart names the models. Altitude is above the WGS-84 ellipsoid.",
            charts,
            needs="/Orbit*",
        )
    places = (("eclipse_fraction", "Share of the Sun that the Earth hides", ""), ("magnetic_field", "Field", "µT"))
    if charts := colored(
        Chart(title, unit, tuple(curve_of(model, points[:, 0]) for model, points in tracks[kind].items()))
        for kind, title, unit in places
    ):
        yield Section("Eclipse and magnetic field", "At each model's centre of mass. The field is IGRF-14.", charts)


def altitude_cards(tracks: Tracks) -> dict[str, str]:
    """The reference's altitude stands for the models' only while they stay near it."""
    own = _own_altitudes(tracks)
    is_left = bool(own) or any(np.abs(points[..., 1]).max() > 1e3 * _STRAYED for points in tracks["position"].values())
    heights = {}
    if own:
        whose = next(iter(own)) if len(own) == 1 else f"{len(own)} models"
        heights[f"Altitude of {whose}"] = np.concatenate(list(own.values()))[:, 1]
    for points in tracks["altitude"].values():
        heights["Altitude of the reference" if is_left else "Altitude"] = points[..., 1]
    return {
        title: " to ".join(dict.fromkeys(f"{height:,.0f}" for height in (each.min(), each.max()))) + " km"
        for title, each in heights.items()
    }


def _own_altitudes(tracks: Tracks) -> dict[str, Array]:
    """Return each model's times and altitudes in km, unless the reference's would do for all."""
    own = {model: points[:, 0] * (1, 1e-3) for model, points in tracks["own_altitude"].items()}
    is_same = bool(tracks["altitude"]) and all(
        np.abs(points[:, 1] - np.interp(points[:, 0], *reference[:, 0, :2].T)).max() <= _STRAYED
        for reference in tracks["altitude"].values()
        for points in own.values()
    )
    return {} if is_same else own


def _disturbances(info: RunInfo, tracks: Tracks) -> Section:
    groups: dict[str, list[str]] = defaultdict(list)  # a link, with its pieces
    for link in dict.fromkeys(link for source in info.wrench_sources for link in tracks[source]):
        groups[info._pieces.get(link, link)].append(link)
    beams = {link for craft in info._crafts for link in craft.beams}
    labels = {link: label + ", one section" * (link in beams) for link, label in short_labels(groups).items()}
    mass, charts, peaks = sum(model.mass for model in info.models), [], []
    for source in (source for source in info.wrench_sources if tracks[source]):
        links, name = tracks[source], source if SCOPE in source else source.replace("_", " ").capitalize()
        largest_force = max(peak_of(points[:, 0, 1]) for points in links.values())
        least = max(_LEAST_PER_KILOGRAM * mass, _LEAST_SHARE * largest_force)
        for index, (part, unit) in enumerate((("force", "N"), ("torque", "N·m"))):
            finest = {link: both[index] for link, both in tracks.peaks.wrenches.get(source, {}).items()}
            tops = {link: max(peak_of(each[:, index, 1]), finest.get(link, 0.0)) for link, each in links.items()}
            most_loaded = {
                labels[link]: max(recorded, key=tops.__getitem__)
                for link, group in groups.items()
                if (recorded := [each for each in group if each in links])
            }
            curves = tuple(curve_of(label, links[link][:, index]) for label, link in most_loaded.items())
            charts.append(Chart(f"{name} {part}", unit, curves, least, is_magnitude=True))
            peaks.append({label: charts[-1].denoised(tops[link]) for label, link in most_loaded.items()})
    rows: list[list[Cell]] = [[label, *(column.get(label, "") for column in peaks)] for label in labels.values()]
    table = Table("Peaks", ["Link", *(chart.quantity for chart in charts)], rows)
    caption = "The size of the force on each link, and of the torque about its centre of mass."
    if "plume" in info.wrench_sources:
        caption += " A plume's pulses can fall between the samples of its curves, but the table has their peaks."
    caption += " A beam has those of its most loaded section, and not their sum." * bool(beams)
    return Section("Disturbances", caption, colored(charts), table, needs="each link's wrench topics")
