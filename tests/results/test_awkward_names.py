"""Whatever a user calls a thing, the name stays text: it is never markup, a formula or part of a path."""

import csv
import os

import pytest
from actuator_scenes import rocket, wheel
from lxml import html
from scenes import LOW_ORBIT, joint, link, load_quietly, robot, write_scenario

import onorbit
from onorbit.results.exports.tables import export

NAMES = ("<script>alert(1)</script>", "=1+1", "$x^$", '@a,"b";c')
_BALL = '<sphere radius="0.2"/>'


def run_with_everything_called(name, folder):
    in_xml = name.replace("<", "&lt;").replace('"', "&quot;").replace("$", "&#36;")
    xml = robot(link("base", 9, shape=_BALL), link(in_xml, shape=_BALL), joint(in_xml, "base", in_xml, xyz=(1, 0, 0)))
    camera = {"type": "camera", "link": name, "width": 8, "height": 6, "rate": 2}
    model = {
        "name": name,
        "xml": xml,
        "angular_velocity": [0.01, 0.02, 0.03],
        "joint_velocities": {name: 0.3},
        "sensors": {name: camera, f"{name} imu": {"type": "imu"}},
        "thrusters": [rocket(name, specific_impulse=200)],
        "tanks": [{"name": name, "propellant": 1}],
        "wheels": [wheel(name)],
    }
    path = write_scenario(
        folder,
        model,
        {"xml": robot(link("base")), "position": [0, 9, 0]},
        orbit=LOW_ORBIT,
        control={name: {"type": "rate_damping", "model": name}},
        phases=[{"name": name, "duration": 0.5}, {"name": "last"}],
        requirements=[{"name": name, "measure": "angular_speed", "of": name, "below": 1e-9}],
    )
    return onorbit.run(load_quietly(path.rename(folder / f"{name.replace('/', '')}.yaml")), folder / "run", 1)


@pytest.fixture(scope="module", params=NAMES)
def named(request, tmp_path_factory):
    return request.param, run_with_everything_called(request.param, tmp_path_factory.mktemp("names"))


def test_in_the_report(named):
    name, result = named
    page = html.fromstring(result.report.read_text(encoding="utf-8"))
    assert [name in script.text for script in page.xpath("//script")] == [False]
    assert f"The phase “{name}” begins." in page.xpath("//div[@class='events']//td/text()")
    assert page.xpath("//h1/text()")[0].strip() == name.replace("/", "")
    assert name in page.xpath("//div[@class='legend']/span/text()")
    for table in ("Requirements", "Ranges and peaks", "Ranges", "Models"):
        assert name in page.xpath(f"//details[starts-with(summary, '{table} (')]//td/text()")


def test_in_tables_and_the_names_of_their_files(named):
    name, result = named
    folder, _ = export(result.folder)
    assert all(path.name.isascii() and path.name[0].isalnum() for path in folder.rglob("*"))
    tables = {path.name: list(csv.reader(path.read_text("utf-8").splitlines())) for path in folder.glob("*.csv")}
    for header, *rows in tables.values():
        assert all(len(row) == len(header) for row in rows)
        for cell in (cell for row in (header, *rows) for cell in row if cell.startswith(("=", "@", "+", "-"))):
            float(cell)
    assert f"position[{name}::{name}]" in tables["joint_states.csv"][0]
    assert name in [row[-1].removeprefix("'") for row in tables["topics.csv"]]
    fixed_frames = onorbit.read_recording(result.folder)["/tf_static"]["transforms.child_frame_id"]
    assert len(tables["tf_static.csv"][0]) == 1 + 7 * len(fixed_frames)


def test_a_folder_whose_name_is_not_utf_8(tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    result = onorbit.run(write_scenario(folder, robot(link("base")), duration=0.1), folder / "run")
    assert onorbit.read_recording(result.folder).info.name == "caf?"
