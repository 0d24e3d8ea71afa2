"""The docs hold: their code runs, their scenario keys exist, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from onorbit.scenario.schema import ScenarioSection

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [found[2] for found in FENCE.finditer(page.read_text()) if found[1] == language]


def test_the_tutorial_works_word_for_word(tmp_path):
    text, printed = (ROOT / "docs/tutorial.md").read_text(), ""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in FENCE.finditer(text):
        if block[1] == "sh":
            done = subprocess.run(
                ["sh", "-ec", block[2]], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
            assert "warning" not in done.stderr
            printed += done.stdout
        else:
            (tmp_path / re.search(r"as `([\w.]+)`:\s+$", text[: block.start()])[1]).write_text(block[2])
    assert "'shoulder': -0.9, 'elbow': 1.8" in printed
    assert printed.count("  passed  ") == 2
    assert (tmp_path / "swing/csv/topics.csv").exists()


@pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_compiles_and_runs_where_it_needs_only_an_example(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        code = compile(block, page.name, "exec")
        if block.startswith("import ") and "example_path(" in block:
            exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_scenario_fragments_have_valid_keys(page):
    for block in blocks(page, "yaml"):
        keys = YAML(typ="safe").load(block)
        if block.startswith("    "):
            keys = {"models": [{"file": "robot.urdf", **keys}]}
        if isinstance(keys, dict) and keys.keys() <= ScenarioSection.model_fields.keys():
            named = {name for entry in keys.get("requirements", []) for name in entry.get("during", [])}
            ScenarioSection.model_validate({"phases": [{"name": name, "duration": 1} for name in named]} | keys)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
