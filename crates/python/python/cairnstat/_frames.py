"""The columns of pandas, polars and Arrow frames, with their types. narwhals tells those."""

import sys
from typing import Any, NamedTuple

import numpy as np

from cairnstat._arrays import Integers, floats, is_frame, is_pandas, numbers


class Series(NamedTuple):
    """A column that does not hold numbers."""

    name: str
    #: Each cell as a label would show it. A missing one is empty.
    texts: list[str]
    #: For dates, whole numbers in the same order.
    times: Integers | None = None
    #: For ordered categories, all of them, lowest first.
    levels: list[str] | None = None


def _narwhals() -> Any:
    # Importing it takes longer than most analyses of an array do.
    import narwhals.stable.v2

    return narwhals.stable.v2


def is_table(data: Any) -> bool:
    """Whether `data` is a frame of pandas, polars or Arrow."""
    if is_pandas(data) or isinstance(data, np.ndarray):
        return is_frame(data)
    return type(data).__module__.startswith(("polars.", "pyarrow.")) and hasattr(
        type(data), "schema"
    )


def spelled(labels: Any) -> list[str]:
    """Labels as text. Times with a zone are given in UTC."""
    if getattr(labels, "tz", None) is not None:
        labels = labels.tz_convert(None)
    if hasattr(labels, "isna") and labels.dtype.kind == "M" and not labels.hasnans:
        labels = labels.astype(str)
    return list(map(str, labels.tolist() if hasattr(labels, "tolist") else labels))


def text_column(values: Any) -> list[str]:
    """A column as text, which is empty where a value is missing."""
    if hasattr(values, "isna"):
        texts = spelled(sys.modules["pandas"].Index(values, tupleize_cols=False))
        return ["" if gap else text for text, gap in zip(texts, values.isna(), strict=True)]
    items = getattr(values, "to_pylist", getattr(values, "to_list", lambda: values))()
    return ["" if value is None or value != value else str(value) for value in items]


def has_times(index: Any) -> bool:
    """Whether a pandas index or column holds dates or periods."""
    return bool(index.dtype.kind in "MO" and hasattr(index.array, "asi8"))


def of_index(index: Any) -> Series:
    """A pandas index. One of several levels goes by the first that holds dates."""
    levels = [index.get_level_values(k) for k in range(index.nlevels)]
    dates = next(filter(has_times, levels), None)
    name = (index if dates is None else dates).name
    texts = (
        text_column(index)
        if index.nlevels == 1 and dates is not None and index.hasnans
        else spelled(index)
    )
    return Series(
        "index" if name is None else str(name), texts, None if dates is None else dates.asi8
    )


def _series(name: str, native: Any) -> Series:
    texts = text_column(native)
    if is_pandas(native) and has_times(native):
        return Series(name, texts, native.array.asi8)
    nw = _narwhals()
    column = nw.from_native(native.rename(name) if is_pandas(native) else native, series_only=True)
    if column.dtype in (nw.Date, nw.Datetime):
        is_fine = getattr(column.dtype, "time_unit", None) == "ns"
        times = column.dt.timestamp("ns" if is_fine else "us").fill_null(0)
        return Series(name, texts, np.asarray(times.to_numpy(), np.int64))
    if column.dtype == nw.Enum:
        return Series(name, texts, None, spelled(column.dtype.categories))
    if nw.is_ordered_categorical(column):
        return Series(name, texts, None, spelled(column.cat.get_categories().to_list()))
    return Series(name, texts)


def columns(data: Any, name: str, keeps_float32: bool) -> tuple[list[Any], Any, dict[int, Series]]:
    """A frame's names, its columns of numbers, and each other column by its position."""
    convert = numbers if keeps_float32 else floats
    if is_pandas(data):
        names = list(data.columns)
        if all(dtype.kind in "biuf" for dtype in set(data.dtypes)):
            return names, convert(data, name), {}
        data = data.infer_objects()
        is_number = np.array([dtype.kind in "biufc" for dtype in data.dtypes])
        others = {
            int(j): _series(str(names[j]), data.iloc[:, j]) for j in np.flatnonzero(~is_number)
        }
        return names, convert(data.iloc[:, is_number], name), others
    nw = _narwhals()
    frame = _eager(data)
    types = list(frame.schema.values())
    numeric = [j for j, dtype in enumerate(types) if dtype.is_numeric() or dtype == nw.Boolean]
    is_narrow = keeps_float32 and all(types[j] == nw.Float32 for j in numeric)
    values = np.empty((len(frame), len(numeric)), np.float32 if is_narrow else np.float64)
    for k, j in enumerate(numeric):
        values[:, k] = frame[:, j].cast(nw.Float64).to_numpy()
    rest = sorted(set(range(len(types))) - set(numeric))
    return (
        frame.columns,
        values,
        {j: _series(frame.columns[j], frame[:, j].to_native()) for j in rest},
    )


def split_lists(data: Any) -> tuple[Any, dict[str, Any]]:
    """A frame without its columns of lists of numbers, such as embeddings, and those as tables."""
    if is_pandas(data):
        types = data.dtypes
        if len(data) == 0 or all(dtype.kind != "O" for dtype in set(types)):
            return data, {}
        positions = [j for j, dtype in enumerate(types) if dtype.kind == "O"]
        cells = {j: data.iloc[:, j] for j in positions if _is_vector(data.iloc[0, j])}
        tables = {str(data.columns[j]): _stacked(each) for j, each in cells.items()}
        return data.iloc[:, np.delete(range(len(types)), list(cells))] if cells else data, tables
    nw, frame = _narwhals(), _eager(data)
    names = [
        name
        for name, dtype in frame.schema.items()
        if dtype in (nw.List, nw.Array) and dtype.inner.is_float() and len(frame)
    ]
    return frame.drop(names).to_native(), {name: _stacked(frame[name]) for name in names}


def _is_vector(cell: Any) -> bool:
    return (
        isinstance(cell, (list, np.ndarray))
        and len(cell) > 0
        and np.asarray(cell[0]).dtype.kind == "f"
    )


def _stacked(column: Any) -> Any:
    rows = column.to_numpy()
    if rows.ndim == 2:
        return rows
    for k, row in enumerate(rows):
        if np.ndim(row) != 1 or len(row) != len(rows[0]):
            raise ValueError(
                f'row {k}, column "{column.name}": its list is missing, or unlike the first in '
                "length; remove the row, or the column"
            )
    return np.stack(rows)


def _eager(data: Any) -> Any:
    nw = _narwhals()
    if type(data).__name__ == "RecordBatch":
        data = sys.modules["pyarrow"].table(data)
    frame = nw.from_native(data)
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


def values_of(data: Any, column: str) -> list[Any] | None:
    """The values in a column of a polars or Arrow frame, if it has one of that name."""
    frame = _eager(data)
    return frame[column].to_list() if column in frame.columns else None


def without(data: Any, column: str) -> Any:
    """A polars or Arrow frame, less one column."""
    return _eager(data).drop(column).to_native()
