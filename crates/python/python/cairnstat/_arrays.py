"""Users' data as the arrays that the compiled module takes. pandas is never imported here."""

import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
#: Points may stay in `float32`.
Numbers = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
MOST_COPIED = 1 << 17
_FLOAT32 = np.dtype(np.float32)
_FLOAT64 = np.dtype(np.float64)


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, (pandas.DataFrame, pandas.Series))


def is_frame(data: Any) -> bool:
    return is_pandas(data) and data.ndim == 2


def is_index(labels: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(labels, pandas.Index)


def is_distance_matrix(data: Any) -> bool:
    """Whether `data` is scikit-bio's, which has its numbers in `data` and its labels in `ids`."""
    return isinstance(getattr(data, "ids", None), tuple)


def is_numbered(index: Any) -> bool:
    """Whether a pandas index only counts from 0."""
    return index.dtype.kind in "iu" and bool(
        index.equals(sys.modules["pandas"].RangeIndex(len(index)))
    )


def floats(data: Any, name: str) -> Floats:
    """`data` as aligned `float64` in C order, which is `data` itself if it is so already."""
    if type(data) is np.ndarray and data.dtype == _FLOAT64:
        flags = data.flags
        if flags.c_contiguous and flags.aligned:
            return data
    if is_pandas(data):
        array = _from_pandas(data, name)
    elif isinstance(data, (str, os.PathLike)):
        raise ValueError(f"`{name}`: it is a text or a path; read the file into a frame first")
    elif hasattr(data, "toarray"):
        raise ValueError(f"`{name}`: it is sparse; pass {name}.toarray()")
    else:
        array = np.asarray(data.data if is_distance_matrix(data) else data)
    if array.dtype.kind not in "biufO":
        raise ValueError(f"`{name}`: its type is {array.dtype}; give real numbers")
    try:
        array = np.require(array, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"`{name}`: {error}; give real numbers") from None
    # A masked entry is a missing one, whatever lies under the mask.
    return np.where(data.mask, np.nan, array) if isinstance(data, np.ma.MaskedArray) else array


def numbers(data: Any, name: str) -> Numbers:
    """As `floats`, but a table of `float32` stays so."""
    if isinstance(data, np.ndarray):
        is_narrow = data.dtype == _FLOAT32 and data.ndim == 2 and not hasattr(data, "mask")
    else:
        is_narrow = is_frame(data) and set(data.dtypes) == {_FLOAT32}
    if is_narrow:
        return np.require(np.asarray(data), np.float32, ["C", "A", "E"])
    return floats(data, name)


def _from_pandas(data: Any, name: str) -> NDArray[Any]:
    types = set(data.dtypes) if data.ndim == 2 else {data.dtype}
    if any(dtype.kind not in "biuf" for dtype in types):
        data = data.infer_objects()
        for column, dtype in data.dtypes.items() if data.ndim == 2 else [(data.name, data.dtype)]:
            if dtype.kind not in "biuf":
                place = f"`{name}`" if column is None else f'column "{column}"'
                raise ValueError(f"{place}: its type is {dtype}; convert it, or leave it out")
    is_nullable = any(not isinstance(dtype, np.dtype) for dtype in types)
    array: NDArray[Any] = (
        data.to_numpy(np.float64, na_value=np.nan) if is_nullable else data.to_numpy(np.float64)
    )
    return array


def column(data: Any, name: str) -> Floats:
    """`data` as a flat array. It may be a table of one column."""
    array = floats(data, name)
    if array.ndim == 1:
        return array
    if array.ndim == 0 or array.shape[1:] == (1,):
        return array.reshape(-1)
    raise ValueError(f"`{name}`: its shape is {array.shape}; give one column of values")


def rows(data: Any, name: str) -> Floats:
    """`data` as a table of two dimensions."""
    array = floats(data, name)
    if array.ndim != 2:
        raise ValueError(f"`{name}`: its shape is {array.shape}; give rows and columns")
    return array


def aligned(values: Any, data: Any, name: str) -> Any:
    """`values` in the order of the rows of `data`, by label if both have labels."""
    if not (is_pandas(values) and is_pandas(data)) or values.index.equals(data.index):
        return values
    if not (values.index.is_unique and data.index.isin(values.index).all()):
        raise ValueError(f"`{name}`: its index does not match the data's; give each label once")
    return values.reindex(data.index)


def by_row_numbers(side: Any, data: Any) -> Any:
    """The rows of `side` for those of `data`, if the two indexes number the rows of one frame.

    The reader takes an index that only counts for no labels, and would go by position.
    """
    if not (is_frame(side) and is_frame(data)) or is_numbered(side.index) == is_numbered(
        data.index
    ):
        return side

    def has_all(keys: Any) -> bool:
        return keys.dtype.kind in "iu" and keys.is_unique and bool(data.index.isin(keys).all())

    are_unnamed = side.index.name is None and data.index.name is None
    has_key = not is_numbered(data.index) and any(has_all(column) for _, column in side.items())
    return side.loc[data.index] if are_unnamed and has_all(side.index) and not has_key else side


def stated_column(data: Any, name: str, input: str | None) -> Any:
    """`data`, or as a frame if it is a column of points. One with names must say which it is."""
    if not is_pandas(data) or data.ndim != 1:
        return data
    has_names = data.name is not None or data.index.dtype.kind not in "iu"
    if input is None and has_names and data.index.nlevels == 1:
        raise ValueError(
            f"`{name}`: it is one column; "
            'give input="points", or input="distances" if it lists all pairs'
        )
    return data.to_frame() if input == "points" else data


def series(values: NDArray[Any], index: Any, name: str) -> Any:
    """`values` under a pandas `index`. A table gets a column for each axis."""
    pandas = sys.modules["pandas"]
    if values.ndim == 1:
        return pandas.Series(values, index=index, name=name, copy=False)
    axes = [f"axis_{k + 1}" for k in range(values.shape[1])]
    return pandas.DataFrame(values, index=index, columns=axes, copy=False)


def like(values: NDArray[Any], data: Any, name: str) -> Any:
    """`values` under the index of `data`, if that has one."""
    return series(values, data.index, name) if is_pandas(data) else values


def kept(values: Floats) -> Floats:
    """`values` for a result to keep: a copy, unless they are many."""
    return values.copy() if values.size <= MOST_COPIED else values
