"""Models whose meshes are missing, elsewhere than they say, or in the wrong unit."""

import pytest
import trimesh
from urdf_samples import INERTIAL, read, robot, write

from onorbit.base.errors import InputError


def export(folder, uri, width=1.0, scale=1.0):
    """Lay out a robot as CAD exporters do, and return its file."""
    write(folder / "meshes/body.stl", trimesh.creation.box([width] * 3).export(file_type="stl"))
    solid = f'<collision><geometry><mesh filename="{uri}" scale="{scale} {scale} {scale}"/></geometry></collision>'
    return write(folder / "urdf/r.urdf", robot(f'<link name="a">{INERTIAL}{solid}</link>'))


@pytest.mark.parametrize(
    "uri",
    [
        "package://Assem1.SLDASM/meshes/Body.STL",
        "C:\\Users\\Ana\\sat\\meshes\\body.stl",
        "file:///home/bo/ws/install/sat/share/sat/meshes/body.stl",
        "meshes/body.stl",
    ],
)
def test_a_model_that_was_moved_finds_its_meshes_with_a_warning(tmp_path, uri):
    model, (note,) = read(export(tmp_path, uri))
    assert model.links[0].collisions[0].shape.source.samefile(tmp_path / "meshes/body.stl")
    assert note.is_warning
    assert note.text.endswith(f"are taken from {tmp_path / 'meshes'}")


def test_a_package_that_is_there_has_no_stand_in(tmp_path):
    path = export(tmp_path / "robot", "package://other/meshes/body.stl")
    manifest = write(tmp_path / "ws/other/package.xml", "<package><name>other</name></package>")
    for resources in ({"packages": {"other": manifest.parent}}, {"search_paths": [tmp_path / "ws"]}):
        with pytest.raises(InputError, match="cannot find 'package://other"):
            read(path, **resources)


def with_meshes(folder, tag, uris):
    solids = "".join(f'<{tag}><geometry><mesh filename="{uri}"/></geometry></{tag}>' for uri in uris)
    export(folder, "")
    return write(folder / "urdf/r.urdf", robot(f'<link name="a">{INERTIAL}{solids}</link>'))


@pytest.mark.parametrize(
    "homes",
    [
        ("package://arm", "package://hand"),
        ("package://hand", "package://arm"),
        ("package://old_arm", "package://hand"),
        ("C:/cad/arm", "C:/cad/hand"),
    ],
)
def test_one_file_is_not_taken_for_two_meshes(tmp_path, homes):
    uris = [f"{home}/meshes/body.stl" for home in homes]
    with pytest.raises(InputError, match=r"cannot find '[^']*hand/meshes/body\.stl'"):
        read(with_meshes(tmp_path / "arm", "collision", uris))
    _, notes = read(with_meshes(tmp_path / "arm", "visual", uris))
    assert any(note.is_warning and f"cannot find '{homes['hand' in homes[1]]}" in note.text for note in notes)


def test_a_moved_mesh_may_be_named_again_and_in_other_ways(tmp_path):
    uris = [f"{home}/meshes/body.stl" for home in ("package://old", "package://old", "..", "/work/old")]
    model, _ = read(with_meshes(tmp_path, "collision", uris))
    assert len(model.links[0].collisions) == len(uris)


def test_a_package_may_have_spaces_in_its_name(tmp_path):
    write(tmp_path / "package.xml", "<package><name>Sat Assem.SLDASM</name></package>")
    assert read(export(tmp_path, "package://Sat Assem.SLDASM/meshes/body.stl"))[1] == []


def test_a_world_finds_the_models_folder_beside_its_own(tmp_path):
    write(tmp_path / "models/sat/model.config", '<model><sdf version="1.9">Sat.SDF</sdf></model>')
    write(tmp_path / "models/sat/sat.sdf", '<sdf version="1.9"><model name="sat"><link name="a"/></model></sdf>')
    world = '<sdf version="1.9"><world name="w"><include><uri>model://sat</uri></include></world></sdf>'
    assert [model.name for model in read(write(tmp_path / "worlds/w.sdf", world))[0].models] == ["sat"]


def test_a_mesh_in_millimetres_is_warned_of(tmp_path):
    _, (note,) = read(export(tmp_path, "../meshes/body.stl", width=1700))
    assert "the meshes of a (1700 m) are far too wide" in note.text
    assert read(export(tmp_path, "../meshes/body.stl", width=1700, scale=0.001))[1] == []


def test_missing_meshes_give_one_warning_for_each_model(tmp_path):
    def model(name, count):
        geometry = "<geometry><mesh><uri>{}{}.stl</uri></mesh></geometry>"
        parts = [f'<{tag} name="n{i}">{geometry.format(name, i)}</{tag}>' for i in range(count) for tag in tags]
        return f'<model name="{name}">\n<link name="a">\n' + "\n".join(parts) + "</link></model>\n"

    tags = ("visual", "collision")
    world = f'<sdf version="1.11"><world name="w">{model("big", 12)}{model("small", 2)}</world></sdf>'
    _, notes = read(write(tmp_path / "w.sdf", world), allow_missing_meshes=True)
    big, small = (note.text for note in notes if note.is_warning)
    assert big.startswith("left out 24 meshes of 'big', 12 of them for collision")
    assert "big8.stl and 3 more. Check the name" in big
    assert "cannot find 'small0.stl'" in small
    assert ", nor small1.stl. " in small
