"""Samples as Arrow tables and pandas data frames. Both libraries are slow to import, so that waits for their use."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.base.extras import how_to_install

if TYPE_CHECKING:
    import pandas
    import pyarrow

Columns = dict[str, NDArray[Any]]  # `time` comes first
MAX_COLUMNS = 100_000


class Tabular:
    def to_arrow(self) -> "pyarrow.Table":
        """Return a row for each sample, with `time` and then a column for each number."""
        import pyarrow

        return pyarrow.table(self._columns())

    def to_pandas(self) -> "pandas.DataFrame":
        """Return `to_arrow`'s table as a data frame. It needs the extra `pandas`."""
        return as_pandas(self.to_arrow())

    def _columns(self) -> Columns:
        raise NotImplementedError


def as_pandas(table: "pyarrow.Table") -> "pandas.DataFrame":
    try:
        import pandas  # noqa: F401
    except ImportError:
        raise InputError("a data frame needs pandas", mend=how_to_install("pandas")) from None
    return table.to_pandas()


def spread(name: str, values: NDArray[Any], labels: Sequence[str] | None = None) -> Columns:
    """Return a column for each entry of (n, ...) values, as `name[label]` or else `name[index]`."""
    if values.ndim == 1:
        return {name: values}
    if (width := int(np.prod(values.shape[1:]))) > MAX_COLUMNS:
        raise InputError(f"`{name}` has {width:,} numbers in each sample, too many for columns", mend="Use its array.")
    places = labels if labels is not None and (len(labels),) == values.shape[1:] else range(width)
    return dict(zip((f"{name}[{place}]" for place in places), values.reshape(len(values), width).T.copy(), strict=True))


def joined_in_time(tables: Mapping[str, Columns]) -> "pyarrow.Table":
    """Where a table has several rows at one time, the last counts."""
    import pyarrow

    times = np.unique(np.concatenate([np.empty(0), *(columns["time"] for columns in tables.values())]))
    joined = {"time": pyarrow.array(times)}
    for name, columns in tables.items():
        rows = np.full(len(times), -1)
        np.maximum.at(rows, times.searchsorted(columns["time"]), np.arange(len(columns["time"])))
        picked = pyarrow.array(rows, mask=rows < 0)
        joined |= {
            f"{name}:{key}": pyarrow.array(values).take(picked) for key, values in columns.items() if key != "time"
        }
    return pyarrow.table(joined)
