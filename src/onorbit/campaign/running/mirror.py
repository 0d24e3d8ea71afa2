"""Loads a scenario from the copy of a sweep's files, on a machine that has none of the driver's."""

import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyPath
from onorbit.base.notes import Notes
from onorbit.campaign.bundle import Bundle, under
from onorbit.campaign.jobs import Change
from onorbit.documents.document import INCLUDE, Document, read_document
from onorbit.documents.paths import resolve_path
from onorbit.model.resources import BUILT_IN_PACKAGES, MissingResource, Resources
from onorbit.scenario.orbits.files import is_data_file
from onorbit.scenario.scenario import scenario_of
from onorbit.simulation import Simulation

# Elsewhere, text that happens to be a folder's path is more likely a ROS name.
_NAME_FOLDERS = ("packages", "search_paths", "controllers")


def changed(document: Document, changes: Sequence[Change], root: Path | None = None) -> Document:
    def origin(change: Change) -> Location:
        if change.file is None:
            return Location(f"{document.path} (override)")
        return Location(under(root, change.file) if root else Path(change.file), change.line)

    return document.with_values((change.key, change.value, origin(change)) for change in changes)


def search_key(resources: Resources, uri: str, relative_to: Path) -> str:
    """All that a search for a file depends on and that a sweep can vary."""
    folders = map(os.path.abspath, (relative_to, *resources.packages.values(), *resources.search_paths))
    return "\n".join((uri.strip(), *folders))


@dataclass(frozen=True)
class Mirror:
    bundle: Bundle
    root: Path

    def load(self, changes: Sequence[Change]) -> Simulation:
        notes = Notes()
        document = changed(read_document(under(self.root, self.bundle.scenario), notes), changes, self.root)
        document = self._with_orbit_table(replace(document, data=self._moved(document.data, ())), notes)
        scenario = scenario_of(document, notes, make_resources=partial(_ReplayedResources, mirror=self))
        # A controller that draws from these is then as repeatable as the rest.
        random.seed(scenario.seed)
        np.random.seed(scenario.seed % 2**32)
        return Simulation(scenario, notes)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Take on the driver's surroundings for one run. Users' modules are forgotten, so that none carries state."""
        for name, value in self.bundle.variables.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        search_path, modules = sys.path[:], set(sys.modules)
        sys.path[:0] = [str(under(self.root, folder)) for folder in self.bundle.import_roots]
        try:
            with chdir(under(self.root, self.bundle.working_folder)):
                yield
        finally:
            sys.path[:] = search_path
            for name in set(sys.modules) - modules:
                if str(getattr(sys.modules[name], "__file__", "")).startswith(str(self.root)):
                    del sys.modules[name]

    def as_on_driver(self, text: str) -> str:
        return text.replace(str(self.root), "")

    def local(self, name: str) -> Path | None:
        """Return the copy of an absolute path on the driver, if there is one."""
        name = self.bundle.home + name[1:] if name.startswith(("~/", "~\\")) else name
        is_absolute = name.startswith("/") or name[1:3] in (":\\", ":/")
        return under(self.root, name) if is_absolute and os.path.exists(under(self.root, name)) else None

    def _moved(self, value: Any, at: KeyPath) -> Any:
        """Point the scenario's absolute paths at their copies."""
        if isinstance(value, dict):
            return {key: self._moved(item, (*at, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._moved(item, (*at, index)) for index, item in enumerate(value)]
        if not isinstance(value, str):
            return value
        name, *function = value.strip().rsplit(":", 1) if at[-1] in ("python", "type") else [value.strip()]
        copy = self.local(name)
        if copy and (copy.is_file() or at[0] in _NAME_FOLDERS or at[-1] == "file"):
            return ":".join((str(copy), *function))
        return value

    def _with_orbit_table(self, document: Document, notes: Notes) -> Document:
        """An included orbit file may itself name a table by its absolute path."""
        orbit = document.get(["orbit"])
        own = orbit if isinstance(orbit, dict) else {INCLUDE: orbit}
        if not isinstance(own.get(INCLUDE), str) or "file" in own:
            return document
        path = resolve_path(own[INCLUDE], document.where(["orbit", INCLUDE]), document)
        if is_data_file(path) or not os.path.isfile(path):
            return document
        table = self.local(str(read_document(path, notes).get(["file"])).strip())
        return replace(document, data=document.data | {"orbit": own | {"file": str(table)}}) if table else document


@dataclass(frozen=True)
class _ReplayedResources(Resources):
    """Finds each file where the driver found it, whatever ROS paths this machine has."""

    mirror: Mirror = field(kw_only=True)

    def locate(self, uri: str, relative_to: Path, where: Location) -> Path:
        mirror = self.mirror
        key = mirror.as_on_driver(search_key(self, uri, relative_to))
        if key in mirror.bundle.located:
            if (found := mirror.bundle.located[key]) is None:
                raise MissingResource(f"cannot find '{uri.strip()}'", where, "Check the name.")
            return under(mirror.root, found)
        if copy := mirror.local(uri.strip().removeprefix("file://")) or self._among_copies(uri, relative_to, where):
            return copy
        # Not a MissingResource: a visual mesh would then be left out with only a warning.
        raise InputError(f"'{uri.strip()}' is not among the sweep's files", where, "List it under the sweep's `files`.")

    def _among_copies(self, uri: str, relative_to: Path, where: Location) -> Path | None:
        try:
            path = super().locate(uri, relative_to, where)
        except MissingResource:
            return None
        return path if path.is_relative_to(self.mirror.root) or path.is_relative_to(BUILT_IN_PACKAGES) else None
