"""Turns a section, or the cameras' frames, into HTML."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

from onorbit.results.report.drawing import MAX_GREY, TimeAxis, plot_of
from onorbit.results.report.markup import Cell, Table, data_uri, figure_html, legend_html, number_text, table_html
from onorbit.results.report.optical import Strip
from onorbit.results.report.sections import GREY, Chart, Section


def pictures_html(shown: Sequence[Strip]) -> str:
    def figure(strip: Strip) -> str:
        frames = "".join(
            f'<div><img alt="{escape(strip.topic)} at {frame.caption}" src="{data_uri("image/jpeg", frame.jpeg)}">'
            f"{frame.caption}</div>"
            for frame in strip.frames
        )
        title = f"<figcaption>{escape(strip.topic)} <small>{strip.caption}</small></figcaption>"
        return f'<figure class="wide">{title}<div class="frames">{frames}</div></figure>'

    return f'<p>Frames and scans, spread over the run.</p><div class="charts">{"".join(map(figure, shown))}</div>'


def section_html(section: Section, time: TimeAxis) -> str:
    if not section.charts:
        return f"<p>Nothing to plot. It needs {escape(section.needs)} in the recording.</p>"
    time = replace(time, span=section.span or time.span)
    drawn = [chart for chart in section.charts if not chart.is_steady]
    # Charts go two to a row, and the first of an odd number has a row to itself.
    figures = (_chart_html(chart, time, index == 0 and len(drawn) % 2 == 1) for index, chart in enumerate(drawn))
    tables = [_steady_table(chart for chart in section.charts if chart.is_steady), *filter(None, [section.table])]
    tables += section.more_tables
    warnings = "".join(f'<p class="reason warning">{escape(text)}</p>' for text in section.warnings)
    charts = f'<div class="charts">{"".join(figures)}</div>'
    return f"<p>{escape(section.caption)}</p>{warnings}{charts}{''.join(map(table_html, tables))}"


def _chart_html(chart: Chart, time: TimeAxis, is_wide: bool) -> str:
    colors = {curve.label: curve.color for curve in chart.curves if curve.label and curve.color != GREY}
    if others := sum(curve.color == GREY for curve in chart.curves):
        colors[f"{MAX_GREY} of {others} others" if others > MAX_GREY else f"{others} more"] = GREY
    return figure_html(chart.title, plot_of(chart, time), legend_html(colors), is_wide=is_wide)


def _steady_table(charts: Iterable[Chart]) -> Table:
    rows: list[list[Cell]] = []
    for chart in (chart for chart in charts if not chart.plane and chart.frequencies is None):
        values = {curve.label: chart.denoised(curve.y[0]) for curve in chart.curves if curve.color != GREY}
        listed = ", ".join(f"{label} = {number_text(value)}" for label, value in values.items())
        is_zero = not any(chart.denoised(curve.y[0]) for curve in chart.curves)
        rows.append([chart.quantity, "0" if is_zero else listed, chart.change])
    return Table("Steady, so not plotted", ("Quantity", "Value", "Largest change"), rows)
