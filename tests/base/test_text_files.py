import pytest

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_text


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a.txt").write_bytes(content)
        notes = Notes()
        return read_text(tmp_path / "a.txt", 1000, notes), [str(note) for note in notes]

    return read


def declaring(encoding, name):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n<link name="{name}"/>'


@pytest.mark.parametrize("text", ["", "a: mât\n", declaring("ISO-8859-1", "łącznik"), declaring("UTF-16", "mât")])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_is_read_whatever_it_declares(read, text, mark, encoding):
    assert read((mark + text).encode(encoding)) == (text, [])


@pytest.mark.parametrize(("encoding", "name"), [("ISO-8859-2", "łącznik"), ("Shift_JIS", "腕"), ("KOI8-R", "рука")])
def test_other_files_are_read_as_they_declare(read, encoding, name):
    assert read(declaring(encoding, name).encode(encoding))[0] == declaring(encoding, name)


@pytest.mark.parametrize("name", ["mât", "Größe", "20 °C", "“5 €”"])
@pytest.mark.parametrize("declared", [None, "UTF-8", "UTF-16", "ISO-8859-1", "latin1", "US-ASCII", "ANSI"])
def test_the_rest_is_windows_1252_however_short(read, declared, name):
    text = declaring(declared, name) if declared else f"\na: {name}"
    found, [note] = read(text.encode("cp1252"))
    assert found == text
    assert note.endswith("a.txt:2: is not UTF-8, so it was read as Windows-1252")


def test_a_byte_that_windows_1252_lacks_becomes_no_control_character(read):
    assert read(b"a: 1 # \x81\x80\r\n")[0] == "a: 1 # \ufffd€\n"


@pytest.mark.parametrize("content", [b"\x89PNG\0\0\0\r", "a: 1".encode("utf-16")[:-1]])
def test_what_is_not_text_is_refused(read, content):
    with pytest.raises(InputError, match=r"a.txt:1: is not a text file, or is damaged UTF-16"):
        read(content)


@pytest.mark.parametrize(("declared", "saved", "name"), [("Shift_JIS", "cp932", "腕①"), ("GB2312", "gbk", "機械臂")])
def test_a_declaration_may_be_spaced_and_stand_for_its_superset(read, declared, saved, name):
    text = declaring(declared, name).replace("encoding=", "encoding = ")
    assert read(text.encode(saved))[0] == text


def test_bytes_that_fit_both_utf_8_and_the_declaration_are_a_warning(read):
    [note] = read(declaring("GB2312", "模").encode("gb2312"))[1]
    assert "declares gb2312, but was read as UTF-8" in note
