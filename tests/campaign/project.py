"""The files of a small project to sweep."""

import json

# It depends on a neighbour that remembers, on a data file and on NumPy's global generator, and misbehaves on request.
CONTROLLER = """
import ctypes, os, re, sys, time
from pathlib import Path
import numpy as np
import counter

class Pilot:
    def __init__(self, fault="none"):
        self.fault, self.gain = fault, float(Path(__file__).with_name("gain.txt").read_text())
        counter.calls.append(1)

    def __call__(self, sim):
        print("chatter")
        sim.joint("craft::j").set_effort(self.gain * len(counter.calls) + np.random.rand())
        if sim.time > 0.5:
            if self.fault == "raise": raise ValueError("<b>boom</b>")
            if self.fault == "exit": sys.exit(3)
            if self.fault == "crash": ctypes.string_at(0)
            if self.fault == "hang": re.match("(a*)*b", "a" * 99)
            if self.fault == "slow": time.sleep(0.03)
"""
MODEL = """<robot name="craft" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find parts)/wheel.xacro"/>
  <xacro:arg name="hull" default="small"/>
  <link name="bus">
    <inertial><mass value="$(env BUS_MASS)"/><inertia ixx="1" iyy="2" izz="2.5" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="package://parts/$(arg hull).stl"/></geometry></collision>
    <collision><geometry><mesh filename="file://{project}/linked/panel.stl"/></geometry></collision>
  </link>
  <joint name="j" type="continuous"><parent link="bus"/><child link="wheel"/></joint>
</robot>"""
SWEEP = {
    "scenario": "scenario.yaml",
    "runs": 5,
    "grid": {"models.craft.args.hull": ["small", "large"]},
    "vary": {
        "models.craft.links.*.mass_scale": {"type": "uniform", "within": 0.2},
        "models.craft.velocity": {"type": "direction", "length": [0.5, 1.5]},
        "orbit.inclination": {"type": "normal", "sigma": 1},
    },
    "metrics": [{"name": take, "measure": "distance", "of": "craft", "take": take} for take in ("max", "mean", "rms")],
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def rows_of(result):
    return result.table.to_pylist()
