"""Slips and faults in a URDF."""

import pytest
from urdf_samples import INERTIAL, TWO_LINKS, joint, read_body

from onorbit.base.errors import InputError


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        ("<inertail/>", "Did you mean 'inertial'?"),
        (INERTIAL.replace("<mass", '<origin xzy="1 0 0"/><mass'), "Did you mean 'xyz'?"),
        (INERTIAL.replace("<mass", "<origin>1 0 0</origin><mass"), "the text '1 0 0'"),
        ('<origin xyz="1 0 0"/>', "belongs in another element"),
        (INERTIAL * 2, "only the first <inertial>"),
    ],
)
def test_slips_are_warned_of(tmp_path, inside, expected):
    _, (note,) = read_body(tmp_path, f'<link name="a">\n{inside}</link>')
    assert (note.kind, note.where.line) == ("warning", 3)
    assert expected in note.text


def link_with(inside):
    return f'<link name="a">\n{inside}</link>'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", "r.urdf:1: model 'r' has no links"),
        ('<link name="a"/>\n<link name="a"/>', r"r.urdf:3: a second link is named 'a' \(the first is at .*:2\)"),
        ('<link name="a"/>\n<link name="b"/>', "r.urdf:3: link 'b' is not joined"),
        (TWO_LINKS + "\n" + joint(child="bb"), "r.urdf:3: the child of joint 'j' is 'bb'.*Did you mean 'b'"),
        (TWO_LINKS + joint(child="a"), "to itself"),
        (TWO_LINKS + joint() + joint(name="k"), "child of both"),
        (TWO_LINKS + joint() + joint(name="k", parent="b", child="a"), "part of a loop"),
        (TWO_LINKS + joint(kind="revolut"), "Did you mean 'revolute'"),
        (TWO_LINKS + joint('<axis xyz="0 0 0"/>'), "axis of joint 'j' is zero"),
        (TWO_LINKS + joint('<limit lower="1"/>'), "lower limit of 1"),
        (TWO_LINKS + joint('<dynamics damping="-1"/>'), "damping of -1"),
        (TWO_LINKS + joint('<mimic joint="k"/>'), "mimics 'k', which is no joint"),
        (TWO_LINKS + joint('<mimic joint="j"/>'), "cycle: j -> j"),
        (TWO_LINKS + joint('<origin xyz="0 0"/>'), "<origin xyz>: expected 3 numbers"),
        (TWO_LINKS + joint('<origin xyz="0 0 inf"/>'), "infinite"),
        (link_with(INERTIAL.replace('"2"', '"-2"')), "r.urdf:3: link 'a' has a mass of -2"),
        (link_with(INERTIAL.replace('"2"', '"NaN"')), "r.urdf:3: <mass value>.*NaN"),
        (link_with(INERTIAL.replace('"2"', '"2,5"')), "decimals with a point"),
        (link_with(INERTIAL.replace("value", "vaule")), "Is 'vaule' a misspelling"),
        (link_with('<collision><geometry><box size="1 -2 1"/></geometry></collision>'), "size of -2 is negative"),
        (link_with("<collision><geometry><cilinder/></geometry></collision>"), "Did you mean 'cylinder'"),
        pytest.param("".join(f'<link name="l{i}"/>' for i in range(10_001)), "limit of 10,000", id="many links"),
    ],
)
def test_refusals(tmp_path, body, expected):
    with pytest.raises(InputError, match=expected):
        read_body(tmp_path, body)
