"""Loads the scenario from the driver's own disk, and notes every file that it takes.

It listens through an audit hook, which cannot be removed, so it runs in a process of its own.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

import onorbit
from onorbit.base.errors import Location, SimulationError
from onorbit.base.notes import Notes
from onorbit.campaign.bundle import Needs
from onorbit.campaign.jobs import Job
from onorbit.campaign.planning.nominal import nominal_values
from onorbit.campaign.running.mirror import changed, search_key
from onorbit.campaign.running.trial import Trial
from onorbit.documents.document import read_document
from onorbit.model.resources import Resources
from onorbit.model.shapes import Mesh
from onorbit.scenario.scenario import scenario_of
from onorbit.simulation import Simulation

_PACKAGE = Path(onorbit.__file__).parent
# What these open is code, a cache, or a package.xml met in a search whose outcome is noted instead.
_NO_INPUT = (
    "importlib",
    "numba",
    "linecache",
    "onorbit.base.user_code",
    "onorbit.base.kernel_cache",
    "onorbit.model.meshes.decomposition",
    "onorbit.model.packages",
)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")


class Tracer:
    def __init__(self, scenario: Path) -> None:
        self._scenario, self._earlier_modules = scenario, set(sys.modules)
        self._opened, self._named = set[str](), {str(scenario)}
        self._located: dict[str, str | None] = {}
        sys.addaudithook(self._hear)

    def try_out(self, job: Job) -> tuple[dict[str, Any], list[str]]:
        """Load a case and take one step. Return its nominal values and its warnings."""
        notes = Notes()
        document = changed(read_document(self._scenario, notes), job.changes)
        scenario = scenario_of(document, notes, make_resources=partial(_NotingResources, located=self._located))
        sim = Simulation(scenario, notes)
        Trial(sim, job)  # which checks the duration and the metrics
        if scenario.keys.compare:
            notes.add("warning", "a sweep leaves out these variants", scenario.where("compare"))
        nominal = nominal_values(sim)
        with suppress(SimulationError, SystemExit):  # that is for the runs to tell
            sim.advance(sim.step)
        self._named.update(map(str, _unopened_paths(sim)))
        return nominal, [str(note) for note in notes if note.is_warning]

    def needs(self) -> Needs:
        """Of all the cases so far. What is installed is left out, unless it lies with the scenario's own files."""
        paths = self._named | {path for path in self._located.values() if path}
        beside = {Path(path).parent for path in paths if os.path.isfile(path)}
        paths |= {path for path in self._opened if not _is_installed(Path(path)) or beside & set(Path(path).parents)}
        roots = set[str]()
        for name in sorted(set(sys.modules) - self._earlier_modules):
            file = Path(getattr(sys.modules[name], "__file__", None) or _PACKAGE).absolute()
            is_the_users = not name.startswith("onorbit.") and (not _is_installed(file) or file.parent in beside)
            if is_the_users and file.is_file():
                is_package = file.stem == "__init__"
                paths.update(map(str, file.parent.rglob("*.py") if is_package else [file]))
                roots.add(str(file.parents[min(name.count(".") + is_package, len(file.parents) - 1)]))
        return Needs(paths, self._located, roots)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        path = os.path.join(os.getcwd(), os.fsdecode(arguments[0]))
        if not path.startswith(_SYSTEM_FOLDERS) and _is_for_input(sys._getframe(1)):
            self._opened.add(path)


def _is_for_input(frame: FrameType | None) -> bool:
    """Look outwards as far as the first caller that is ours or the user's."""
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_NO_INPUT):
            return False
        file = frame.f_code.co_filename
        if module.startswith("onorbit.") or not (file.startswith("<") or _is_installed(Path(file))):
            return True
        frame = frame.f_back
    return False


def _is_installed(path: Path) -> bool:
    in_library = any(path.is_relative_to(folder) for folder in (sysconfig.get_path("stdlib"), _PACKAGE))
    return in_library or "site-packages" in path.parts or "dist-packages" in path.parts


def _unopened_paths(sim: Simulation) -> Iterator[Path]:
    """What a run needs though loading may not open it: folders, users' code, and textures."""
    scenario = sim._scenario
    yield from (*scenario.resources.packages.values(), *scenario.resources.search_paths)
    yield from scenario.code_files()
    for visual in (one for model in sim.models.values() for link in model._description.links for one in link.visuals):
        textures = [texture for _, texture in visual.shape.textures] if isinstance(visual.shape, Mesh) else []
        own = visual.material.texture if visual.material else None
        yield from (one.absolute() for one in (*textures, own) if isinstance(one, Path))


@dataclass(frozen=True)
class _NotingResources(Resources):
    located: dict[str, str | None] = field(kw_only=True)

    def locate(self, uri: str, relative_to: Path, where: Location) -> Path:
        key = search_key(self, uri, relative_to)
        self.located[key] = None
        found = super().locate(uri, relative_to, where)
        self.located[key] = str(found.absolute())
        return found
