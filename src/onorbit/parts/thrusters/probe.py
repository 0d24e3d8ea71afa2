"""Copies the state of a model's thrusters out of the loop."""

from dataclasses import dataclass

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import IntRows
from onorbit.base.kernel import Callback
from onorbit.parts.thrusters import propeller_law, rocket_law
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class ThrusterSample:
    """One value for each thruster."""

    time: Array
    setpoint: Array  # as commanded, whatever a fault makes of it
    speed: Array  # rad/s of a propeller
    thrust: Array  # N along its axis. A rocket's is the mean over the last step
    torque: Array  # N·m about its axis, on its link
    impulse: Array  # N·s since time 0


class ThrusterProbe(Probe):
    propellers: propeller_law.Propellers
    rockets: rocket_law.Rockets
    members: IntRows  # (row of the commands, whether it is a rocket, row of its law)

    @property
    def measure(self) -> Callback:
        return _measure


def as_thruster_sample(time: Array, rows: Array) -> ThrusterSample:
    return ThrusterSample(time, *np.split(rows, 5, axis=1))


@Callback
def _measure(scene: Scene, probe: ThrusterProbe) -> None:
    sample, count = probe.rows[next_row(scene, probe)], len(probe.members)
    for index in range(count):
        command, is_rocket, row = probe.members[index]
        if is_rocket:
            speed, thrust, torque, impulse = 0.0, probe.rockets.thrust[row], 0.0, probe.rockets.impulse[row]
        else:
            speed, thrust, torque = probe.propellers.readings[row]
            impulse = probe.propellers.impulse[row]
        sample[index] = probe.rockets.commands.setpoint[command]
        sample[count + index], sample[2 * count + index] = speed, thrust
        sample[3 * count + index], sample[4 * count + index] = torque, impulse
