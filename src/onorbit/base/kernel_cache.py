"""Numba's disk cache, made safe for kernels that call each other across files.

Numba checks only a kernel's own file, so it would keep stale code after a callee changed. Here a kernel is filed
under a hash of its module and of every onorbit module that it imports, directly or not. The files go to the
user's cache, so that a read-only install works.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from onorbit.base.errors import InputError
from onorbit.base.replacing import replacing
from onorbit.base.user_cache import cache_folder

PACKAGE_FOLDER = Path(__file__).parents[1]
_DIGEST_SIZE = 32
_IMPORTED_AT = time.time_ns()
_IMPORT = re.compile(r"^from onorbit((?:\.\w+)*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


def source_stamp(file: Path, package: Path = PACKAGE_FOLDER) -> str:
    """Hash `file` together with all that it imports from `package`."""
    found, pending = {file}, [file]
    while pending:
        fresh = _read(pending.pop(), package)[1] - found
        found |= fresh
        pending.extend(fresh)
    digests = sorted(_read(path, package)[0] for path in found)
    return hashlib.sha256(b"".join([*digests, numba.__version__.encode()])).hexdigest()[:20]


@functools.cache
def _read(file: Path, package: Path) -> tuple[bytes, frozenset[Path]]:
    """Return a file's digest and its imports, as they were when the process first looked."""
    text = file.read_text(encoding="utf-8")
    modules = []
    for dotted, wrapped_names, names in _IMPORT.findall(text):
        modules += [dotted, *(f"{dotted}.{name}" for name in re.findall(r"\w+", wrapped_names + names))]
    if file.stat().st_ctime_ns > _IMPORTED_AT and package == PACKAGE_FOLDER:
        text += uuid.uuid4().hex  # this process may be running the file as it was before
    return hashlib.sha256(text.encode()).digest(), frozenset(filter(None, (_file(package, name) for name in modules)))


@functools.cache
def _file(package: Path, dotted: str) -> Path | None:
    path = package / f"{dotted[1:].replace('.', '/')}.py"
    return path if path.is_file() else None


class _Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file
        self._line = function.__code__.co_firstlineno
        self._stamp = source_stamp(Path(file))

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(cache_folder("kernels") / self._stamp)

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _CheckedFiles:
    """Stands in for Numba's index and data files: a file for each signature, which begins with its own digest.

    Machine code that is damaged may still unpickle and load, and then crashes or computes something else.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def load(self, key: Any) -> Any:
        stored = self._path(key).read_bytes()
        digest, content = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        return pickle.loads(content) if digest == self._digest(key, content) else None

    def save(self, key: Any, compiled: Any) -> None:
        content = serialize.dumps(compiled)
        with replacing(self._path(key)) as temporary:
            temporary.write_bytes(self._digest(key, content) + content)

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self._name}.{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}.kernel"

    def _digest(self, key: Any, content: bytes) -> bytes:
        """It covers the file's place too, so that a whole file under another's name is not taken for it."""
        return hashlib.sha256(f"{self._folder.name}/{self._path(key).name}".encode() + content).digest()


class KernelCache(caching.FunctionCache):
    """A cache whose loss costs only time: when it is unwritable or damaged, the kernel is compiled."""

    _impl_class = _Files

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base)

    @property
    def is_vacant(self) -> bool:
        """Whether it holds nothing, and can be written."""
        with contextlib.suppress(OSError):
            self._impl.locator.ensure_cache_path()
            return not any(name.startswith(self._impl.filename_base) for name in os.listdir(self.cache_path))
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba's own would first load its whole compiler and SciPy's BLAS, which finished code has no use for.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # no file, or one that other versions of the libraries wrote
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, InputError):
            super().save_overload(signature, compiled)


def is_ours(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith("onorbit.")


def cache_for(function: Callable[..., Any]) -> Any:
    """Code from outside the package is never cached, since its own imports are not followed and it may have no file."""
    return KernelCache(function) if is_ours(function) else caching.NullCache()
