import ctypes

import numba
import numpy as np
import pytest

from onorbit.base.block import Block, FloatRows, Floats
from onorbit.base.kernel import Callback, call, fused, inlined, kernel, routine
from onorbit.base.kernel_cache import source_stamp
from onorbit.base.vec import Vec, cross, load, norm, store


class Inner(Block):
    calls: int = 0
    seen: bool = False


class Outer(Block):
    gain: float
    rows: FloatRows
    result: Floats
    inner: Inner


@Callback
def combine(outer: Outer, inner: Inner) -> None:
    a, b = load(outer.rows[0], 0), load(outer.rows[1], 1)
    total = outer.gain * cross(a, b) - a / 2 + -b
    total += Vec(1, 0, norm(a))
    store(outer.result, 0, total)
    inner.calls += 1
    inner.seen = not inner.seen


@kernel
def call_back(address, outer):
    call(address, outer, outer.inner.address)


def test_compiled_code_shares_a_block_with_python():
    outer = Outer(gain=3.0, rows=np.zeros((2, 4)), result=np.zeros(3), inner=Inner())
    outer.rows = np.random.default_rng(1).normal(size=(2, 5))
    call_back(combine.address, outer)
    a, b = outer.rows[0, :3], outer.rows[1, 1:4]
    np.testing.assert_allclose(outer.result, 3 * np.cross(a, b) - a / 2 - b + [1, 0, np.linalg.norm(a)], rtol=1e-14)
    assert (outer.inner.calls, outer.inner.seen) == (1, True)


def test_a_block_refuses_what_compiled_code_would_misread():
    with pytest.raises(TypeError, match="rows"):
        Outer(gain=1.0, rows=np.zeros((4, 4))[:, ::2], result=np.zeros(3), inner=Inner())
    with pytest.raises(TypeError, match="result"):
        Outer(gain=1.0, rows=np.zeros((4, 4)), inner=Inner())


@pytest.mark.parametrize("line", ["from onorbit.a.middle import f", "from onorbit.a import (\n    middle,\n)"])
def test_the_cache_stamp_follows_callees_in_other_files(tmp_path, line):
    def stamp(version, leaf, unrelated):
        package = tmp_path / version
        (package / "a").mkdir(parents=True)
        files = {"top": line, "middle": "from onorbit.a.leaf import g", "leaf": leaf, "unrelated": unrelated}
        for name, text in files.items():
            (package / "a" / f"{name}.py").write_text(text)
        return source_stamp(package / "a" / "top.py", package)

    assert stamp("1", "g = 1", "") == stamp("2", "g = 1", "x = 1") != stamp("3", "g = 2", "")


@pytest.fixture
def ours(monkeypatch):
    """A test's functions are then compiled as the package's are, but not cached."""
    monkeypatch.setattr("onorbit.base.kernel.is_ours", lambda _: True)
    scaled = routine(lambda value, factor: factor * norm(Vec(value, 0, 0)))
    return scaled, kernel(lambda value: scaled(value, 1) + scaled(value, 2))


def test_a_routine_is_compiled_once_for_all_constants(ours):
    scaled, tripled = ours
    assert tripled(-2.0) == 6
    assert len(scaled._dispatcher.signatures) == 1


@pytest.mark.parametrize("compiler", [kernel, numba.njit])
def test_kernels_and_routines_can_be_called_with_all_that_they_call(ours, compiler):
    scaled, tripled = ours
    assert compiler(lambda value: tripled(value) + scaled(value, 4))(-2.0) == 14


def test_a_routine_rounds_the_same_whoever_calls_it_first(ours):
    shared = inlined(lambda a, b: a * a - b)
    loose = fused(lambda a, b: shared(a, b))
    a = 1 + 2.0**-30
    kernel(lambda a, b: loose(a, b))(a, a * a)
    assert kernel(lambda a, b: shared(a, b))(a, a * a) == 0  # one rounding would leave 2 ** -60


@kernel
def factorial(count):
    return 1 if count < 2 else count * factorial(count - 1)


def test_a_users_code_may_recurse_and_print(capsys):
    say = routine(lambda value: print(value))
    kernel(lambda count: say(factorial(count)))(5)
    assert capsys.readouterr().out == "120\n"


def test_a_kernel_that_holds_an_address_of_this_process_is_known_by_it(ours):
    labs = ctypes.CDLL(None).labs
    labs.argtypes, labs.restype = [ctypes.c_long], ctypes.c_long
    inner = routine(lambda value: labs(value))
    outer = kernel(lambda value: inner(value))
    assert outer(-3) == 3
    assert outer.overloads[outer.signatures[0]].library.has_dynamic_globals  # which Numba refuses to cache
