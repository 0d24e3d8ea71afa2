import pytest

from onorbit.base.kernel import kernel
from onorbit.base.kernel_cache import KernelCache


def add(first, second):
    return first + second


def multiply(first, second):
    return first * second


@pytest.fixture(autouse=True)
def as_ours(monkeypatch):
    monkeypatch.setattr("onorbit.base.kernel.is_ours", lambda _: True)


def compilations():
    """Call both as a new process would, and count how many had to be compiled."""
    count = 0
    for function in (add, multiply):
        compiled = kernel(function)
        compiled._cache = KernelCache(function)
        assert compiled(3.0, 5.0) == function(3.0, 5.0)
        count += len(compiled.stats.cache_misses)
    return count


def flip_machine_code(own, _other):
    place = own.index(b"\x7fELF" if b"\x7fELF" in own else b"\xcf\xfa\xed\xfe") + 100
    return own[:place] + bytes([own[place] ^ 1]) + own[place + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        flip_machine_code,
        lambda own, _: own[:2048] + bytes(1024) + own[3072:],
        lambda own, _: own[: len(own) // 2],
        lambda own, _: own + b"\0",
        lambda *_: b"",
        lambda _, other: other,
    ],
    ids=["flipped", "zeroed", "truncated", "extended", "emptied", "swapped"],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("ONORBIT_CACHE", str(tmp_path))
    assert (compilations(), compilations()) == (2, 0)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    contents = [file.read_bytes() for file in files]
    for file, own, other in zip(files, contents, reversed(contents), strict=True):
        file.write_bytes(damage(own, other))
    assert (compilations(), compilations()) == (2, 0)


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ONORBIT_CACHE", str(tmp_path / "file"))
    assert (compilations(), compilations()) == (2, 2)
