"""Multidimensional scaling, with pseudo-points and asymmetric distances."""

import json
from collections.abc import Hashable, Iterable
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from cairnstat import _native, _tables
from cairnstat._arrays import (
    Floats,
    aligned,
    by_row_numbers,
    floats,
    is_frame,
    is_pandas,
    kept,
    like,
    rows,
    stated_column,
)
from cairnstat._calls import names, require_known
from cairnstat._frames import Series, is_table, text_column
from cairnstat._map import Map
from cairnstat._result import FORMAT_VERSION, require_readable
from cairnstat._tables import Origin, ReadOptions, Table, take_reading

__all__ = [
    "Alignment",
    "Map",
    "MapOptions",
    "ScalingOptions",
    "asymmetric",
    "classical",
    "metric",
    "nonmetric",
    "procrustes",
]


class ScalingOptions(TypedDict, total=False):
    """The options of every map."""

    labels: str | Iterable[Any] | None
    """A frame's column of labels, or a list of them. By default a frame's index."""
    full_spectrum: bool
    """Classical: find every eigenvalue above 1,000 objects too, in cubic time."""
    correction: Literal["lingoes", "cailliez"] | None
    """Classical: make the distances Euclidean first."""
    model: Literal["absolute", "ratio", "interval", "sammon"]
    """Metric: what the map's distances are fitted to."""
    ties: Literal["weak", "strong"]
    """Nonmetric: whether equal distances may differ on the map."""
    starts: int | None
    """Runs to take the best of. By default as many as are cheap."""
    seed: int
    """The seed of the random starts and landmarks."""
    max_iterations: int
    """Metric and nonmetric: the most iterations of a run."""
    tolerance: float
    """Metric and nonmetric: a run ends when its stress falls by less than this share."""
    diagnostics: bool
    """Draw a scree plot or a Shepard diagram under the map."""


class MapOptions(ScalingOptions, ReadOptions, total=False):
    """The options of a map of points or symmetric distances."""

    input: Literal["distances", "points"]
    """What the data are: distances, unless there is a `metric`."""
    metric: str | None
    power: float
    """For the minkowski metric."""
    categories: Iterable[Hashable]
    """For gower and hamming: columns of numbers that are codes."""
    columns: Iterable[Hashable]
    exclude: Iterable[Hashable]
    landmarks: int | None
    """From points: map this many rows, and place the rest, in linear time."""
    weights: ArrayLike | None
    """Metric and nonmetric: a weight for each pair, condensed or square."""
    metadata: Any
    """A frame about the objects, joined by label. `group` and `overlay` can name its columns."""
    group: str | Iterable[Any]
    """The column that colours the objects, or a group for each."""
    pseudo_points: Literal["partition", "replacement"]
    """Show the variables on a map of points."""
    overlay: Iterable[Hashable]
    """Columns to show, with their fit, that take no part in the distances."""
    overlay_table: ArrayLike
    """A table of such columns, with a row for each object."""


def classical(d: ArrayLike, dims: int = 2, **options: Unpack[MapOptions]) -> Map:
    """Classical scaling (principal coordinates) of condensed or square distances.

    With `input="points"` or a `metric`, `d` is a table of points. See `MapOptions` for the rest.
    """
    return _scale("classical", d, dims, options)


def metric(d: ArrayLike, dims: int = 2, **options: Unpack[MapOptions]) -> Map:
    """The map whose distances differ least, in squares, from those given. NaN is a missing pair.

    `d` and `options` are as for `classical`.
    """
    return _scale("metric", d, dims, options)


def nonmetric(d: ArrayLike, dims: int = 2, **options: Unpack[MapOptions]) -> Map:
    """The map whose distances best keep the order of those given. NaN is a missing pair.

    `d` and `options` are as for `classical`.
    """
    return _scale("nonmetric", d, dims, options)


def _scale(method: str, data: Any, dims: int, options: MapOptions) -> Map:
    require_known(options, MapOptions.__annotations__, method)
    settings: dict[str, Any] = {**options, "method": method, "dims": dims}
    data = stated_column(data, "d", "points" if settings.get("metric") else settings.get("input"))
    if is_table(settings.get("overlay")):
        raise ValueError("`overlay`: it names columns; give a table as `overlay_table`")
    if settings.get("metric") is None:
        settings.setdefault("input", "distances")
    is_matrix = settings.get("input") == "distances"
    labels, reading = settings.pop("labels", None), take_reading(settings)
    table, origin = _tables.read(data, "d", labels, is_matrix=is_matrix, reading=reading)
    if not is_matrix:
        # The map keeps its points, to place new ones.
        table = table._replace(
            values=kept(table.values[:, None] if table.values.ndim == 1 else table.values)
        )
    for name in ("categories", "columns", "exclude", "overlay"):
        settings[name] = names(settings.get(name))
    if (group := settings.get("group")) is not None and not isinstance(group, str):
        if reading.get("transpose") or "long" in reading:
            raise ValueError("`group`: the table is reshaped; name a column of `metadata` instead")
        name = settings["group"] = table.unused_name(str(getattr(group, "name", None) or "group"))
        table = table.adding(Series(name, text_column(aligned(group, data, "group"))))
    objects = table.labels.texts if table.labels else table.names if is_matrix else None
    indexed = (
        data if labels is None and not reading.get("transpose") and "long" not in reading else None
    )
    sides = (
        _weights(settings.pop("weights", None), objects),
        _outside(settings.pop("overlay_table", None), "overlay_table", indexed),
        _outside(settings.pop("metadata", None), "metadata", indexed),
    )
    report = _native.mds(table, settings, *sides)
    # The map records its columns, and placing needs nothing of the metadata.
    settings |= {"group": None, "overlay": None}
    return Map(report, origin, None if is_matrix else (table, settings))


def _weights(weights: Any, objects: list[str] | None) -> Table | None:
    if weights is None:
        return None
    return _tables.read(weights, "weights", None if is_frame(weights) else objects, is_matrix=True)[
        0
    ]


def _outside(variables: Any, name: str, data: Any) -> Table | None:
    if variables is None:
        return None
    if not is_table(variables) and np.ndim(variables) == 1:
        variables = variables.to_frame() if is_pandas(variables) else np.reshape(variables, (-1, 1))
    return _tables.read(by_row_numbers(variables, data), name)[0]


def asymmetric(
    d: Any,
    dims: int = 2,
    *,
    input: Literal["distances", "counts", "edges"] = "distances",
    transpose: bool = False,
    undirected: bool = False,
    long: Iterable[Hashable] | None = None,
    absent: Literal["zero", "missing"] | None = None,
    columns: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    method: Literal["classical", "metric", "nonmetric"] | None = None,
    asymmetry: Literal["altitudes", "constantine-gower", "asymscal"] = "altitudes",
    mean: Literal["harmonic", "arithmetic"] | None = None,
    palette: Literal["viridis", "rainbow"] | None = None,
    **options: Unpack[ScalingOptions],
) -> Map:
    """A map of distances that differ by direction, by default with altitudes for the difference.

    `d` is square, from each row's object to each column's, or the other way with `transpose`.
    Counts become `1 / (1 + count)`. Edges are rows of from, to and perhaps a length, and give the
    shortest paths; with `undirected`, each goes both ways. `long` and `absent` are as in
    `cairnstat.ReadOptions`. The `method` is classical by default, and ASYMSCAL's is metric. The
    `palette` of the altitudes is viridis by default. See `ScalingOptions` for the rest.
    """
    require_known(options, ScalingOptions.__annotations__, "asymmetric")
    settings: dict[str, Any] = {
        **options,
        "dims": dims,
        "input": input,
        "undirected": undirected,
        "columns": names(columns),
        "exclude": names(exclude),
        "method": method,
        "asymmetry": asymmetry,
        "mean": mean,
        "palette": palette,
    }
    labels = settings.pop("labels", None)
    if input == "edges" and labels is not None:
        raise ValueError("`labels`: the edges name their objects; leave it out")
    reading = take_reading({"long": long, "absent": absent, "transpose": transpose or None})
    if input == "edges" and long is None:
        table, origin = _edges(d)
        table = table._replace(reading=reading)
    else:
        table, origin = _tables.read(d, "d", labels, is_matrix=True, reading=reading)
    result = Map(_native.asymmetric(table, settings), origin)
    result._is_asymmetric = True
    return result


def _edges(edges: Any) -> tuple[Table, Origin]:
    if is_table(edges):
        table = _tables.read(edges, "d")[0]._replace(labels=None, infers_labels=False)
        ends = edges.iloc[:, :2].to_numpy(object).ravel() if is_frame(edges) else ()
        return table, Origin(list(dict.fromkeys(ends)), None, is_frame(edges))
    cells = np.array(edges, dtype=object)
    if cells.shape[1:] not in ((2,), (3,)):
        raise ValueError(
            f"`d`: its shape is {cells.shape}; give rows of from, to and perhaps a length"
        )
    # An array with lengths makes floats of the objects' numbers.
    starts, stops = (
        [int(end) if isinstance(end, float) and end.is_integer() else end for end in cells[:, j]]
        for j in (0, 1)
    )
    others = [(0, Series("from", text_column(starts))), (1, Series("to", text_column(stops)))]
    table = Table(floats(cells[:, 2:], "d"), ["length"] * (cells.shape[1] - 2), others)
    return table, Origin(list(dict.fromkeys(starts + stops)))


class Alignment:
    """One map laid on another."""

    coordinates: Any
    """The moved map."""
    rotation: Floats
    """The orthogonal matrix that its centred rows were multiplied by."""
    scale: float
    """What it was enlarged by."""
    disparity: float
    """The squared misfit left, as a share of the target's sum of squares."""

    def __init__(self, coordinates: Any, alignment: _native.Alignment) -> None:
        self.coordinates, self._alignment = coordinates, alignment
        self.rotation = alignment.rotation
        self.scale, self.disparity = alignment.scale, alignment.disparity

    def apply(self, positions: ArrayLike) -> Any:
        """Where other rows of positions on the map go, such as pseudo-points."""
        return like(self._alignment.apply(rows(positions, "positions")), positions, "coordinates")

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "coordinates": self.coordinates,
            "values": self._alignment.state(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        require_readable(version := state.get("format_version", 1))
        values = json.loads(state["_stored"]) if version == 1 else state["values"]
        Alignment.__init__(self, state["coordinates"], _native.Alignment.restore(values))

    def __repr__(self) -> str:
        return f"<Alignment: resized by {self.scale:.6g}, to a disparity of {self.disparity:.4g}>"


def procrustes(target: Map | ArrayLike, map: Map | ArrayLike, resize: bool = True) -> Alignment:
    """Moves, turns, mirrors and resizes `map` to lie on `target`. Frames are matched by label."""
    fixed, moving = (each.coordinates if isinstance(each, Map) else each for each in (target, map))
    fixed = aligned(fixed, moving, "target")
    moved, alignment = _native.procrustes(rows(fixed, "target"), rows(moving, "map"), resize)
    return Alignment(like(moved, moving, "coordinates"), alignment)
