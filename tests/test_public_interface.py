"""What is public stays supported. So each public name is there on purpose, which is to say that the manual has it."""

import re

import pytest
from manual import PAGES, blocks, prose
from public_interface import EXPORTED, Surface, own_members
from scenes import load_quietly

import onorbit


@pytest.fixture(scope="module")
def surface():
    return Surface([load_quietly(onorbit.example_path(name)) for name in ("capture", "cubesat", "inspection", "tank")])


def test_every_public_name_is_in_the_manual(surface):
    code = [span for page in PAGES for span in re.findall(r"`([^`]+)`", prose(page))]
    code += [block.text for page in PAGES for block in blocks(page, "python")]
    written = set(re.findall(r"\w+", " ".join(code)))
    missing = [name for name in EXPORTED if name.rpartition(".")[2] not in written]
    for kind, way in surface.classes.items():
        if names := [name for name in own_members(kind) if name not in written]:
            missing.append(f"{kind.__module__}.{kind.__name__} (through {way}): {', '.join(names)}")
    assert not missing, "Describe these in docs/, or give them an underscore:\n" + "\n".join(missing)
