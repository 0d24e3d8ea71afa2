"""Lays a run's report out."""

import math
import os
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.base.replacing import replacing
from onorbit.parts.topics import LOGGED
from onorbit.results.commands import COMMAND
from onorbit.results.events import list_events
from onorbit.results.recording import Recording, read_recording
from onorbit.results.report.actuators import actuator_sections
from onorbit.results.report.comparison import comparison_sections, name_beside
from onorbit.results.report.control import control_sections
from onorbit.results.report.drawing import TimeAxis
from onorbit.results.report.environment import altitude_cards, environment_sections
from onorbit.results.report.estimates import estimate_sections
from onorbit.results.report.flexure import Vibrations, flexure_sections
from onorbit.results.report.joints import joint_sections
from onorbit.results.report.loads import loads_html
from onorbit.results.report.markup import Badge, Table, cards_html, page_html, table_html
from onorbit.results.report.mission import compared_requirements_table, requirements_table, verdict_of
from onorbit.results.report.motion import attitude_section, momentum_section, path_section
from onorbit.results.report.optical import strips
from onorbit.results.report.section_markup import pictures_html, section_html
from onorbit.results.report.sections import Section
from onorbit.results.report.sensors import sensor_sections
from onorbit.results.report.signals import signal_sections
from onorbit.results.report.timeline import timeline_html
from onorbit.results.report.tracks import Tracks
from onorbit.results.report.verification import verification_html
from onorbit.results.run_folder import REPORT
from onorbit.results.variants import read_variants
from onorbit.results.verification import read_verification


def write_report(folder_or_file: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Path:
    """Write the report, by default beside the recording, and return its path."""
    recording = read_recording(folder_or_file)
    path = recording.path.with_name(REPORT) if out is None else Path(out).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("is not the name of an HTML file", Location(path), "Give a name that ends in .html.")
    # Even a state that has diverged is drawn.
    with np.errstate(all="ignore"), recording._reader.keeping_chunks():
        page = _page(recording, Tracks(recording))
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return path


def _page(recording: Recording, tracks: Tracks) -> str:
    info, outcome = recording.info, recording.outcome
    end_time = outcome.end_time if outcome else tracks.end_time
    events, variants = list_events(recording), read_variants(recording)
    phases = [(event.time, event.end or event.time) for event in events if event.kind == "phase"]
    time, verification = TimeAxis((info.start_time, end_time), phases), read_verification(recording.path.parent)
    sections = {"Verification": verification_html(verification)} if verification else {}
    sections |= {"Cameras and lidars": pictures_html(shown)} if (shown := strips(recording)) else {}
    sections |= {"Loads": loads} if (loads := loads_html(tracks.peaks)) else {}
    sections |= {section.title: section_html(section, time) for section in _sections(recording, variants, tracks)}
    sections["Set-up"] = _setup_html(recording)

    grade, summary = verdict_of(outcome, {name: each.outcome for name, each in variants.items()}, verification)
    summary += cards_html(_cards(recording, tracks, end_time)) + timeline_html(events, time.span)
    if outcome:
        summary += table_html(requirements_table(outcome), open_rows=math.inf)
    if outcome and (ended := {name: each.outcome for name, each in variants.items() if each.outcome}):
        summary += table_html(compared_requirements_table({name_beside(variants, recording): outcome} | ended))
    versions = ", ".join(f"{name} {version}" for name, version in info.versions.items())
    return page_html(
        kind="report",
        name=info.name,
        started=info.started,
        verdict=Badge(grade, grade),
        summary_html=summary + _notes_html(recording),
        sections_html=sections,
        footer=f"{versions} · seed {info.seed}",
    )


def _sections(recording: Recording, variants: Mapping[str, Recording], tracks: Tracks) -> Iterator[Section]:
    """What the craft did comes first, then how it was driven and what it sensed, and then what acted on it."""
    vibrations = Vibrations(recording)
    yield from comparison_sections(recording, variants, tracks, vibrations)
    yield path_section(recording.info, tracks)
    yield attitude_section(recording.info, tracks)
    yield from joint_sections(recording, tracks)
    yield from flexure_sections(vibrations)
    yield from control_sections(recording)
    yield from estimate_sections(recording)
    yield from actuator_sections(recording)
    yield from sensor_sections(recording)
    yield from signal_sections(recording)
    yield momentum_section(recording.info, tracks)
    yield from environment_sections(recording.info, tracks)


def _cards(recording: Recording, tracks: Tracks, end_time: float) -> dict[str, str]:
    info, outcome, simulated = recording.info, recording.outcome, end_time - recording.info.start_time
    cards = {"Simulated": f"{simulated:,.10g} s", "Step": f"{info.step * 1000:g} ms"}
    is_complete = outcome is not None and outcome.status == "completed"
    if not is_complete and info.duration is not None and simulated < info.duration - info.step:
        cards["Simulated"] += f" of {info.duration:,.10g}"
    if outcome and outcome.wall_time > 0:
        speed = simulated / outcome.wall_time
        cards["Speed"] = f"{speed:,.{0 if speed >= 10 else 2}f} × real time"
    if info.medium != "vacuum":
        cards["Medium"] = info.medium
    elif info.epoch is None:
        cards["Orbit"] = "none"
    if info.epoch is not None:
        cards |= altitude_cards(tracks)
        cards["Epoch (UTC)"] = info.epoch[:16].replace("T", " ")
    whose = "Mass" if len(info.models) == 1 else f"Mass of {len(info.models)} models"
    cards[whose] = f"{sum(model.mass for model in info.models):,.6g} kg"
    return cards


def _notes_html(recording: Recording) -> str:
    outcome = recording.outcome
    later = (*outcome.notes, *(("solver", line) for line in outcome.summary)) if outcome else ()
    notes = sorted((*recording.info.notes, *later), key=lambda note: note[0] not in ("repaired", "warning"))
    if outcome and outcome.momentum_error and not outcome.momentum_error._is_zero:
        notes.append(("solver", f"Momentum had to be corrected by {outcome.momentum_error}."))
    if damage := recording._damage():
        notes.insert(0, ("warning", f"Reading the recording {damage}. The plots join up across what is missing."))
    if not notes:
        return ""
    items = (f'<li><span class="tag {kind}">{kind}</span><span>{escape(text)}</span></li>' for kind, text in notes)
    return f'<details open><summary>Notes ({len(notes)})</summary><ul class="notes">{"".join(items)}</ul></details>'


def _setup_html(recording: Recording) -> str:
    models = [(model.name, model.mass, model.links, model.joints) for model in recording.info.models]
    pieces = recording.info._pieces
    of_pieces = {name for name, topic in recording.topics.items() if topic.subjects and {*topic.subjects} <= {*pieces}}
    topics = [
        (
            topic.name,
            topic.type,
            topic.rate or {COMMAND: "as received", LOGGED: "as logged"}.get(topic.quantity, "once"),
        )
        for topic in recording.topics.values()
        if topic.name not in of_pieces
    ]
    if of_pieces:
        topics.append((f"and {len(of_pieces)} for the pieces of flexible links", "", ""))
    return (
        table_html(Table("Models", ("Model", "Mass (kg)", "Links", "Moving joints"), models))
        + table_html(Table("Recorded topics", ("Topic", "Type", "Rate (Hz)"), topics))
        + f"<details><summary>Resolved scenario</summary><pre>{escape(recording.info.scenario)}</pre></details>"
    )
