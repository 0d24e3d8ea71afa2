from pathlib import Path

import pytest

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.model.files import read_description
from onorbit.model.resources import Resources


class Workspace:
    """Writes files into a folder and reads them, keeping the notes of the last reading."""

    def __init__(self, folder: Path):
        self.folder, self.notes = folder, Notes()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def write_sdf(self, name, body, version="1.11"):
        return self.write(name, f'<sdf version="{version}">{body}</sdf>')

    def read(self, path):
        self.notes = Notes()
        return read_description(path, Resources(search_paths=[self.folder]), self.notes)

    def model(self, body, version="1.11", attributes=""):
        return self.read(self.write_sdf("main.sdf", f'<model name="m" {attributes}>{body}</model>', version))

    def world(self, body, version="1.11"):
        return self.read(self.write_sdf("main.sdf", f'<world name="w">{body}</world>', version))

    def refusal(self, body, version="1.11"):
        with pytest.raises(InputError) as caught:
            self.model(body, version)
        assert caught.value.where.file
        assert caught.value.where.line
        return str(caught.value)

    def noted(self, kind=None):
        return "\n".join(note.text for note in self.notes if kind in (None, note.kind))


@pytest.fixture
def sdf(tmp_path):
    return Workspace(tmp_path)
