import pytest
import scenes
from urdf_samples import INERTIAL, read, robot, write

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.model.context import ReadContext
from onorbit.model.resources import Resources
from onorbit.model.xml.files import read_xml
from onorbit.model.xml.tree import location_of

CLEAN = '<?xml version="1.0" encoding="UTF-8"?>\n' + robot(f'<link name="mât">{INERTIAL}</link>')


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        "\n<!-- a -- b -->\n" + CLEAN,
        CLEAN.replace("<robot", '<!DOCTYPE robot SYSTEM "absent.dtd"><robot xmlns="http://www.ros.org"'),
        CLEAN.replace('"2"', '" +2.0E0\t"'),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    model, notes = read(write(tmp_path / "r.urdf", content))
    assert (model.links[0].name, model.links[0].inertial.mass) == ("mât", 2)
    assert not any(note.is_warning for note in notes)


def test_undeclared_prefixes_and_far_lines(tmp_path):
    path = write(tmp_path / "a b%é.sdf", "<sdf><!--" + "\n" * 70_000 + "--><experimental:params/></sdf>")
    (child,) = read_xml(path, ReadContext(Resources(), Notes()))
    assert (child.prefix, location_of(child).file, location_of(child).line) == ("experimental", path, 70_001)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "holds no XML"),
        ("name: robot", "does not begin with a tag"),
        ("<launch/>", "<launch> is not the root"),
        (robot("<<<<<<< HEAD\n=======\n>>>>>>> other"), "r.urdf:2: .*merge conflict"),
        (robot('<link name="a">'), "r.urdf:3: .*<link> from line 2 is still open"),
        (robot("\x1b[31m"), "r.urdf:2: .*control character"),
        (robot("<!-- open"), "r.urdf:2: this comment is never closed"),
        (robot("<link name=“a”/>"), "r.urdf:2: .*curly quote"),
        ('<!DOCTYPE r [\n<!ENTITY e "a">]>' + robot('<link name="&e;"/>'), "r.urdf:2: .*never expanded"),
        ('<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]>' + robot("&e;"), "never expanded"),
        (robot("<a>" * 300 + "</a>" * 300), "deeper than the limit"),
    ],
)
def test_refusals(tmp_path, text, expected):
    with pytest.raises(InputError, match=expected):
        read(write(tmp_path / "r.urdf", text))


@pytest.mark.parametrize("name", ["scene.sdf", "scene.sdf.xacro"])
def test_tags_with_several_colons(tmp_path, name):
    plugin = '<plugin name="p" filename="f"><gz::system_priority a::b="${1}">-1</gz::system_priority></plugin>'
    model, _ = read(write(tmp_path / name, scenes.sdf_model('<link name="a"/>', plugin)))
    (priority,) = model.plugins[0].settings.children
    assert (priority.tag, priority.text, list(priority.attributes)) == ("gz::system_priority", "-1", ["a::b"])
