"""How the cost of a step grows with the length of a servoed chain, beside that of MuJoCo's bare RK4 step."""

import sys
import tempfile
from pathlib import Path

from timing import bare_steps, best_times, load, verdict

import onorbit

LENGTHS, STEPS = (30, 100, 300), 20


def chain(joints: int) -> onorbit.Simulation:
    def link(name: int, mass: float) -> str:
        moments = " ".join(
            f'i{axes}="{0.015 * mass * (axes[0] == axes[1])}"' for axes in ["xx", "yy", "zz", "xy", "xz", "yz"]
        )
        inertial = f'<origin xyz="0.15 0 0"/><mass value="{mass}"/><inertia {moments}/>'
        return f'<link name="l{name}"><inertial>{inertial}</inertial></link>'

    def joint(child: int) -> str:
        ends, axis = f'<parent link="l{child - 1}"/><child link="l{child}"/>', ("0 1 0", "0 0 1")[child % 2]
        return f'<joint name="j{child}" type="continuous">{ends}<origin xyz="0.3 0 0"/><axis xyz="{axis}"/></joint>'

    parts = [link(0, 2000), *(link(index, 2) + joint(index) for index in range(1, joints + 1))]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "chain.urdf").write_text(f'<robot name="chain">{"".join(parts)}</robot>')
        model = "{file: chain.urdf, servos: {'*': {}}, angular_velocity: [0, 0, 0.01]}"
        Path(folder, "scenario.yaml").write_text(f"models: [{model}]")
        return load(Path(folder, "scenario.yaml"))


def main() -> bool:
    costs = []
    for joints in LENGTHS:
        sim = chain(joints)
        sim.advance(0.5)
        times = best_times({"bare": bare_steps(sim, STEPS), "own": lambda sim=sim: sim.advance(STEPS * sim.step)}, 7)
        costs.append(times)
        own, bare = (times[name] / STEPS * 1e6 for name in ("own", "bare"))
        print(f"     {joints} joints: {own:.0f} µs, which is {own / bare:.2f} × bare")
    own, bare = (costs[-1][name] / costs[0][name] for name in ("own", "bare"))
    detail = f"from {LENGTHS[0]} to {LENGTHS[-1]} joints, {own:.0f} × against {bare:.0f} ×"
    return verdict("growth / that of bare mj_step", own / bare, 1.25, detail)


if __name__ == "__main__":
    sys.exit(not main())
