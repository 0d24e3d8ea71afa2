"""Small models and scenarios, written on the fly."""

import json
import tempfile
import warnings
from pathlib import Path

import numpy as np

import onorbit

LOW_ORBIT = {"semi_major_axis": 6928.137, "inclination": 35}
MEAN_MOTION = (3.986004418e14 / 6928137.0**3) ** 0.5


def numbers(values):
    return " ".join(repr(float(value)) for value in np.ravel(values))


def link(name, mass=1.0, inertia=(0.1, 0.1, 0.1), center=(0, 0, 0), shape=None, shape_at=(0, 0, 0), inner=""):
    """A URDF link. `inertia` is three moments or a matrix, and `shape` a geometry such as '<sphere radius="1"/>'."""
    matrix = np.diag(inertia) if np.ndim(inertia) == 1 else np.asarray(inertia)
    entries = " ".join(f'i{"xyz"[i]}{"xyz"[j]}="{float(matrix[i, j])!r}"' for i in range(3) for j in range(i, 3))
    inertial = (
        f'<inertial><origin xyz="{numbers(center)}"/><mass value="{float(mass)!r}"/><inertia {entries}/></inertial>'
    )
    solid = f'<collision><origin xyz="{numbers(shape_at)}"/><geometry>{shape}</geometry></collision>' if shape else ""
    return f'<link name="{name}">{inertial if mass else ""}{solid}{inner}</link>'


def joint(name, parent, child, kind="continuous", xyz=(0, 0, 0), rpy=(0, 0, 0), axis=(0, 0, 1), inner=""):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{numbers(xyz)}" rpy="{numbers(rpy)}"/><axis xyz="{numbers(axis)}"/>{inner}</joint>'
    )


def limit(lower=-100, upper=100, effort=1e6, velocity=1e3):
    return f'<limit lower="{lower}" upper="{upper}" effort="{effort}" velocity="{velocity}"/>'


def robot(*parts):
    return '<robot name="craft">\n' + "\n".join(parts) + "\n</robot>"


def rotor(inertia=0.5, inner="", kind="continuous"):
    """One joint `j`, fixed to the world, that moves this inertia or mass."""
    wheel = link("wheel", inertia, [inertia] * 3)
    return robot('<link name="world"/>', wheel, joint("j", "world", "wheel", kind, inner=inner))


def write_scenario(folder, *models, **keys):
    """Write a scenario. A model, or the world, is its XML, or a dict whose `xml` is. The first is named `craft`."""
    folder, entries = Path(folder), []
    for index, model in enumerate(models):
        entry = {"name": f"craft{index or ''}"} | ({"xml": model} if isinstance(model, str) else model)
        if "xml" in entry:
            entry["file"] = f"model{index}.xml"
            (folder / entry["file"]).write_text(entry.pop("xml"))
        entries.append(entry)
    if isinstance(keys.get("world"), str):
        (folder / "scene.world").write_text(keys["world"])
        keys["world"] = {"file": "scene.world"}
    text = json.dumps({"format": 1, "models": entries, **keys}, indent=1, default=lambda v: np.asarray(v).tolist())
    (folder / "scenario.yaml").write_text(text)
    return folder / "scenario.yaml"


def load_quietly(path, overrides=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", onorbit.OnorbitWarning)
        return onorbit.load(path, overrides)


def simulate(*models, **keys):
    """Load such a scenario. It is in free space unless it is given an `orbit`. Warnings are left in `notes`."""
    with tempfile.TemporaryDirectory() as folder:
        return load_quietly(write_scenario(folder, *models, **keys))


def history(sim, seconds, rate=100):
    tap = sim.tap(rate)
    sim.advance(seconds)
    tap.close()
    return tap.drain()


def notes_text(sim):
    return "\n".join(map(str, sim.notes))


def angle_between(first, second):
    """Of two quaternions, in rad."""
    return 2 * min(np.linalg.norm(np.subtract(first, second)), np.linalg.norm(np.add(first, second)))


def sdf_link(name, xyz=(0, 0, 0), mass=1.0, center=(0, 0, 0), inner=""):
    moments = "".join(f"<{key}>{0.1 * mass}</{key}>" for key in ("ixx", "iyy", "izz"))
    inertial = f"<pose>{numbers(center)} 0 0 0</pose><mass>{mass}</mass><inertia>{moments}</inertia>"
    return f'<link name="{name}"><pose>{numbers(xyz)} 0 0 0</pose><inertial>{inertial}</inertial>{inner}</link>'


def sdf_joint(name, parent, child, kind="revolute", xyz=(0, 0, 0), axis=(0, 0, 1), in_axis="", inner=""):
    direction = f"<axis><xyz>{numbers(axis)}</xyz>{in_axis}</axis>" if kind not in ("fixed", "ball") else ""
    ends = f"<parent>{parent}</parent><child>{child}</child><pose>{numbers(xyz)} 0 0 0</pose>"
    return f'<joint name="{name}" type="{kind}">{ends}{direction}{inner}</joint>'


def sdf_model(*parts):
    return '<sdf version="1.11"><model name="craft">\n' + "\n".join(parts) + "\n</model></sdf>"


def four_bar():
    """A crank of 0.3 m and a rocker of 0.8 m, 1 m apart on a free frame."""
    return sdf_model(
        sdf_link("frame", mass=200, center=(0.5, 0, 0)),
        sdf_link("crank", center=(0, 0.15, 0)),
        sdf_link("coupler", (0, 0.3, 0), center=(0.5, 0.25, 0)),
        sdf_link("rocker", (1, 0, 0), center=(0, 0.4, 0)),
        sdf_joint("drive", "frame", "crank", in_axis="<limit><effort>200</effort></limit>"),
        sdf_joint("pin", "crank", "coupler"),
        sdf_joint("pivot", "frame", "rocker"),
        sdf_joint("closer", "coupler", "rocker", xyz=(0, 0.8, 0)),
    )
