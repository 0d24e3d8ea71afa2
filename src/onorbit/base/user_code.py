"""Imports the Python files and modules that a scenario names, and words what goes wrong in them."""

import importlib
import importlib.machinery
import importlib.util
import inspect
import sys
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from onorbit.base.errors import InputError, Location, list_choices

_PACKAGE_FOLDER = str(Path(__file__).parents[1])
_IMPORTING = threading.RLock()  # sys.path is shared by every simulation
# By module: the folder that it was found in, its file and its content.
_neighbours: dict[str, tuple[Path, Path, bytes]] = {}
_DEFERRING: dict[str, Callable[[object], bool]] = {
    "a generator function": inspect.isgeneratorfunction,
    "an async function": inspect.iscoroutinefunction,
    "an async generator function": inspect.isasyncgenfunction,
}


def import_source(source: Path | str, where: Location) -> ModuleType:
    """A file is run afresh, so that two simulations share none of its globals. A module is imported as usual."""
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"there is no file {source}", where, "Give its path from the scenario's folder.")
    try:
        return _import_file(source) if isinstance(source, Path) else importlib.import_module(source)
    except (Exception, SystemExit) as problem:
        raise InputError(f"{source} cannot be imported: {exception_text(problem)}", where) from problem


def member_of(module: ModuleType, source: Path | str, name: str, where: Location) -> Any:
    if not callable(found := getattr(module, name, None)):
        known = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise InputError(f"{source} has no function or class '{name}'", where, list_choices(name, known))
    return found


def deferring_kind(*functions: object) -> str | None:
    """Say what one of them is, if calling it would run none of its code."""
    return next((kind for kind, is_one in _DEFERRING.items() if any(map(is_one, functions))), None)


def exception_text(problem: BaseException) -> str:
    """Word an exception in one line."""
    what = f"{type(problem).__name__}: {problem}"
    if isinstance(problem, SystemExit):
        what = f"it called sys.exit({'' if problem.code is None else repr(problem.code)})"
    return what + place_in_user_code(problem)


def place_in_user_code(problem: BaseException) -> str:
    """Return the user's innermost line in brackets, or else the outermost in an installed package."""
    frames = [
        each
        for each in traceback.extract_tb(problem.__traceback__)
        if not each.filename.startswith((_PACKAGE_FOLDER, "<"))
    ]
    own = [each for each in frames if not each.filename.startswith((sys.prefix, sys.base_prefix))]
    return "".join(f" ({each.filename}:{each.lineno})" for each in own[-1:] or frames[:1])


@contextmanager
def importing_from(folders: Sequence[Path]) -> Iterator[None]:
    """Let users' code import the modules in these folders, as they now stand."""
    if not folders:  # so that threads need not wait for each other
        yield
        return
    with _IMPORTING:
        for folder in folders:
            _forget_stale_neighbours(folder)
        earlier, writes_no_bytecode = set(sys.modules), sys.dont_write_bytecode
        sys.path[:0] = map(str, folders)
        sys.dont_write_bytecode = True  # it is dated to the second, and so could outlive a quick edit
        try:
            yield
        finally:
            sys.dont_write_bytecode = writes_no_bytecode
            for folder in folders:
                sys.path.remove(str(folder))
                for name in sys.modules.keys() - earlier:
                    path = Path(getattr(sys.modules[name], "__file__", None) or "")
                    if path == (top := folder / name.partition(".")[0]).with_suffix(".py") or top in path.parents:
                        _neighbours[name] = folder, path, path.read_bytes()


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"{file.stem}_{uuid.uuid4().hex}", file)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    with importing_from([file.parent]):
        sys.modules[spec.name] = module  # dataclasses look their module up while they are made
        try:
            spec.loader.exec_module(module)
        finally:
            del sys.modules[spec.name]
    return module


def _forget_stale_neighbours(folder: Path) -> None:
    """Python would keep a file's neighbour after an edit, or take it for its namesake in another scenario's folder."""
    importlib.invalidate_caches()

    def is_stale(name: str, home: Path, path: Path, content: bytes) -> bool:
        has_namesake = home != folder and importlib.machinery.PathFinder.find_spec(
            name.partition(".")[0], [str(folder)]
        )
        return bool(has_namesake) or not path.is_file() or path.read_bytes() != content

    if any(is_stale(name, *found) for name, found in _neighbours.items()):
        for name in _neighbours:  # all of them, since one may hold what it has imported from another
            sys.modules.pop(name, None)
        _neighbours.clear()
