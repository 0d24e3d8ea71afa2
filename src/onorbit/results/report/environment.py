"""The report's sections on disturbances and the orbit."""

from collections.abc import Iterator

from onorbit.model.description import SCOPE
from onorbit.results.report.markup import Cell, Table
from onorbit.results.report.sections import Chart, Section, colored, curve_of, peak_of, short_labels
from onorbit.results.report.tracks import Tracks
from onorbit.results.run_info import RunInfo

# Less is rounding: in N and N·m for each kilogram of the scene, and as a share of the same source's largest force.
_LEAST_PER_KILOGRAM, _LEAST_SHARE = 1e-19, 1e-12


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
        yield Section("Orbit", "At LVLH's origin. Altitude is above the WGS-84 ellipsoid.", charts, needs="/Orbit*")


def _disturbances(info: RunInfo, tracks: Tracks) -> Section:
    labels = short_labels(dict.fromkeys(link for source in info.wrench_sources for link in tracks[source]))
    mass, charts, peaks = sum(model.mass for model in info.models), [], []
    for source in (source for source in info.wrench_sources if tracks[source]):
        links, name = tracks[source], source if SCOPE in source else source.replace("_", " ").capitalize()
        largest_force = max(peak_of(points[:, 0, 1]) for points in links.values())
        least = max(_LEAST_PER_KILOGRAM * mass, _LEAST_SHARE * largest_force)
        for index, (part, unit) in enumerate((("force", "N"), ("torque", "N·m"))):
            curves = tuple(curve_of(labels[link], points[:, index]) for link, points in links.items())
            charts.append(Chart(f"{name} {part}", unit, curves, least, is_magnitude=True))
            finest = (tracks.peaks.wrenches.get(source, {}).get(link, (0.0, 0.0))[index] for link in links)
            both = zip(curves, finest, strict=True)
            peaks.append({curve.label: charts[-1].denoised(max(curve.peak, peak)) for curve, peak in both})
    rows: list[list[Cell]] = [[label, *(column.get(label, "") for column in peaks)] for label in labels.values()]
    table = Table("Peaks", ["Link", *(chart.quantity for chart in charts)], rows)
    caption = "The size of the force on each link, and of the torque about its centre of mass."
    if "plume" in info.wrench_sources:
        caption += " A plume's pulses can fall between the samples of its curves, but the table has their peaks."
    return Section("Disturbances", caption, colored(charts), table, needs="each link's wrench topics")
