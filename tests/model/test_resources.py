import pytest
from urdf_samples import write

from onorbit.base.errors import Location
from onorbit.model.resources import MissingResource, Resources

WHERE = Location("r.urdf", 7)


@pytest.fixture
def mesh(tmp_path):
    manifest = "<package><!-- <name>old</name> --><name>probe</name></package>"
    write(tmp_path / "ws/src/folder/package.xml", manifest)
    return write(tmp_path / "ws/src/folder/meshes/a b.stl", "")


@pytest.mark.parametrize(
    "uri",
    [
        "package://probe/meshes/a b.stl",
        "package://probe/meshes/a%20b.stl",
        "package://probe/Meshes/A B.STL",
        "model://folder/meshes/a b.stl",
        "$(find probe)/meshes/a b.stl",
        "file://$(find probe)/meshes/a b.stl",
        " ..\\meshes\\a b.stl ",
        "meshes/a b.stl",
        "{}",
        "file://{}",
    ],
)
def test_spellings_from_inside_the_package(mesh, uri):
    folder = mesh.parents[1] / "urdf"
    folder.mkdir()
    assert Resources().locate(uri.format(mesh), folder, WHERE).samefile(mesh)


def test_packages_from_elsewhere(tmp_path, mesh, monkeypatch):
    uri = "package://probe/meshes/a b.stl"
    assert Resources({"probe": mesh.parents[1]}).locate(uri, tmp_path, WHERE) == mesh
    assert Resources(search_paths=[tmp_path / "ws"]).locate(uri, tmp_path, WHERE) == mesh
    with pytest.raises(MissingResource, match=r"r.urdf:7: .*looked for .*other/probe/meshes/a b.stl.*`packages`"):
        Resources(search_paths=[tmp_path / "other"]).locate(uri, tmp_path, WHERE)
    for variable in ("GAZEBO_MODEL_PATH", "GZ_SIM_RESOURCE_PATH", "ROS_PACKAGE_PATH"):
        with monkeypatch.context() as patch:
            patch.setenv(variable, str(tmp_path / "ws/src"))
            assert Resources().locate(uri, tmp_path, WHERE) == mesh
    installed = write(tmp_path / "install/share/probe/meshes/a b.stl", "")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert Resources().locate(uri, tmp_path, WHERE) == installed


def test_fuel_resolves_from_its_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GZ_FUEL_CACHE_PATH", str(tmp_path))
    url = "https://fuel.gazebosim.org/1.0/Owner/models/Big%20Probe"
    with pytest.raises(MissingResource, match="gz fuel download"):
        Resources().locate(url, tmp_path, WHERE)
    old, new = (write(tmp_path / f"fuel.gazebosim.org/owner/models/big probe/{n}/meshes/a.stl", "") for n in (9, 10))
    assert Resources().locate(url, tmp_path, WHERE) == new.parents[1]
    assert Resources().locate(url + "/9/files/meshes/a.stl", tmp_path, WHERE) == old


def test_a_package_wins_over_a_repository_of_its_name(tmp_path):
    manifest = write(tmp_path / "src/probe/probe/package.xml", "<package><name>probe</name></package>")
    assert Resources(search_paths=[tmp_path / "src"]).locate("$(find probe)", tmp_path, WHERE) == manifest.parent
