"""Turns MuJoCo's fatal errors, which would end the process, into a return from the step loop.

MuJoCo's own Python bindings do the same: a log handler for this thread jumps back to a `setjmp`. The function that
sets the handler is private to MuJoCo, so where it or POSIX threads are missing, the loop runs unguarded.
"""

import ctypes
import os
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from onorbit.base.block import Block, Bytes, Ints
from onorbit.base.kernel import Callback, call, kernel
from onorbit.physics.mujoco_calls import LIBRARY

_SET_HANDLER = "_mjPRIVATE_setTlsLogHandler"
AVAILABLE = os.name == "posix" and hasattr(ctypes.CDLL(LIBRARY), _SET_HANDLER)

# mjLogMessage begins with its level, a topic and the text.
_WARNING_LEVEL, _ERROR_LEVEL, _TEXT_OFFSET, _TEXT_SIZE = 2, 3, 8, 1024
_JUMP_BUFFER_WORDS = 128  # larger than any platform's jmp_buf

# The handler gets no argument of ours, so it finds its trap through a thread-specific key.
_KEY_SYMBOL = "onorbit_trap_key"
_key = ctypes.c_uint64()
if AVAILABLE:
    ctypes.CDLL(None).pthread_key_create(ctypes.byref(_key), None)
    llvmlite.binding.add_symbol(_KEY_SYMBOL, ctypes.addressof(_key))

# MuJoCo's bindings give its profiler a clock, and reading that at every stage costs a fifth of a small craft's step.
_profiler_clock = ctypes.c_void_p.in_dll(ctypes.CDLL(LIBRARY), "mjcb_time")

_WORD = ir.IntType(64)


class Trap(Block):
    jump_buffer: Ints
    text: Bytes
    handler: int
    previous_handler: int = 0
    sprung: bool = False


_get_specific = types.ExternalFunction("pthread_getspecific", Trap._numba_type_(types.int64))
_set_specific = types.ExternalFunction("pthread_setspecific", types.intc(types.int64, types.int64))
_set_handler = types.ExternalFunction(_SET_HANDLER, types.int64(types.int64))
_long_jump = types.ExternalFunction("_longjmp", types.void(types.uintp, types.intc))
_copy_memory = types.ExternalFunction("strncpy", types.uintp(types.uintp, types.int64, types.uintp))


@intrinsic
def _thread_key(_typing_context: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        module = builder.module
        return builder.load(module.globals.get(_KEY_SYMBOL) or ir.GlobalVariable(module, _WORD, _KEY_SYMBOL))

    return types.int64(), emit


@intrinsic
def _level_of(_typing_context: Any, message: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], ir.IntType(32).as_pointer()))

    return types.int32(types.int64), emit


@intrinsic
def _set_jump(_typing_context: Any, buffer: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), [_WORD]), "_setjmp")
        function.attributes.add("returns_twice")
        return builder.call(function, values)

    return types.intc(types.uintp), emit


@Callback
def _handle_message(message: int) -> None:
    trap, level = _get_specific(_thread_key()), _level_of(message)
    if level >= _WARNING_LEVEL:
        _copy_memory(trap.text.ctypes.data, message + _TEXT_OFFSET, _TEXT_SIZE)
    if level == _ERROR_LEVEL:
        trap.sprung = True
        _long_jump(trap.jump_buffer.ctypes.data, 1)


@kernel
def _call_trapped(trap: Trap, function: int, first: int, second: int) -> None:
    _set_specific(_thread_key(), trap.address)
    trap.previous_handler = _set_handler(trap.handler)
    if _set_jump(trap.jump_buffer.ctypes.data) == 0:
        call(function, first, second)
    _set_handler(_get_specific(_thread_key()).previous_handler)


@kernel
def _call_plainly(function: int, first: int, second: int) -> None:
    call(function, first, second)


class Guard:
    def __init__(self) -> None:
        self._trap = Trap(
            jump_buffer=np.zeros(_JUMP_BUFFER_WORDS, np.int64),
            text=np.zeros(_TEXT_SIZE, np.uint8),
            handler=_handle_message.address if AVAILABLE else 0,
        )

    def run(self, function: Callback, first: Block, second: Block) -> bool:
        """Call `function` without the GIL. Return False if MuJoCo met a fatal error."""
        clock, _profiler_clock.value, self._trap.sprung = _profiler_clock.value, None, False
        try:
            if AVAILABLE:
                _call_trapped(self._trap, function.address, first.address, second.address)
            else:
                _call_plainly(function.address, first.address, second.address)
        finally:
            if clock:  # or else another thread's loop took it, and gives it back
                _profiler_clock.value = clock
        return not self._trap.sprung

    @property
    def message(self) -> str:
        """MuJoCo's last warning or error."""
        return self._trap.text.tobytes().partition(b"\0")[0].decode(errors="replace").strip()
