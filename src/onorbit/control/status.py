"""How well a controller meets its targets. It is measured when it is read, and without navigation noise."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onorbit.base.block import Block, Floats, Ints, float_fields
from onorbit.base.kernel import Callback, call, clear, copy, inlined
from onorbit.base.vec import Vec, load, norm
from onorbit.control.frame import locate_frame
from onorbit.control.guidance import course as c
from onorbit.control.guidance import guidance as g
from onorbit.control.guidance.target import Target
from onorbit.control.motion import Motion, seen_from, unrotate
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.clock import Clock
from onorbit.physics.hooks import Component
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class Status:
    """Errors are the worst of any target's, along its controlled axes, and infinite while its frame is unknown."""

    time: float
    active: float  # 1 or 0
    position_error: float  # m, from the goal
    angle_error: float  # rad
    speed_error: float  # m/s, relative to the goal
    spin_error: float  # rad/s
    tracking_error: float  # m, from the reference that leads to the goal
    tracking_angle_error: float  # rad
    time_left: float  # s, until the reference has reached the goal and the goal has ended its path


ERROR_COUNT = len(dataclasses.fields(Status)) - 2
# The unit of each field that has one, in the status of any standard controller.
STATUS_UNITS = {
    **dict.fromkeys(("position_error", "tracking_error", "deflection", "position_sigma"), "m"),
    **dict.fromkeys(("distance", "client_distance", "passive_safety"), "m"),
    **dict.fromkeys(("angle_error", "tracking_angle_error", "facing_error", "base_turn", "angle_sigma"), "rad"),
    **dict.fromkeys(("speed_error", "speed_sigma", "delta_v", "delta_v_left"), "m/s"),
    **dict.fromkeys(("spin_error", "spin_sigma"), "rad/s"),
    **dict.fromkeys(("time_left", "next_burn", "age"), "s"),
    "force": "N",
    "torque": "N·m",
    "momentum": "N·m·s",
    "dipole": "A·m²",
    "residual": "pixels",
}


class Gauge(Block):
    guidance: g.Guidance
    progress: c.Progress  # scratch: a target that has not begun is planned here, as if it began now
    worst: Floats


class StatusProbe(Probe):
    law_numbers: Floats
    reported: Ints  # the places there of `active`, and of what the sample adds to `Status`
    gauge_function: int
    gauges: Ints  # addresses
    worst: Floats

    @property
    def measure(self) -> Callback:
        return _measure


def status_output(
    clock: Clock, law: Component, targets: Sequence[Target], sample: type[Status] = Status
) -> LoopOutput[Any]:
    """The law has a float named `active`, and one for each field that `sample` adds to `Status`."""
    added = [field.name for field in dataclasses.fields(sample)][2 + ERROR_COUNT :]
    numbers, reported = float_fields(law, ["active", *added])
    worst = np.zeros(ERROR_COUNT)
    gauges = [Gauge(guidance=target.guidance, progress=c.no_progress(), worst=worst) for target in targets]

    def make_probe() -> StatusProbe:
        width, addresses = len(dataclasses.fields(sample)) - 1, np.array([one.address for one in gauges], np.int64)
        return StatusProbe(
            width=width,
            law_numbers=numbers,
            reported=reported,
            gauge_function=_gauge.address,
            gauges=addresses,
            worst=worst,
        )

    return LoopOutput(clock, None, make_probe, lambda time, rows: sample(time, *rows.T))


@Callback
def _measure(scene: Scene, probe: StatusProbe) -> None:
    row = probe.rows[next_row(scene, probe)]
    clear(probe.worst)
    for gauge in probe.gauges:
        call(probe.gauge_function, scene, gauge)
    row[0] = probe.law_numbers[probe.reported[0]]
    copy(probe.worst, row[1:])
    for index in range(1, probe.reported.size):
        row[ERROR_COUNT + index] = probe.law_numbers[probe.reported[index]]


@Callback
def _gauge(scene: Scene, gauge: Gauge) -> None:
    guidance, course, progress, time = gauge.guidance, gauge.guidance.course, gauge.guidance.progress, scene.time
    frame, own = g.locate_target_frame(scene, guidance), locate_frame(scene, guidance.own)
    if g.must_plan(guidance):
        gauge.progress.stage, gauge.progress.began, progress = progress.stage, progress.began, gauge.progress
        g.begin(scene, guidance, progress, frame, own)
    here, goal = seen_from(frame, own), c.goal_at(course, progress, time)
    reference = c.reference_at(course, progress, time)
    errors = (
        _along(guidance, goal.position - here.position),
        _about(guidance, here, g.turn_error(guidance, here, goal)),
        _along(guidance, goal.velocity - here.velocity),
        _about(guidance, here, goal.spin - here.spin),
        _along(guidance, reference.position - here.position),
        _about(guidance, here, g.turn_error(guidance, here, reference)),
        c.time_left(course, progress, time),
    )
    for index in range(ERROR_COUNT):
        gauge.worst[index] = math.inf if progress.stage == c.WAITING else max(gauge.worst[index], errors[index])


@inlined
def _masked_length(vector: Vec, mask: Vec) -> float:
    return norm(Vec(mask.x * vector.x, mask.y * vector.y, mask.z * vector.z))


@inlined
def _along(guidance: g.Guidance, vector: Vec) -> float:
    return _masked_length(vector, load(guidance.controlled, 0))


@inlined
def _about(guidance: g.Guidance, own: Motion, vector: Vec) -> float:
    return _masked_length(unrotate(own, vector), load(guidance.controlled, 3))
