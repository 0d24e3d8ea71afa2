"""The same files go through our reader and, where Debian's is installed, through roslaunch's own."""

import json
import os
import subprocess

import pytest

from onorbit import InputError
from onorbit.base.notes import Notes
from onorbit.importers.launch.reader import read_launch
from onorbit.importers.launch.workspace import Workspace

MAIN = """<launch>
  <arg name="count" default="2"/>
  <arg name="side"/>
  <arg name="twice" value="$(eval count * 2)"/>
  <arg name="flag" value="yes" if="$(eval side == 'left')"/>
  <arg name="flag" value="no" unless="$(eval arg('side') == 'left')"/>
  <param name="~shared" value="1.5"/>
  <param name="home" value="$(optenv LAUNCH_TEST_UNSET a b)/$(env LAUNCH_TEST)"/>
  <remap from="in" to="/out"/>
  <group ns="$(arg side)">
    <arg name="local" default="True"/>
    <remap from="grouped" to="elsewhere"/>
    <param name="on" value="$(arg local)"/>
    <param name="/text" value="007" type="str"/>
    <rosparam ns="gains" subst_value="true">
      p: $(arg twice)
      deep/er: {flag: "$(arg flag)", list: [1, 2.5]}
    </rosparam>
    <rosparam param="gains/deep/more">[3]</rosparam>
    <include file="$(dirname)/chain.launch" ns="chain" pass_all_args="true"/>
  </group>
  <group if="0"><include file="absent.launch"/></group>
  <node name="n" pkg="p" type="t" ns="/far" args="-a $(arg flag)">
    <param name="own" value="{a: 1}" type="yaml"/>
    <rosparam>b: 2</rosparam>
    <remap from="in" to="other"/>
  </node>
</launch>"""
CHAIN = """<launch>
  <arg name="count"/>
  <node name="link$(arg count)" pkg="p" type="t"/>
  <include file="$(dirname)/chain.launch" ns="next" if="$(eval count > 1)">
    <arg name="count" value="$(eval count - 1)"/>
  </include>
</launch>"""
NODES = [
    ["/left/chain/link3", "", {"in": "/out", "grouped": "elsewhere"}],
    ["/left/chain/next/link2", "", {"in": "/out", "grouped": "elsewhere"}],
    ["/left/chain/next/next/link1", "", {"in": "/out", "grouped": "elsewhere"}],
    ["/far/n", "-a yes", {"in": "other"}],
]
PARAMETERS = {
    "/home": "a b/c",
    "/text": "007",
    "/left/on": True,
    "/left/gains/p": 6,
    "/left/gains/deep/er/flag": "yes",
    "/left/gains/deep/er/list": [1, 2.5],
    "/left/gains/deep/more": [3],
    "/far/n/own/a": 1,
    "/far/n/b": 2,
} | {f"{name}/shared": 1.5 for name, *_ in NODES}
LOADER = """
import json, sys
from roslaunch import config, xmlloader
loaded = config.ROSLaunchConfig()
xmlloader.XmlLoader().load(sys.argv[1], loaded, argv=sys.argv[2:], verbose=False)
nodes = [[n.namespace + n.name, n.args, dict(n.remap_args)] for n in loaded.nodes]
print(json.dumps([nodes, {name: p.value for name, p in loaded.params.items()}]))
"""


def read(path, **args):
    return read_launch(path, args, Workspace(path, {}, []), Notes())


def flat(tree, name=""):
    if not isinstance(tree, dict):
        return {name: tree}
    return {full: leaf for key, value in tree.items() for full, leaf in flat(value, f"{name}/{key}").items()}


@pytest.fixture
def main(tmp_path, monkeypatch):
    monkeypatch.setenv("LAUNCH_TEST", "c")
    (tmp_path / "chain.launch").write_text(CHAIN)
    (tmp_path / "main.launch").write_text(MAIN)
    return tmp_path / "main.launch"


def test_args_scopes_and_namespaces(main):
    launch = read(main, side="left", count="3")
    assert [[node.name, node.command_line, node.remaps] for node in launch.nodes] == NODES
    assert flat(launch.parameters.document.data) == PARAMETERS
    assert launch.parameters.document.where(["left", "gains", "p"]).line == 16


def test_roslaunchs_own_loader_agrees(main):
    if not os.path.isdir("/usr/lib/python3/dist-packages/roslaunch"):
        pytest.skip("needs Debian's python3-roslaunch")
    command = ["/usr/bin/python3", "-c", LOADER, main, "side:=left", "count:=3"]
    nodes, parameters = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert nodes == NODES
    assert parameters.pop("/far/n/own") == {"a": 1}  # the parameter server unrolls it
    assert parameters | {"/far/n/own/a": 1} == PARAMETERS


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<arg name="a"/><param name="p" value="$(arg a)"/>', "--set args.a=VALUE"),
        ('<arg name="gui" default="1"/><group if="$(arg guy)"/>', "Did you mean 'gui'"),
        ('<group><arg name="a" value="1"/></group><group if="$(arg a)"/>', "no arg 'a' is declared"),
        ('<arg name="a" default="1"/><arg name="a" default="2"/>', "declared already"),
        ('<group if="yes"/>', "true, false, 1 or 0"),
        ('<param name="p" value="$(fnd x)"/>', "Did you mean 'find'"),
        ('<param name="p" value="$(find $(arg x))"/>', "do not nest"),
        ('<param name="p" value="x$(eval 1)"/>', "whole of its attribute"),
        ('<param name="p" value="$(env LAUNCH_TEST_UNSET)"/>', "is not set"),
        ('<param name="p"/>', "needs one of"),
        ('<node pkg="p" type="t"/>', "has no `name`"),
        ('<node pkg="p" exec="t"/>', "ROS 2 launch file"),
        ('<include file="absent.launch"/>', "cannot find 'absent.launch'"),
        ('<include file="$(dirname)/bad.launch"/>', "includes itself"),
        ('<include file="bad.launch"><arg name="x" value="1"/></include>', "has no arg 'x'"),
        ('<include file="$(find orbit_publisher_pkg)/launch/basic.launch"/>', "--set packages.orbit_publisher_pkg="),
        (
            '<arg name="a0" value="xx"/>'
            + "".join(f'<arg name="a{n + 1}" value="$(arg a{n})$(arg a{n})"/>' for n in range(40)),
            "limit of 2,000,000",
        ),
        (
            '<arg name="n" default="30"/>'
            + '<include file="bad.launch" if="$(eval n > 0)"><arg name="n" value="$(eval n - 1)"/></include>' * 2,
            "limit of 1,000 files",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_launch_file_is_refused_at_its_line(tmp_path, body, message):
    (tmp_path / "bad.launch").write_text(f"<launch>\n{body}\n</launch>")
    with pytest.raises(InputError, match=rf"bad.launch:[12]: .*{message}"):
        read(tmp_path / "bad.launch")


@pytest.mark.parametrize(("name", "message"), [("cuont", "Did you mean 'count'"), ("twice", "is fixed here")])
def test_an_arg_that_cannot_be_given_is_refused(main, name, message):
    with pytest.raises(InputError, match=message):
        read(main, side="left", **{name: "1"})
