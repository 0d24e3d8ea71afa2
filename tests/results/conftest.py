import json
import sys
from xml.sax.saxutils import quoteattr

import pytest

import onorbit
from onorbit.cli.main import main
from onorbit.results.run import run

LINKS = ("base", "=1+1", "<script>alert(1)</script>", "tool")
JOINTS = (("-elbow", "continuous"), ('@slide,"x"', "prismatic"), ("mount", "fixed"))


def _urdf():
    body = (
        '<inertial><origin xyz="0.2 0 0.1"/><mass value="9"/><inertia ixx="2" iyy="3" izz="4" ixy="0" ixz="0" iyz="0"/>'
        '</inertial><collision><geometry><box size="0.3 0.2 0.1"/></geometry></collision>'
    )
    links = [f"<link name={quoteattr(name)}>{body}</link>" for name in LINKS]
    joints = [
        f'<joint name={quoteattr(name)} type="{kind}">'
        f"<parent link={quoteattr(parent)}/><child link={quoteattr(child)}/>"
        '<origin xyz="0.5 0.1 0" rpy="0.3 0.2 0.1"/><axis xyz="0 0 1"/>'
        '<limit lower="-50" upper="50" effort="10" velocity="10"/><dynamics damping="0.5"/></joint>'
        for (name, kind), parent, child in zip(JOINTS, LINKS, LINKS[1:], strict=False)
    ]
    return f'<robot name="arm">{"".join(links + joints)}</robot>'


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `onorbit` in an empty folder, and returns its exit status and all that it printed."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["onorbit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return call


@pytest.fixture(scope="session")
def scenario(tmp_path_factory):
    """A tumbling arm with awkward names, in an eccentric orbit."""
    folder = tmp_path_factory.mktemp("scenario")
    (folder / "arm.urdf").write_text(_urdf())
    model = {"name": "sat", "file": "arm.urdf", "position": [1, -5, 2], "angular_velocity": [0.01, 0.02, -0.03]}
    orbit = {"semi_major_axis": 7000, "eccentricity": 0.01, "inclination": 35, "right_ascension_ini": 40}
    orbit |= {"argument_of_perigee_ini": 60, "mean_anomaly_ini": 0, "publish_orbit_parameters": True}
    content = {"format": 1, "duration": 4.03, "orbit": orbit, "environment": {"drag": False}}
    (folder / "tumble.yaml").write_text(
        json.dumps(content | {"models": [model | {"joint_velocities": {"-elbow": 0.2}}]})
    )
    return folder / "tumble.yaml"


@pytest.fixture(scope="session")
def finished(scenario, tmp_path_factory):
    """That scenario's simulation at its end, and the result of running it."""
    sim = onorbit.load(scenario)
    return sim, run(sim, tmp_path_factory.mktemp("run"))
