"""What two wings of six modes each and a sloshing tank cost on ETS-VII, against the same craft when it is rigid.

The example's model gets two wing links of 70 kg. Each has two modes out of its plane, two in it and two of twisting,
from 0.2 to 3.8 Hz, with 0.5 % of damping. The whole manoeuvre is timed, with its jolts, at the default tolerance.
The target is for that. A last line has a looser one, at which a step needs no substeps, and what it changes.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from timing import Job, best_times, load, verdict

import onorbit

START, DURATION, ROUNDS = 680, 90, 9
WING = {"out_of_plane": 0.2, "in_plane": 0.6, "torsion": 1.0, "damping_ratio": 0.005, "count": 2}
LOOSER = {"tolerance": 1e-4}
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


def rigid_craft(model: Path, has_drag: bool) -> dict[str, Any]:
    return {"environment.drag": has_drag, "models.ets7.file": str(model), "models.ets7.tanks": [TANK]}


def flexure(slosh: dict[str, Any]) -> dict[str, Any]:
    return {"models.ets7.links": {"*_wing": {"wing": WING}}, "models.ets7.tanks": [TANK | {"slosh": slosh}]}


def costs(model: Path, has_drag: bool) -> list[bool]:
    rigid = rigid_craft(model, has_drag)
    jobs = {"rigid": manoeuvre(rigid)} | {name: manoeuvre(rigid | flexure(slosh)) for name, slosh in SLOSHES.items()}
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


def loosened(model: Path) -> None:
    rigid = rigid_craft(model, has_drag=False)
    flexible, paths = rigid | flexure(SLOSHES["a spring"]), []
    for overrides in (flexible, flexible | LOOSER):
        sim = load(onorbit.example_path("ets7"), overrides)
        tap = sim.device("ets7_north_wing_flexure").outputs["state"].tap(20)
        sim.advance(START + DURATION)
        paths.append(tap.drain().deflection)
    change = np.abs(paths[1] - paths[0]).max() / np.abs(paths[0]).max()
    times = best_times({"rigid": manoeuvre(rigid | LOOSER), "flexible": manoeuvre(flexible | LOOSER)}, ROUNDS)
    print(f"     with {LOOSER}, a spring and no drag: {times['flexible'] / times['rigid']:.3g};", end=" ")
    print(f"a wing's deflection changes by {change:.2g} of its peak")


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "winged.urdf.xacro")
        model.write_text(WINGED.format(onorbit.example_path("ets7").with_name("ets7.urdf.xacro")))
        passes = [*costs(model, has_drag=True), *costs(model, has_drag=False)]
        loosened(model)
    return all(passes)


if __name__ == "__main__":
    sys.exit(not main())
