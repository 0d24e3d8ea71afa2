"""Makes a hand yield to what its wrist feels, as a mass on a spring and a damper would.

M·ẍ + D·ẋ + K·x = felt + wanted, along and about each axis of the reference, which is then moved by x.
"""

from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats
from onorbit.base.kernel import Callback, call, routine
from onorbit.base.vec import accumulate, cross, load, norm, store
from onorbit.control import motion as m
from onorbit.control.arm.arm import Arm
from onorbit.control.frame import TrackedFrame, locate_frame
from onorbit.control.guidance import guidance as g
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.probe import Probe
from onorbit.physics.scene import SAMPLE, TICK, Scene

MASS, DAMPING, STIFFNESS, WANTED = range(4)  # the rows of `terms`
END_GAIN = 4.0  # 1/s: the most speed for each unit of travel that is left


class Admittance(Component):
    """Attach it between the guidance, whose rows it changes, and the law."""

    shift: Discrete[Floats]  # x
    shift_rate: Discrete[Floats]
    reading: Discrete[Floats]  # the sensor's last
    arm: Arm
    guidance: g.Guidance
    terms: Discrete[FloatRows]
    travel: Floats  # the most that it yields: m, then rad
    sensor_frame: TrackedFrame
    sensor_period: int
    probe: Probe
    measure: int  # the address of the probe's hook
    sign: float  # turns a reading into what acts on the hand
    noise: Discrete[FloatRows]  # the sensor's, for a stretch of its samples
    precisions: Floats
    scratch: Floats
    is_fed: bool = False  # Python writes `reading` as each sample arrives

    def hooks(self) -> Sequence[Hook]:
        feeling = [] if self.is_fed else [Hook(SAMPLE, _feel, self.sensor_period)]
        return [*feeling, Hook(TICK, _give_way, self.guidance.period)]


@Callback
def _feel(scene: Scene, admittance: Admittance) -> None:
    probe, noise = admittance.probe, admittance.noise
    probe.count = 0
    call(admittance.measure, scene, probe)
    for part in range(6):
        value = probe.rows[0, part] + noise[(scene.tick // admittance.sensor_period - 1) % len(noise), part]
        precision = admittance.precisions[part]
        admittance.reading[part] = np.rint(value / precision) * precision if precision else value


@Callback
def _give_way(scene: Scene, admittance: Admittance) -> None:
    rows, arm = admittance.guidance.rows, admittance.arm
    if not arm.active:
        return
    sensor = locate_frame(scene, admittance.sensor_frame)
    hand, reference = m.read_motion(rows[g.ACTUAL]), m.read_motion(rows[g.REFERENCE])
    force = admittance.sign * m.rotate(sensor, load(admittance.reading, 0))
    torque = admittance.sign * m.rotate(sensor, load(admittance.reading, 3))
    torque += cross(sensor.position - hand.position, force)
    arm.force, arm.torque, arm.deflection = norm(force), norm(torque), norm(load(admittance.shift, 0))

    rotation = load(admittance.shift, 3)
    turn, spin = m.turned_by(rotation), m.spin_of(rotation, load(admittance.shift_rate, 3))
    yielded = m.Motion(load(admittance.shift, 0), turn.imaginary, turn.real, load(admittance.shift_rate, 0), spin)
    g.write_reference(admittance.guidance, hand, m.compose(reference, yielded))

    store(admittance.scratch, 0, m.unrotate(reference, force))
    store(admittance.scratch, 3, m.unrotate(reference, torque))
    _advance(admittance, admittance.guidance.period * scene.step)
    for half in (0, 3):
        accumulate(rows[g.ACCELERATION], half, m.rotate(reference, load(admittance.scratch, half)))


@routine
def _advance(admittance: Admittance, span: float) -> None:
    """Replace the wrench in `scratch` by ẍ. The trapezoidal rule is stable whatever the terms are."""
    shifts, rates, terms = admittance.shift, admittance.shift_rate, admittance.terms
    for part in range(6):
        shift, rate, travel = shifts[part], rates[part], admittance.travel[part // 3]
        damping, stiffness = terms[DAMPING, part], terms[STIFFNESS, part]
        net = admittance.scratch[part] + terms[WANTED, part] - damping * rate - stiffness * (shift + span * rate / 2)
        acceleration = net / (terms[MASS, part] + span * damping / 2 + span * span * stiffness / 4)
        # It slows down towards the end of its travel.
        least, most = (END_GAIN * (-travel - shift) - rate) / span, (END_GAIN * (travel - shift) - rate) / span
        acceleration = min(max(acceleration, least), most)
        shifts[part], rates[part] = shift + span * (rate + span * acceleration / 2), rate + span * acceleration
        admittance.scratch[part] = acceleration
