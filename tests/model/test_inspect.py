import pytest
from urdf_samples import INERTIAL, joint, robot, write

from onorbit.base.errors import InputError
from onorbit.cli.inspect import inspect_model
from onorbit.model.description import Joint, Link, Model
from onorbit.model.outline_tree import tree_rows


def test_it_shows_the_tree_and_the_notes(tmp_path, capsys):
    impossible = INERTIAL.replace('izz="1"', 'izz="5"')
    body = f'<link name="a">{INERTIAL}</link>\n<link name="$(arg tip)">{impossible}<paint/></link>'
    body += joint('<axis xyz="0 -1 0"/><limit lower="-1" upper="2" effort="3" velocity="4"/>', child="[/red]")
    inspect_model(write(tmp_path / "r.xacro", robot(body)), ["tip:=[/red]"])
    shown = " ".join(capsys.readouterr().out.split())
    assert "Model r: 2 links, 1 movable joint, 4 kg, free-floating" in shown
    assert "└ [/red] 2 kg j revolute -y, -1 to 2 rad, 3 N·m, 4 rad/s" in shown
    assert "Repaired r.xacro:3: link '[/red]' has impossible" in shown
    assert "Ignored r.xacro:3: <paint>" in shown


def test_loops_and_long_chains():
    links = tuple(Link(f"l{i}") for i in range(1500))
    chain = [Joint(f"j{i}", "ball", f"l{i}", f"l{i + 1}") for i in range(1499)]
    closing = Joint("closing", "ball", "l1499", "l0")
    rows, loops = tree_rows(Model("ring", links, (*chain, closing)))
    assert (len(rows), loops) == (1500, [closing])
    assert rows[-1][0].split() == ["[1499]", "l1499"]
    assert len(rows[-1][0]) < 50


def test_bad_options(tmp_path):
    with pytest.raises(InputError, match="--arg: 'tip' is not a pair"):
        inspect_model(tmp_path / "r.urdf", ["tip"])
    with pytest.raises(InputError, match=r"--package: .* is no folder"):
        inspect_model(tmp_path / "r.urdf", None, [f"p={tmp_path / 'absent'}"])
    with pytest.raises(InputError, match="is a mesh, not a model"):
        inspect_model(tmp_path / "hull.STL")
