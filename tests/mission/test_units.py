"""A demand on a device's field states that field's unit."""

import dataclasses

import numpy as np
import pytest
from scenes import load_quietly

import onorbit

_NO_UNIT = {
    *("time", "active", "saturated", "limited", "least_singular_value", "burns_left", "markers_seen", "innovation"),
    *("rejected", "ratio_y", "ratio_z", "ratio_y_sigma", "ratio_z_sigma", "orientation", "direction", "illumination"),
    "setpoint",
}


@pytest.mark.parametrize("name", ["cubesat", "detumble", "envisat"])
def test_every_number_of_the_examples_devices_has_a_unit(name):
    missing = set()
    for device in load_quietly(onorbit.example_path(name)).devices.values():
        output = next(iter(device.outputs.values()))
        for field in dataclasses.fields(sample := output.read()):
            values = np.asarray(getattr(sample, field.name))
            if values.dtype.kind == "f" and values.ndim < 2 and field.name not in {*_NO_UNIT, *output._units}:
                missing.add((type(device).__name__, field.name))
    assert missing == set()


def test_a_demand_states_it():
    demands = [
        {"name": "wheels", "of": "cubesat::wheels", "measure": "speed", "below": 500},
        {"name": "pointing", "of": "hold", "measure": "angle_error", "below": 0.1},
    ]
    sim = load_quietly(onorbit.example_path("cubesat"), {"requirements": demands})
    assert [each.demand for each in sim.mission.verdicts] == [
        "speed of cubesat::wheels ≤ 500 rad/s",
        "angle_error of hold ≤ 0.1 rad",
    ]
