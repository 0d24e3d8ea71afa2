import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from urdf_samples import read, read_body, robot, write

from onorbit.base.errors import InputError, Location
from onorbit.model import limits
from onorbit.model.description import RayMatrix

PART = '<xacro:include filename="$(find parts)/part.xacro"/>'


def test_arguments_of_any_type_and_yaml(tmp_path):
    write(tmp_path / "sizes.yaml", "turn: !degrees 90\n".encode("utf-16"))
    body = """<xacro:arg name="wing" default="false"/>
      <xacro:property name="sizes" value="${xacro.load_yaml('sizes.yaml')}"/>
      <xacro:if value="$(arg wing)"><link name="wing_$(arg wing)"><visual><origin xyz="$(arg at)"/><geometry>
      <sphere radius="${sizes.turn * $(arg scale)}"/></geometry></visual></link></xacro:if>"""
    model, (note,) = read_body(tmp_path, body, {"wing": True, "scale": 2, "at": [1, 2, 3], "scael": 1})
    (visual,) = model.links[0].visuals
    assert (model.links[0].name, visual.shape.radius, visual.pose.position) == ("wing_true", math.pi, (1, 2, 3))
    assert "'scael' is never used. Did you mean 'scale'?" in note.text


def test_elements_keep_the_place_where_they_were_written(tmp_path):
    macro = '<xacro:macro name="part" params="n">\n<link name="l${1 // n}"/></xacro:macro>'
    part = write(tmp_path / "p/part.xacro", robot(macro))
    model, _ = read_body(tmp_path, PART + '<xacro:part n="1"/>', packages={"parts": part.parent})
    assert model.links[0].where == Location(part, 3)
    with pytest.raises(InputError, match=r"part.xacro:3: xacro: .*by zero"):
        read_body(tmp_path, PART + '<xacro:part n="0"/>', packages={"parts": part.parent})


def test_loads_share_nothing(tmp_path):
    path = write(tmp_path / "main/r.xacro", robot(PART))

    def load(index):
        filler = '<xacro:property name="p" value="$(arg n)" lazy_eval="false"/>' * 200
        part = write(tmp_path / f"p{index}/part.xacro", robot(filler + f'<link name="l{index}_${{p}}"/>'))
        return read(path, {"n": index}, packages={"parts": part.parent})[0].links[0].name

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(load, range(8))) == [f"l{index}_{index}" for index in range(8)]
    with pytest.raises(InputError, match=r"r.xacro:2: cannot find '\$\(find parts\)/part.xacro' \(looked for"):
        read(path)


def test_a_missing_package_matters_only_where_it_is_needed(tmp_path):
    mesh = '<visual><geometry><mesh filename="file://$(find looks)/a.stl"/></geometry></visual>'
    optional = PART.replace("/>", ' optional="true"/>')
    model, (note,) = read_body(tmp_path, f'{optional}<link name="a">{mesh}</link>')
    assert not model.links[0].visuals
    assert "looks" in note.text


def test_messages_become_notes(tmp_path, capsys):
    _, (note,) = read_body(tmp_path, """\n<link name="a${xacro.warning('too', 'heavy')}"/>""")
    assert (note.kind, note.text, note.where.line) == ("warning", "xacro: too heavy", 3)
    assert capsys.readouterr().err == ""


def doubling(first, step):
    return first + "".join(step.replace("NEW", str(level + 1)).replace("OLD", str(level)) for level in range(40))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('\n<link name="$(arg side)"/>', "r.urdf:3: the xacro argument 'side' has no value.*--arg side="),
        ("\n<link name=\"${xacro.arg('side')}\"/>", "r.urdf:3: the xacro argument 'side' has no value"),
        ('\n<link name="${side}"/>', "r.urdf:3: xacro: name 'side' is not defined"),
        ("\n<xacro:wing/>", "r.urdf:3: xacro: unknown macro name: xacro:wing"),
        ("\n<link name=\"${xacro.load_yaml('no.yaml')}\"/>", "r.urdf:3: cannot find '.*no.yaml'"),
        ('\n<xacro:include filename="r.urdf"/>', "r.urdf:3: the includes form a cycle: r.urdf -> r.urdf"),
        ('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>', "nest too deeply"),
        pytest.param(
            doubling('<xacro:macro name="m0"/>', '<xacro:macro name="mNEW"><xacro:mOLD/><xacro:mOLD/></xacro:macro>')
            + "<xacro:m40/>",
            "limit of 50,000 macro calls",
            id="doubling macros",
        ),
        pytest.param(
            '<xacro:macro name="m" params="n"><xacro:if value="${n}"><xacro:m n="${n-1}"/><xacro:m n="${n-1}"/>'
            '</xacro:if></xacro:macro><xacro:m n="40"/>',
            "limit of 5,000 elements",
            id="doubling recursion",
        ),
        pytest.param(
            doubling('<xacro:property name="p0" value="x"/>', '<xacro:property name="pNEW" value="${pOLD}${pOLD}"/>')
            + '<link name="${p40}"/>',
            "characters",
            id="doubling text",
        ),
    ],
)
def test_refusals(tmp_path, monkeypatch, body, expected):
    monkeypatch.setattr(limits, "MAX_XACRO_ELEMENTS", 5000)
    with pytest.raises(InputError, match=expected):
        read_body(tmp_path, body)


@pytest.mark.parametrize("has_own_package", [False, True])
def test_onorbitros_drag_sensor(tmp_path, has_own_package):
    write(tmp_path / "src/orbit_robot_pkg/package.xml", "<package><name>orbit_robot_pkg</name></package>")
    body = """<link name="bus"/><xacro:include filename="$(find orbit_robot_pkg)/urdf/laser_scan.xacro"/>
      <link name="drag_sensor_link"/>
      <joint name="carrier" type="floating"><parent link="bus"/><child link="drag_sensor_link"/></joint-->
      <xacro:multi_laser_scan y="3" yaw="1" num_lasers_x="10" num_lasers_z="30" offset_x="0.5" offset_z="0.1"
        model_name="r" reference_link="drag_sensor_link"/>"""
    model, notes = read_body(tmp_path, body, search_paths=[tmp_path / "src"] * has_own_package)
    assert model.ray_matrix == RayMatrix((10, 30), (0.5, 0.1))
    assert ([link.name for link in model.links], model.joints) == (["bus"], ())
    assert [(note.kind, note.where.line) for note in notes] == [("repaired", 4), ("info", 3)]
