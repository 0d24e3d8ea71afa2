"""MuJoCo's C stages, callable from compiled code. Each takes the addresses of mjModel and mjData."""

from pathlib import Path

import llvmlite.binding
import mujoco
from numba import types

_FOLDER = Path(mujoco.__file__).parent
LIBRARY = next(
    str(file) for pattern in ("libmujoco.so*", "libmujoco.*dylib", "mujoco.dll") for file in _FOLDER.glob(pattern)
)
llvmlite.binding.load_library_permanently(LIBRARY)

_ADDRESS = types.int64
_STAGE = types.void(_ADDRESS, _ADDRESS)

mj_fwdPosition = types.ExternalFunction("mj_fwdPosition", _STAGE)
mj_fwdKinematics = types.ExternalFunction("mj_fwdKinematics", _STAGE)
mj_makeM = types.ExternalFunction("mj_makeM", _STAGE)
mj_collision = types.ExternalFunction("mj_collision", _STAGE)
mj_makeConstraint = types.ExternalFunction("mj_makeConstraint", _STAGE)
mj_island = types.ExternalFunction("mj_island", _STAGE)
mj_fwdVelocity = types.ExternalFunction("mj_fwdVelocity", _STAGE)
mj_fwdAcceleration = types.ExternalFunction("mj_fwdAcceleration", _STAGE)
mj_fwdConstraint = types.ExternalFunction("mj_fwdConstraint", _STAGE)
mj_factorM = types.ExternalFunction("mj_factorM", _STAGE)
# (model, data, x, y, count): x = M⁻¹ y
mj_solveM = types.ExternalFunction("mj_solveM", types.void(_ADDRESS, _ADDRESS, types.uintp, types.uintp, types.intc))
# (model, data, y, x): y = M x
mj_mulM = types.ExternalFunction("mj_mulM", types.void(_ADDRESS, _ADDRESS, types.uintp, types.uintp))
# (model, data, y, x): y = J x, and y = Jᵀ x, with the Jacobian of the solver's rows
_PRODUCT = types.void(_ADDRESS, _ADDRESS, types.uintp, types.uintp)
mj_mulJacVec = types.ExternalFunction("mj_mulJacVec", _PRODUCT)
mj_mulJacTVec = types.ExternalFunction("mj_mulJacTVec", _PRODUCT)
# (model, data, geom, geom, the most that matters, 0 or room for the nearest point of each)
mj_geomDistance = types.ExternalFunction(
    "mj_geomDistance", types.float64(_ADDRESS, _ADDRESS, types.intc, types.intc, types.float64, types.uintp)
)
mj_addContact = types.ExternalFunction("mj_addContact", types.intc(_ADDRESS, _ADDRESS, types.uintp))
# (values, vectors, quaternion, matrix): of a symmetric 3 × 3, with the greatest value first and the vectors in columns
mju_eig3 = types.ExternalFunction("mju_eig3", types.intc(types.uintp, types.uintp, types.uintp, types.uintp))
