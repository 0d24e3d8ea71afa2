"""Load time and memory from 100 to 1,000 links, as URDF and as SDF. Each may be a fifth above linear."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import best_times, load, verdict

SMALL, LARGE, LIMIT = 100, 1000, 12.0
BOX = {"urdf": '<box size="0.2 0.2 0.2"/>', "sdf": "<box><size>0.2 0.2 0.2</size></box>"}

# Resident memory, as Linux reports it, that a model adds once every library and kernel is in place.
MEMORY_PROBE = """
import sys, warnings, onorbit
warnings.simplefilter("ignore")
def resident(): return int(open("/proc/self/statm").read().split()[1])
warm = onorbit.load(sys.argv[1]); before = resident()
sim = onorbit.load(sys.argv[2]); print(resident() - before)
"""


def random_tree(count: int, kind: str) -> str:
    rng, parts = np.random.default_rng(0), []
    for index in range(count):
        parent, xyz = f"l{rng.integers(max(index, 1))}", " ".join(map(str, rng.normal(0, 1, 3)))
        solid = f"<collision name='c'><geometry>{BOX[kind]}</geometry></collision>"
        if kind == "urdf":
            inertia = '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
            parts.append(f'<link name="l{index}"><inertial><mass value="1"/>{inertia}</inertial>{solid}</link>')
            ends = f'<parent link="{parent}"/><child link="l{index}"/><origin xyz="{xyz}"/>'
        else:
            pose = f'<pose relative_to="{parent}">{xyz} 0 0 0</pose>' if index else ""
            parts.append(f'<link name="l{index}">{pose}{solid}</link>')
            ends = f"<parent>{parent}</parent><child>l{index}</child><axis><xyz>1 0 0</xyz></axis>"
        if index:
            parts.append(f'<joint name="j{index}" type="continuous">{ends}</joint>')
    body = "\n".join(parts)
    return (
        f'<robot name="t">{body}</robot>'
        if kind == "urdf"
        else f'<sdf version="1.9"><model name="t">{body}</model></sdf>'
    )


def write(folder: Path, count: int, kind: str) -> Path:
    (folder / f"{count}.{kind}").write_text(random_tree(count, kind))
    scenario = folder / f"{count}.{kind}.yaml"
    scenario.write_text(json.dumps({"orbit": {"semi_major_axis": 6900}, "models": [{"file": f"{count}.{kind}"}]}))
    return scenario


def pages_added(warm_up: Path, scenario: Path) -> int:
    return int(subprocess.check_output([sys.executable, "-c", MEMORY_PROBE, warm_up, scenario]))


def main() -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        for kind in BOX:
            tiny, small, large = (write(Path(folder), count, kind) for count in (3, SMALL, LARGE))
            times = best_times({"small": lambda path=small: load(path), "large": lambda path=large: load(path)}, 4)
            detail = f"{times['small']:.2f} s and {times['large']:.2f} s"
            passed &= verdict(f"{kind} load time", times["large"] / times["small"], LIMIT, detail)
            # A small model fits partly in memory that was free already, so compare what further links add.
            middle = write(Path(folder), (SMALL + LARGE) // 2, kind)
            pages = [pages_added(tiny, scenario) for scenario in (small, middle, large)]
            detail = ", ".join(f"{count * 4096 / 1e6:.1f} MB" for count in pages)
            first, second = np.diff(pages)
            passed &= verdict(f"{kind} memory, last 450 links / 450 before", second / first, LIMIT / 10, detail)
    return passed


if __name__ == "__main__":
    sys.exit(not main())
