"""What two wings of six modes each and a sloshing tank cost on ETS-VII, against the same craft when it is rigid.

The example's model gets two wing links of 70 kg. Each has two modes out of its plane, two in it and two of twisting,
from 0.2 to 3.8 Hz, with 0.5 % of damping. The whole manoeuvre is timed, with its jolts, at the default tolerance.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import Job, best_times, load, verdict

import onorbit

START, DURATION, ROUNDS = 680, 90, 9
WING = {"out_of_plane": 0.2, "in_plane": 0.6, "torsion": 1.0, "damping_ratio": 0.005, "count": 2}
TANK = {"name": "fuel", "propellant": 200, "position": [0.2, 0, -0.3]}
SLOSHES = {
    "a spring": {"mass_fraction": 0.6, "frequency": 0.12, "damping_ratio": 0.02},
    "a pendulum": {"shape": "sphere", "radius": 0.45},
}

WINGED = """<robot name="ets7" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:include filename="{}"/>
<xacro:macro name="wing" params="name side">
  <link name="${{name}}"><inertial><origin xyz="5.1 0 0"/><mass value="70"/>
    <inertia ixx="33.6" iyy="319.4" izz="353" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="${{name}}_root" type="fixed"><parent link="base_link"/><child link="${{name}}"/>
    <origin xyz="0 ${{side}} 0" rpy="${{side * 0.6}} 0 ${{side * pi / 2}}"/></joint>
</xacro:macro>
<xacro:wing name="north_wing" side="1"/><xacro:wing name="south_wing" side="-1"/></robot>"""


def manoeuvre(overrides: dict[str, Any]) -> Job:
    sim = load(onorbit.example_path("ets7"), overrides)
    sim.advance(START)
    start = sim.snapshot()

    def job() -> None:
        sim.restore(start)
        sim.advance(DURATION)

    return job


def costs(model: Path, has_drag: bool) -> list[bool]:
    rigid = {"environment.drag": has_drag, "models.ets7.file": str(model), "models.ets7.tanks": [TANK]}
    jobs = {"rigid": manoeuvre(rigid)}
    for name, slosh in SLOSHES.items():
        changes = {"models.ets7.links": {"*_wing": {"wing": WING}}, "models.ets7.tanks": [TANK | {"slosh": slosh}]}
        jobs[name] = manoeuvre(rigid | changes)
    times = {name: seconds / DURATION * 1e4 for name, seconds in best_times(jobs, ROUNDS).items()}  # µs for 10 ms
    return [
        verdict(
            f"wings and {name} / rigid, {'with' if has_drag else 'without'} drag",
            times[name] / times["rigid"],
            1.5,
            f"{times[name]:.1f} and {times['rigid']:.1f} µs a step",
        )
        for name in SLOSHES
    ]


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "winged.urdf.xacro")
        model.write_text(WINGED.format(onorbit.example_path("ets7").with_name("ets7.urdf.xacro")))
        return all([*costs(model, has_drag=True), *costs(model, has_drag=False)])


if __name__ == "__main__":
    sys.exit(not main())
