import psutil
import pytest
import trimesh
from scenes import link, robot

import onorbit
from tests.campaign.project import CONTROLLER, MODEL, SWEEP, write


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Its files are named in every way there is: relative, absolute, through a link and through ROS's search path."""
    folder = tmp_path_factory.mktemp("driver") / "project"
    parts = folder / "workspace" / "src" / "some_folder"
    write(parts / "package.xml", "<package><name>parts</name></package>")
    write(parts / "wheel.xacro", robot(link("wheel", 2)))
    for name, size in (("small", 1), ("large", 3), ("panel", 0.5)):
        trimesh.creation.box([size] * 3).export(parts / f"{name}.stl")
    (folder / "linked").symlink_to(parts)
    write(folder / "models" / "craft.urdf.xacro", MODEL.format(project=folder))
    write(folder / "orbit.yaml", {"semi_major_axis": 6700, "inclination": 35})
    for name, text in (("pilot.py", CONTROLLER), ("counter.py", "calls = []"), ("gain.txt", "0.1")):
        write(folder / "code" / name, text)
    scenario = {
        "duration": 2,
        "orbit": str(folder / "orbit.yaml"),
        "models": [{"name": "craft", "file": "../models/craft.urdf.xacro"}],
        "controllers": [{"python": f"{folder}/code/pilot.py:Pilot", "rate": 10}],
        "requirements": [{"name": "<i>near</i>", "measure": "distance", "of": "craft", "below": 2}],
    }
    write(folder / "study" / "scenario.yaml", scenario)
    write(folder / "study" / "sweep.yaml", SWEEP)
    return folder


@pytest.fixture(scope="session")
def surroundings(project):
    return {"ROS_PACKAGE_PATH": str(project / "workspace"), "BUS_MASS": "10"}


@pytest.fixture
def study(project, surroundings, monkeypatch):
    for name, value in surroundings.items():
        monkeypatch.setenv(name, value)
    return project / "study"


@pytest.fixture(scope="session")
def first(project, surroundings, tmp_path_factory):
    listening = set()

    def progress(done, _):
        listening.update(one.laddr.ip for one in psutil.Process().net_connections() if one.status == "LISTEN")

    with pytest.MonkeyPatch.context() as patch:
        for name, value in surroundings.items():
            patch.setenv(name, value)
        result = onorbit.sweep(project / "study", tmp_path_factory.mktemp("first"), workers=1, progress=progress)
    assert listening == {"127.0.0.1"}
    return result
