"""The report's sections on each model's path, attitude and momentum."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.results.report.sections import Chart, Curve, Section, colored, curve_of
from onorbit.results.report.tracks import Tracks
from onorbit.results.run_info import RunInfo

EULER_ANGLES = ("roll", "pitch", "yaw")
_EULER_LIMITS = (170.0, 80.0, 170.0)  # deg: beyond these they jump, though the body does not
# The least changes that are plotted.
_METRES, _DEGREES, _DEGREES_PER_SECOND = 1e-7, 1e-8, 1e-9
_MOMENTUM_PER_KILOGRAM = 1e-9  # m/s, and m²/s


def path_section(info: RunInfo, tracks: Tracks) -> Section:
    curves = []
    for name, points in tracks["path"].items():
        # The extremes of x and those of y, each as (time, x, y), merged in order of time.
        times, x, y = np.unique(np.concatenate([points[:, 0], points[:, 1][:, [0, 2, 1]]]), axis=0).T
        curves.append(Curve(name, y, x, times=times) if info.epoch else Curve(name, x, y, times=times))
    plane = ("y, along the track", "x, away from the Earth") if info.epoch else ("x", "y")
    path = Chart("In the x-y plane, from ○ to ●", "m", tuple(curves), _METRES, plane=plane)
    charts = [*_in_model_colors(info, [path]), *_vector_charts(info, "Position", "m", _METRES, tracks["position"])]
    axes = "x is radially outward, y along the track and z along the orbit's normal."
    caption = f"Each model's centre of mass. {axes if info.epoch else 'With no orbit, LVLH is at rest.'}"
    return Section("Path in LVLH", caption, charts, needs="/centerOfMass/*")


def attitude_section(info: RunInfo, tracks: Tracks) -> Section:
    caption = "The root link against LVLH. Roll, pitch and yaw are about its own axes as they were at the start."
    if not euler_angles_suit(_free(info, tracks["attitude"]).values()):
        caption = "The root link against LVLH. The turn is the least angle that leads back to the starting attitude."
    return Section("Base attitude", caption, attitude_charts(info, tracks), needs="/centerOfMass/*")


def attitude_charts(info: RunInfo, tracks: Tracks) -> list[Chart]:
    if euler_angles_suit((angles := _free(info, tracks["attitude"])).values()):
        turns = _vector_charts(info, "Turn of the base", "deg", _DEGREES, angles, EULER_ANGLES)
    else:
        curves = tuple(curve_of(name, points[:, 0]) for name, points in _free(info, tracks["angle"]).items())
        turns = _in_model_colors(info, [Chart("Turn of the base", "deg", curves)])
    rates = _free(info, tracks["angular_velocity"])
    return [*turns, *_vector_charts(info, "Angular velocity in LVLH's axes", "deg/s", _DEGREES_PER_SECOND, rates)]


def momentum_section(info: RunInfo, tracks: Tracks) -> Section:
    linear, angular = (_free(info, tracks[f"{kind}_momentum"]) for kind in ("linear", "angular"))
    least = _MOMENTUM_PER_KILOGRAM * min((model.mass for model in info.models if model.name in linear), default=0.0)
    charts = [
        *_vector_charts(info, "Linear momentum", "kg·m/s", least, linear),
        *_vector_charts(info, "Angular momentum", "kg·m²/s", least, angular),
    ]
    caption = "Of each whole model, in world axes. Angular momentum is about the model's centre of mass."
    return Section("Momentum", caption, charts, needs="/momentum/*")


def euler_angles_suit(attitudes: Iterable[Array]) -> bool:
    return not any((np.abs(points[..., 1]) > _EULER_LIMITS).any() for points in attitudes)


def _free(info: RunInfo, models: Mapping[str, Array]) -> Mapping[str, Array]:
    """Leave out the models that are held, unless all are."""
    held = {model.name for model in info.models if model.is_held}
    return {name: points for name, points in models.items() if name not in held} or models


def _in_model_colors(info: RunInfo, charts: Iterable[Chart]) -> list[Chart]:
    """The first models have the colours, so that they keep them from section to section."""
    return colored(charts, [model.name for model in sorted(info.models, key=lambda model: model.is_held)])


def _vector_charts(
    info: RunInfo, title: str, unit: str, resolution: float, models: Mapping[str, Array], axes: Sequence[str] = "xyz"
) -> list[Chart]:
    """One model's components share a chart. Several models share one chart for each component."""
    if len(models) == 1:
        ((name, points),) = models.items()
        title = title if len(info.models) == 1 else f"{name}: {title[0].lower()}{title[1:]}"
        return colored([Chart(title, unit, tuple(map(curve_of, axes, points.swapaxes(0, 1))), resolution)])
    charts = []
    for index, axis in enumerate(axes):
        curves = tuple(curve_of(name, points[:, index]) for name, points in models.items())
        charts.append(Chart(f"{title}, {axis}", unit, curves, resolution))
    return _in_model_colors(info, charts)
