"""Convex decomposition with CoACD, cached on disk.

CoACD runs in a process of its own, with this file as the script: it keeps global state, cannot be interrupted, and
a crash on an odd mesh would otherwise take the simulation with it.
"""

import contextlib
import hashlib
import importlib.metadata
import io
import os
import subprocess
import sys

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.base.extras import how_to_install
from onorbit.base.replacing import replacing
from onorbit.base.user_cache import cache_folder
from onorbit.model.shapes import Mesh

Pieces = tuple[NDArray[np.float64], ...]

# `threshold` is the concavity left in a piece, with the mesh scaled to a longest side of 2.
_OPTIONS = {"threshold": 0.05, "mcts_iterations": 60, "mcts_max_depth": 2, "mcts_nodes": 12, "seed": 1}


def convex_pieces(mesh: Mesh, where: Location) -> Pieces:
    """Return the vertices of convex pieces that together make up `mesh`."""
    try:
        version = importlib.metadata.version("coacd")
    except importlib.metadata.PackageNotFoundError:
        raise InputError("`decompose` needs the CoACD library", where, how_to_install("decompose")) from None
    digest = hashlib.sha256(repr((version, _OPTIONS, mesh.vertices.shape)).encode())
    digest.update(mesh.vertices.tobytes() + mesh.faces.tobytes())
    file = cache_folder("convex") / f"{digest.hexdigest()[:32]}.npz"
    # The archive's checksums catch damage, and any failure here only costs time.
    with contextlib.suppress(Exception):
        if pieces := _unpack(file.read_bytes()):
            return pieces
    packed = _run_coacd(mesh, where)
    with contextlib.suppress(InputError), replacing(file) as temporary:
        temporary.write_bytes(packed)
    return _unpack(packed)


def _run_coacd(mesh: Mesh, where: Location) -> bytes:
    # With one thread, the pieces and their order do not depend on the machine's cores.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = [sys.executable, "-P", "-m", __name__]
    run = subprocess.run(command, input=_pack(mesh.vertices, mesh.faces), capture_output=True, env=environment)
    if run.returncode != 0:
        reason = run.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {run.returncode}"
        mend = "Repair or simplify the mesh, or leave its link out of `decompose`."
        raise InputError(f"CoACD could not decompose {mesh.source or 'a mesh'}: {reason}", where, mend)
    return run.stdout


def _pack(*arrays: NDArray[np.generic]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, *arrays)
    return buffer.getvalue()


def _unpack(content: bytes) -> Pieces:
    with np.load(io.BytesIO(content)) as archive:
        return tuple(archive[name] for name in archive.files)


def _decompose_standard_input() -> None:
    import coacd

    # CoACD logs to standard output, so that is pointed away from the result.
    with os.fdopen(os.dup(1), "wb") as result:
        os.dup2(2, 1)
        coacd.set_log_level("error")
        parts = coacd.run_coacd(coacd.Mesh(*_unpack(sys.stdin.buffer.read())), **_OPTIONS)
        solids = [vertices for vertices, _faces in parts if len(vertices) >= 4]
        if not solids:
            sys.exit("it found no solid")
        result.write(_pack(*solids))


if __name__ == "__main__":
    _decompose_standard_input()
