"""Works out each run's inputs. They depend on the seed, the run's number and the key, and on nothing else."""

import hashlib
import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from onorbit.base.errors import InputError
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.campaign.jobs import Change, Job
from onorbit.campaign.planning.dispersions import Choice, DispersionKeys, Uniforms
from onorbit.campaign.planning.keys import SweepKeys
from onorbit.campaign.planning.nominal import EACH, Found, inherited_with, look_up
from onorbit.documents.document import Document


def fixed_changes(document: Document, keys: SweepKeys) -> list[Change]:
    return [_change(document, ("set", key), key, value) for key, value in keys.set.items()]


def _change(document: Document, written_at: tuple[str, ...], key: str, value: Any) -> Change:
    where = document.where(written_at)
    return Change(key, value, str(document.path) if where.file == document.path else None, where.line)


def uniforms(seed: int, run: int, key: str) -> Uniforms:
    """A stream of its own for each key of each run, so that adding a key or more runs changes no other draw."""
    counter = itertools.count()

    def uniform() -> float:
        digest = hashlib.blake2b(f"{seed} {run} {next(counter)} {key}".encode(), digest_size=8).digest()
        return ((int.from_bytes(digest) >> 12) + 0.5) / 2**52

    return uniform


class SweepPlan:
    def __init__(self, document: Document, keys: SweepKeys, nominal: dict[str, Any]) -> None:
        self.document, self.keys, self.scenario_seed = document, keys, nominal.get("seed")
        self.scenario = nominal  # resolved
        self.grid: dict[str, list[Any]] = {}
        self.dispersions: dict[str, DispersionKeys] = {}
        self._found: dict[str, Found] = {}
        self._written_at: dict[str, tuple[str, str]] = {}
        for key, axis in keys.grid.items():
            if EACH in key.split("."):
                raise InputError(f"`{EACH}` is for `vary`", document.where(("grid", key)), "Name one key.")
            for name in self._add(("grid", key), nominal):
                self.grid[name] = axis if isinstance(axis, list) else axis.values()
        # A key that is written out wins over a pattern that covers it.
        for key, dispersion in sorted(keys.vary.items(), key=lambda item: EACH in item[0].split(".")):
            self.dispersions |= dict.fromkeys(self._add(("vary", key), nominal), dispersion)
        self._refuse_components_of_swept_lists()
        self.inputs(0)  # which refuses a dispersion that does not suit its key

    def inputs(self, run: int) -> dict[str, Any]:
        """The grid's last key changes fastest, and the whole grid is gone through before it is drawn again."""
        values, point = {}, run % math.prod(map(len, self.grid.values()))
        for key, axis in reversed(self.grid.items()):
            point, index = divmod(point, len(axis))
            values[key] = axis[index]
        values = {key: values[key] for key in self.grid}
        for key, dispersion in self.dispersions.items():
            with self._blaming(self._written_at[key]):
                values[key] = dispersion.draw(uniforms(self.keys.seed, run, key), self._found[key].value)
        return values

    def job(self, run: int) -> Job:
        """Drawn runs each have a seed of their own for the scenario's noise, unless the sweep gives one."""
        seed = int(uniforms(self.keys.seed, run, "")() * 2**32)
        own_seed = [Change("seed", seed)] if self.is_drawn else []
        return Job([*own_seed, *self.changes_for(self.inputs(run))], self.keys.plain_metrics, self.keys.timeout)

    def changes_for(self, inputs: dict[str, Any]) -> list[Change]:
        vectors = {key.rpartition(".")[0]: self._found[key].vector for key in inputs if self._found[key].vector}
        inherited = [change for key in inputs for change in inherited_with(self.scenario, self._found[key]).items()]
        outer_first = sorted(inputs, key=lambda key: len(self._found[key].place))
        return [
            *fixed_changes(self.document, self.keys),
            *(Change(key, value) for key, value in dict(inherited).items()),
            *(Change(key, vector) for key, vector in vectors.items()),  # the file may leave out the other components
            *(_change(self.document, self._written_at[key], key, inputs[key]) for key in outer_first),
        ]

    @property
    def is_drawn(self) -> bool:
        """Whether chance has a part in the runs, as it has in all but a bare grid."""
        return self.keys.runs is not None

    @property
    def nominals(self) -> dict[str, Any]:
        """The scenario's own value of each swept key, or None."""
        return {key: found.value for key, found in self._found.items()}

    @property
    def places(self) -> dict[str, KeyPath]:
        """Where each swept key is in the scenario."""
        return {key: found.place for key, found in self._found.items()}

    @property
    def options(self) -> dict[str, list[Any]]:
        """The values of each key that takes them from a list."""
        choices = {key: list(one.values) for key, one in self.dispersions.items() if isinstance(one, Choice)}
        return self.grid | choices

    def _add(self, written_at: tuple[str, str], nominal: dict[str, Any]) -> Iterator[str]:
        with self._blaming(written_at):
            taken = {found.place for found in self._found.values()}
            for found in look_up(nominal, written_at[1]):
                if found.place not in taken:
                    self._found[found.key], self._written_at[found.key] = found, written_at
                    yield found.key
                elif EACH not in written_at[1].split("."):
                    raise KeyProblem("is swept twice", "Keep one.")

    def _refuse_components_of_swept_lists(self) -> None:
        """The list's columns would then show a value that no run had."""
        swept = {found.place: key for key, found in self._found.items()}
        for key, found in self._found.items():
            if found.vector and (whole := swept.get(found.place[:-1])):
                where = self.document.where(self._written_at[key])
                raise InputError(f"is part of {whole}, which is swept too", where, "Sweep its components one by one.")

    @contextmanager
    def _blaming(self, written_at: tuple[str, str]) -> Iterator[None]:
        try:
            yield
        except KeyProblem as problem:
            raise InputError(problem.cause, self.document.where(written_at), problem.mend) from None
