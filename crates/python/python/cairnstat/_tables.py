"""Arrays and data frames as the labelled tables that the analyses take."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cairnstat._arrays import Floats, floats, is_frame, is_numbered, is_pandas


class Table(NamedTuple):
    """Numbers and text. Flat `values` are condensed distances."""

    values: Floats
    names: list[str] | None = None
    texts: Sequence[tuple[str, list[str]]] = ()
    labels: list[str] | None = None


class Origin(NamedTuple):
    """The user's own labels, which results give back in place of their spellings."""

    rows: Any = None
    columns: Any = None
    is_pandas: bool = False

    def labels(self, count: int, spellings: list[str] | None) -> Any:
        """The labels that have these `spellings`. `None` spells the numbers from 0."""
        given = [labels for labels in (self.rows, self.columns) if labels is not None]
        found: Any = range(count)
        if given or spellings is not None:
            found = spellings or list(map(str, found))
            for labels in given:
                own = spelled(labels)
                if own == found:
                    return labels
                if set(own).issuperset(found):
                    lookup = dict(zip(own, labels, strict=True))
                    found = [lookup[spelling] for spelling in found]
                    break
            else:
                found = spellings or range(count)
        return sys.modules["pandas"].Index(found) if self.is_pandas else found


def spelled(labels: Any) -> list[str]:
    """Labels as text. Times with a zone are given in UTC, so that they sort."""
    if getattr(labels, "tz", None) is not None:
        labels = labels.tz_convert(None)
    if hasattr(labels, "isna") and labels.dtype.kind == "M" and not labels.hasnans:
        labels = labels.astype(str)
    return list(map(str, labels.tolist() if hasattr(labels, "tolist") else labels))


def text_column(values: Any) -> list[str]:
    """A column as text, which is empty where a value is missing."""
    if is_pandas(values):
        return [
            "" if gap else text
            for text, gap in zip(spelled(values.array), values.isna(), strict=True)
        ]
    return ["" if value is None or value != value else str(value) for value in values]


def read(
    data: Any, name: str, labels: Any = None, *, is_matrix: bool = False
) -> tuple[Table, Origin]:
    """`labels` names a frame's column of labels, or lists them. A matrix has them on both sides."""
    if isinstance(labels, str):
        if not is_frame(data) or labels not in data.columns:
            raise ValueError(
                f'`labels`: there is no column "{labels}"; name one, or list the labels'
            )
        data, labels = data.set_index(labels), None
    if not is_frame(data):
        values = floats(data, name)
        if values.ndim not in (1, 2) or values.shape[1:] == (0,):
            raise ValueError(f"`{name}`: its shape is {values.shape}; give rows and columns")
        labels = None if labels is None else list(labels)
        spellings = None if labels is None else spelled(labels)
        is_square = is_matrix and values.shape[1:] == (len(spellings or ()),)
        return Table(values, spellings if is_square else None, (), spellings), Origin(labels)

    rows = None if is_numbered(data.index) else data.index
    columns = None if is_numbered(data.columns) else data.columns
    if labels is not None:
        if is_matrix and columns is not None and rows is not None and not columns.equals(rows):
            raise ValueError("`labels`: the matrix has its own on both sides; rename those")
        rows, columns = sys.modules["pandas"].Index(labels), None if is_matrix else columns
    table = _of_frame(data, name)
    if rows is not None:
        table = table._replace(labels=spelled(rows))
        if is_matrix and columns is None and table.values.shape[1] == len(rows):
            table = table._replace(names=table.labels)
    return table, Origin(rows, columns, True)


def _of_frame(frame: Any, name: str) -> Table:
    names = spelled(frame.columns)
    if not names:
        raise ValueError(f"`{name}`: it has no columns; give at least one")
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return Table(floats(frame, name), names)
    frame = frame.infer_objects()
    is_number = np.array([dtype.kind in "biufc" for dtype in frame.dtypes])
    texts = [(names[j], text_column(frame.iloc[:, j])) for j in np.flatnonzero(~is_number)]
    return Table(
        floats(frame.iloc[:, is_number], name), [names[j] for j in np.flatnonzero(is_number)], texts
    )


def unused_name(wanted: str, table: Table) -> str:
    taken = {*(table.names or ()), *(name for name, _ in table.texts)}
    while wanted in taken:
        wanted += "_"
    return wanted
