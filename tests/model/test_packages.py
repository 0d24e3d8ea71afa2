import pytest
from urdf_samples import write

from onorbit.model.packages import package_name

MANIFEST = '<?xml version="1.0"?>\n<package format="3"><name> mât_2 </name><author>A & B</author></package>'


@pytest.mark.parametrize(
    "content",
    [
        MANIFEST.encode(),
        MANIFEST.encode("utf-16"),
        MANIFEST.encode("cp1252"),
        "\n<!-- a licence -->\n" + MANIFEST,
        MANIFEST.replace("<name>", "<!--- a -- <name>old</name> ---><name>"),
        MANIFEST.replace("<name>", "<description>x < y<br></description><name>"),
        MANIFEST.replace("mât", "<!-- renamed -->m&#226;t"),
        MANIFEST[:-20],
    ],
)
def test_the_name_is_found_in_a_faulty_manifest_too(tmp_path, content):
    write(tmp_path / "package.xml", content)
    assert package_name(tmp_path) == "mât_2"


@pytest.mark.parametrize("content", ["", " ", "<package/>", "<name> </name>", "<!-- <name>a</name>", bytes(range(256))])
def test_a_manifest_without_a_name_stops_nothing(tmp_path, content):
    write(tmp_path / "package.xml", content)
    assert package_name(tmp_path) is None
