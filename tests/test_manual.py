"""The docs hold: their code runs, their commands and scenario keys exist, and their links lead somewhere.

A page's `python` and `sh` blocks run in order, in one folder and one namespace. The folder starts with the files of
tests/manual_files/PAGE, if there are any, which stand for what the reader brings. These blocks are not run here:

- One after a line that ends "as `NAME`:" is saved as that file, for later blocks to use.
- One after "<!-- run by FILE -->" needs more than a folder, such as ROS. That file takes it from `manual.blocks`.
- A `console` block waits for the reader, or needs their machines. Its `onorbit` commands are only parsed.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import typer.main
from jupyter_client import AsyncKernelManager
from manual import PAGES, ROOT, blocks, prose
from nbclient import NotebookClient
from ruamel.yaml import YAML

from onorbit.cli.main import app
from onorbit.scenario.keys.top_level import ScenarioKeys

TUTORIAL = ROOT / "docs/tutorial.md"


def in_repository(page):
    return str(page.relative_to(ROOT))


each_page = pytest.mark.parametrize("page", PAGES, ids=in_repository)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Return a function that does what a page says, and returns its finished shell blocks."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def follow(page):
        if (brought := ROOT / "tests/manual_files" / page.stem).exists():
            shutil.copytree(brought, tmp_path, dirs_exist_ok=True)
        namespace, finished = {"__name__": "__main__"}, []
        for block in blocks(page):
            if block.saved_as:
                Path(block.saved_as).parent.mkdir(parents=True, exist_ok=True)
                Path(block.saved_as).write_text(block.text)
            elif block.run_by:
                assert page.name in (ROOT / block.run_by).read_text()
            elif block.language == "python":
                exec(compile("\n" * (block.line - 1) + block.text, page, "exec"), namespace)
            elif block.language == "sh":
                done = subprocess.run(["sh", "-ec", block.text], capture_output=True, text=True, timeout=280)
                assert done.returncode == 0, f"{page.name}:{block.line}\n{done.stdout}{done.stderr}"
                finished.append(done)
        return finished

    return follow


def test_the_tutorial_works_word_for_word(follow):
    finished = follow(TUTORIAL)
    assert [done.stderr for done in finished if "warning" in done.stderr] == []
    printed = "".join(done.stdout for done in finished)
    assert "'shoulder': -0.9, 'elbow': 1.8" in printed
    assert printed.count("  passed  ") == 2
    assert Path("swing/csv/topics.csv").exists()


@pytest.mark.parametrize("page", [page for page in PAGES if page != TUTORIAL], ids=in_repository)
def test_the_code_runs(page, follow):
    assert [done.stderr for done in follow(page) if "Traceback" in done.stderr] == []


def test_the_notebook_runs_and_draws(tmp_path):
    notebook = nbformat.read(ROOT / "docs/guides/extending.ipynb", as_version=4)
    kernel = AsyncKernelManager(transport="ipc", ip=str(tmp_path / "kernel"))  # so that it opens no port
    NotebookClient(notebook, km=kernel, timeout=280, resources={"metadata": {"path": tmp_path}}).execute(
        cleanup_kc=True
    )
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


@each_page
def test_commands_that_cannot_be_run_here_are_well_formed(page):
    commands = typer.main.get_command(app).commands
    for block in blocks(page, "console"):
        for line in block.text.replace("\\\n", " ").splitlines():
            words = shlex.split(line.rstrip("& "), comments=True)
            if words[:1] == ["onorbit"]:
                assert commands[words[1]].make_context(words[1], words[2:]).args == []


@each_page
def test_scenario_fragments_have_valid_keys(page):
    for block in blocks(page, "yaml"):
        keys = YAML(typ="safe").load(block.text)
        if block.text.startswith("    "):
            keys = {"models": [{"file": "robot.urdf", **keys}]}
        if isinstance(keys, dict) and keys.keys() <= ScenarioKeys.model_fields.keys():
            named = {name for entry in keys.get("requirements", []) for name in entry.get("during", [])}
            ScenarioKeys.model_validate({"phases": [{"name": name, "duration": 1} for name in named]} | keys)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({in_repository(page)})" not in readme] == []


def test_the_reference_of_keys_is_that_of_the_schema():
    writer = runpy.run_path(str(ROOT / "docs/write_keys.py"))
    assert writer["PAGE"].read_text() == writer["page_text"](), "Run `make docs`."


def test_the_gallery_shows_every_example():
    examples = {path.parent.name for path in (ROOT / "src/onorbit/examples").glob("*/scenario.yaml")}
    assert set(re.findall(r"\*\*`(.+?)`\*\*", (ROOT / "docs/examples.md").read_text())) == examples
