"""Arrays and data frames as the labelled tables that the analyses take."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from cairnstat import _frames
from cairnstat._arrays import Floats, floats, is_distance_matrix, is_frame, is_numbered, numbers
from cairnstat._frames import Series, is_table, spelled


class ReadOptions(TypedDict, total=False):
    """How a table is laid out, and answers to what it leaves ambiguous."""

    transpose: bool
    """The objects are the columns, and the variables the rows."""
    long: Iterable[Hashable]
    """The table has a row for each cell: these three columns give its row, column and value."""
    absent: Literal["zero", "missing"]
    """What a cell is that a long table does not list. By default zero for counts."""
    field: str
    """Under columns of two levels, the field to take. By default the (adjusted) close."""
    na: str | float | Iterable[str | float]
    """What else stands for a missing value."""
    letter_case: Literal["keep", "ignore"]
    """Whether categories that differ only by letter case are kept apart, as they are by default."""
    ordered: Mapping[Hashable, Iterable[Any]]
    """Columns of categories that have an order, each with its levels, lowest first."""
    date_format: str
    """The spelling of dates that are text, as for `strptime`; or "none" to keep the rows' order."""
    rows: int
    """Read only this many rows, all as data."""


class Table(NamedTuple):
    """What the reader takes. Pickles hold it, so its fields are part of their format."""

    #: The numbers. Flat ones are condensed distances. `read` may be told to keep `float32`.
    values: Floats
    names: list[str] | None = None
    #: The other columns, each after its position among all.
    others: Sequence[tuple[int, Series]] = ()
    labels: Series | None = None
    #: Under columns of two levels, the name above each of `names`.
    upper_names: Sequence[str] = ()
    #: Whether the first column may hold labels, since the frame can have no index.
    infers_labels: bool = False
    #: The `ReadOptions`, with every name and value of the table spelled.
    reading: dict[str, Any] | None = None
    #: The columns of lists. Their parts come last among `names`.
    lists: Sequence[str] = ()

    def all_names(self) -> list[str]:
        return [*(self.names or ()), *(series.name for _, series in self.others)]

    def unused_name(self, wanted: str) -> str:
        taken = set(self.all_names())
        while wanted in taken:
            wanted += "_"
        return wanted

    def adding(self, series: Series) -> "Table":
        return self._replace(others=[*self.others, (sys.maxsize, series)])


class Origin(NamedTuple):
    """The user's own labels, which results give back in place of their spellings."""

    rows: Any = None
    columns: Any = None
    is_pandas: bool = False
    #: Whether the objects are the table's rows, in their order, unless some were left out.
    is_by_row: bool = False

    def labels_of(self, report: Any) -> Any:
        """The labels of a report's objects."""
        if self.is_by_row and self.rows is not None and len(self.rows) == report.count:
            return self.rows
        if self.is_by_row and self.rows is None and report.read["labels"] is None:
            return self._replace(columns=None).labels(report.count, None)
        return self.labels(report.count, report.spellings)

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


def take_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Moves the `ReadOptions` out of `options`."""
    given = {name: options.pop(name) for name in ReadOptions.__annotations__.keys() & options}
    return {name: value for name, value in given.items() if value is not None}


def _spelled(reading: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(reading)
    for name in options.keys() & {"long", "na"}:
        given = options[name]
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        options[name] = spelled([given] if is_one else given)
    if "ordered" in options:
        options["ordered"] = [
            (str(column), spelled(levels)) for column, levels in options["ordered"].items()
        ]
    return options


def read(
    data: Any,
    name: str,
    labels: Any = None,
    *,
    is_matrix: bool = False,
    reading: Mapping[str, Any] | None = None,
    keeps_float32: bool = False,
) -> tuple[Table, Origin]:
    """`labels` names a frame's column of labels, or lists them. A matrix has them on both sides."""
    if reading and "long" in reading:
        is_indexed = is_frame(data) and any(level is not None for level in data.index.names)
        data, is_matrix = data.reset_index() if is_indexed else data, False
    if is_frame(data):
        table, origin = _of_pandas(data, name, labels, is_matrix, keeps_float32)
    elif is_table(data):
        table, origin = _of_unindexed(data, name, labels, keeps_float32)
    else:
        table, origin = _of_array(data, name, labels, is_matrix, keeps_float32)
    if reading:
        return table._replace(reading=_spelled(reading)), origin
    # A matrix may have its labels on the columns alone.
    is_by_row = not is_matrix or origin.rows is not None or table.names is None
    return table, Origin(origin.rows, origin.columns, origin.is_pandas, is_by_row)


def _no_column(labels: str) -> ValueError:
    return ValueError(f'`labels`: there is no column "{labels}"; name one, or list the labels')


def _of_array(
    data: Any, name: str, labels: Any, is_matrix: bool, keeps_float32: bool
) -> tuple[Table, Origin]:
    if isinstance(labels, str):
        raise _no_column(labels)
    values: Any = (numbers if keeps_float32 else floats)(data, name)
    if values.ndim not in (1, 2) or values.shape[1:] == (0,):
        raise ValueError(f"`{name}`: its shape is {values.shape}; give rows and columns")
    if labels is None and is_distance_matrix(data):
        labels = data.ids
    if labels is None:
        return Table(values), Origin()
    labels = list(labels)
    series = Series("labels", spelled(labels))
    is_square = is_matrix and values.shape[1:] == (len(labels),)
    return Table(values, series.texts if is_square else None, (), series), Origin(labels)


def _of_columns(data: Any, name: str, keeps_float32: bool) -> Table:
    data, lists = _frames.split_lists(data)
    if not lists:
        return _of_plain_columns(data, name, keeps_float32)
    parts, names, others = [*lists.values()], [], []
    if len(data.columns):
        rest = _of_plain_columns(data, name, keeps_float32)
        parts, names, others = [rest.values, *parts], [*(rest.names or ())], [*rest.others]
    names += [f"{own}[{k}]" for own, part in lists.items() for k in range(part.shape[1])]
    parts = [part for part in parts if part.shape[1]]
    joined = parts[0] if len(parts) == 1 else np.hstack(parts)
    values: Any = (numbers if keeps_float32 else floats)(joined, name)
    return Table(values, names, others, lists=[*lists])


def _of_plain_columns(data: Any, name: str, keeps_float32: bool) -> Table:
    names, values, others = _frames.columns(data, name, keeps_float32)
    if not names:
        raise ValueError(f"`{name}`: it has no columns; give at least one")
    kept = [own for j, own in enumerate(names) if j not in others]
    if is_frame(data) and data.columns.nlevels == 2:
        upper, lower = (spelled([own[k] for own in kept]) for k in (0, 1))
        rest = [(j, series._replace(name=str(names[j][0]))) for j, series in others.items()]
        return Table(values, lower, rest, None, upper)
    texts = spelled(data.columns if is_frame(data) else names)
    return Table(values, [own for j, own in enumerate(texts) if j not in others], [*others.items()])


def _of_pandas(
    data: Any, name: str, labels: Any, is_matrix: bool, keeps_float32: bool
) -> tuple[Table, Origin]:
    if isinstance(labels, str):
        if labels not in data.columns:
            raise _no_column(labels)
        data, labels = data.set_index(labels), None
    rows = None if is_numbered(data.index) else data.index
    columns = None if is_numbered(data.columns) else data.columns
    if labels is not None:
        if is_matrix and columns is not None and rows is not None and not columns.equals(rows):
            raise ValueError("`labels`: the matrix has its own on both sides; rename those")
        rows, columns = sys.modules["pandas"].Index(labels), None if is_matrix else columns
    table = _of_columns(data, name, keeps_float32)
    if is_matrix and table.upper_names:
        table = table._replace(names=spelled(data.columns), upper_names=())
    if rows is not None:
        series = _frames.of_index(rows)
        table = table._replace(labels=series)
        if is_matrix and columns is None and table.values.shape[1] == len(rows):
            table = table._replace(names=series.texts)
    return table, Origin(rows, columns, True)


def _of_unindexed(data: Any, name: str, labels: Any, keeps_float32: bool) -> tuple[Table, Origin]:
    table = _of_columns(data, name, keeps_float32)
    if labels is None:
        return table._replace(infers_labels=True), Origin()
    if not isinstance(labels, str):
        labels = list(labels)
        return table._replace(labels=Series("labels", spelled(labels))), Origin(labels)
    if (given := _frames.values_of(data, labels)) is None:
        raise _no_column(labels)
    typed = [series for _, series in table.others if series.name == labels]
    table = _of_columns(_frames.without(data, labels), name, keeps_float32)
    return table._replace(labels=(*typed, Series(labels, spelled(given)))[0]), Origin(given)


def from_version_1(table: Table) -> Table:
    """A table from a pickle of format 1, which is to be read as it was then."""
    old: Any = table
    others = [(sys.maxsize, Series(name, texts)) for name, texts in old.others]
    return table._replace(
        others=others,
        labels=old.labels and Series("index", old.labels),
        reading={"letter_case": "ignore"},
    )
