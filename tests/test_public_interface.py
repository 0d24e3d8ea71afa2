"""What is public stays supported. So each public name is there on purpose, which is to say that the manual has it."""

import re

import pytest
from manual import PAGES, ROOT, blocks, prose
from public_interface import EXPORTED, Surface, own_members


@pytest.fixture(scope="module")
def surface():
    return Surface()


def test_every_public_name_is_in_the_manual(surface):
    code = [span for page in PAGES for span in re.findall(r"`([^`]+)`", prose(page))]
    code += [block.text for page in PAGES for block in blocks(page, "python")]
    written = set(re.findall(r"\w+", " ".join(code)))
    missing = [name for name in EXPORTED if name.rpartition(".")[2] not in written]
    for kind, way in surface.classes.items():
        if names := [name for name in own_members(kind) if name not in written]:
            missing.append(f"{kind.__module__}.{kind.__name__} (through {way}): {', '.join(names)}")
    assert not missing, "Describe these in docs/, or give them an underscore:\n" + "\n".join(missing)


def still_serves(parameters, promised):
    """Whether every call that the promised parameters took is still taken, and means the same."""

    def split(text):
        by_place, _, by_name = text.strip("()").partition("*, ")
        return re.findall(r"[*\w]+=?", by_place), re.findall(r"[*\w]+=?", by_name)

    (placed, named), (old_placed, old_named) = split(parameters), split(promised)
    now, old = {*placed, *named}, {*old_placed, *old_named}
    return (
        [name.rstrip("=") for name in placed[: len(old_placed)]] == [name.rstrip("=") for name in old_placed]
        and all(name in now or f"{name}=" in now for name in old)
        and all(name in old or name.endswith("=") or name.startswith("*") for name in now)
    )


@pytest.mark.parametrize(
    ("parameters", "serves"),
    [
        ("(path, out=, *, report=)", True),
        ("(path=, out=, report=, *, check=)", True),
        ("(out, path=, *, report=)", False),
        ("(path, out, *, report=)", False),
        ("(path, *, out=, report=)", False),
        ("(path, out=)", False),
        ("(path, out=, *, report=, check)", False),
    ],
)
def test_what_counts_as_a_break(parameters, serves):
    assert still_serves(parameters, "(path, out=, *, report=)") == serves


def test_all_that_was_promised_is_still_there(surface):
    stored = (ROOT / "tests/stored/interface.txt").read_text().splitlines()
    promised, listing = dict(re.fullmatch(r"([^(]+)(.*)", line).groups() for line in stored), surface.listing()
    assert [name for name, old in promised.items() if name not in listing or not still_serves(listing[name], old)] == []
    assert list(listing.keys() - promised.keys()) == [], "Add these to tests/stored/interface.txt, or hide them."
