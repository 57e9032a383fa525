"""Hierarchical clustering, quasi-diagonalisation and Hierarchical Risk Parity.

`pdist`, `squareform`, `linkage`, `fcluster`, `cut_tree`, `leaves_list`, `cophenet` and
`optimal_leaf_ordering` stand in for SciPy's. `cluster` and `hrp` add labels and figures.
"""

import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from cairnstat import _native, _tables
from cairnstat._arrays import (
    Floats,
    Integers,
    aligned,
    floats,
    is_distance_matrix,
    is_frame,
    like,
    rows,
    stated_column,
)
from cairnstat._calls import names, require_known, warn
from cairnstat._frames import spelled
from cairnstat._result import Key, LabelledResult
from cairnstat._scipy import (
    Input,
    Metric,
    cophenet,
    cut_tree,
    fcluster,
    leaves_list,
    linkage,
    optimal_leaf_ordering,
    pairs,
    pdist,
    squareform,
)
from cairnstat._tables import ReadOptions, take_reading

__all__ = [
    "Clustering",
    "Portfolio",
    "cluster",
    "cophenet",
    "covariance",
    "cut_tree",
    "fcluster",
    "hrp",
    "inversions",
    "leaves_list",
    "linkage",
    "optimal_leaf_ordering",
    "pdist",
    "reorder",
    "silhouettes",
    "squareform",
    "to_newick",
]

Limit = float | Mapping[Any, float] | Iterable[float]
Missing = Literal["complete", "pairwise"]


class Clustering(LabelledResult):
    """A tree over labelled objects."""

    method = Key[str | None]("The distance between clusters, unless the tree was given.")
    linkage = Key[Floats]("SciPy's linkage matrix.")
    order = Key[Integers]("The objects' positions, in quasi-diagonal order.")
    clusters = Key[Any]("Each object's cluster from 0, if the tree was cut.", labelled=True)
    silhouettes = Key[Any]("Each object's silhouette, if asked for.", labelled=True)
    suggestion = Key[dict[str, Any] | None](
        'With cut="auto", `k` and the `mean_silhouettes` from 2.'
    )
    cophenetic_correlation = Key[float | None]("If asked for, and defined.")

    _NATIVE = _native.Clustering

    def to_newick(self) -> str:
        """The tree in Newick format."""
        return to_newick(self.linkage, self.labels)


def _read(
    data: Any, name: str, labels: Any, is_matrix: bool, reading: ReadOptions, function: str
) -> tuple[_tables.Table, _tables.Origin]:
    require_known(reading, ReadOptions.__annotations__, function)
    options = take_reading({**reading})
    is_points = function == "cluster" and not is_matrix
    return _tables.read(
        data, name, labels, is_matrix=is_matrix, reading=options, keeps_float32=is_points
    )


def cluster(
    data: ArrayLike,
    method: str | None = None,
    metric: str | None = None,
    *,
    input: Literal["points", "distances", "correlations"] | None = None,
    order: Literal["tree", "optimal"] = "tree",
    cut: int | Literal["auto"] | None = None,
    cut_height: float | None = None,
    silhouettes: bool = False,
    cophenetic: bool = False,
    tree: ArrayLike | None = None,
    power: float | None = None,
    categories: Iterable[Hashable] | None = None,
    labels: str | Iterable[Any] | None = None,
    columns: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    **reading: Unpack[ReadOptions],
) -> Clustering:
    """Clusters the rows of `data`, by default by average linkage on Euclidean distances.

    Flat `data` are condensed distances, and a square matrix needs `input`. `cut` gives exactly that
    many clusters, or with "auto" the number with the best silhouette. `tree` is a linkage
    matrix to use in place of clustering. `power` is for minkowski, and `categories` names
    the columns of codes for gower and hamming. `labels` is a frame's column, or a list. See
    `cairnstat.ReadOptions` for other layouts.

    The result keeps a copy of `data` for its figure. `linkage` makes none.
    """
    input = input or ("distances" if is_distance_matrix(data) else None)
    data = stated_column(data, "data", input or ("points" if metric else None))
    table, origin = _read(data, "data", labels, input not in (None, "points"), reading, "cluster")
    if table.values.ndim == 1 and input == "points":
        table = table._replace(values=table.values.reshape(-1, 1))
    options = {
        "input": input or ("distances" if table.values.ndim == 1 else None),
        "method": method,
        "metric": metric,
        "order": order,
        "cut": cut,
        "cut_height": cut_height,
        "silhouettes": silhouettes,
        "cophenetic": cophenetic,
        "power": power,
        "categories": names(categories),
        "columns": names(columns),
        "exclude": names(exclude),
    }
    given = None if tree is None else _tables.Table(rows(tree, "tree"))
    return Clustering(_native.cluster(table, options, given), origin)


class Portfolio(LabelledResult):
    """Hierarchical Risk Parity weights."""

    weights = Key[Any]("Each asset's weight, in column order.", labelled=True)
    risk_contributions = Key[Any]("Each asset's share of the variance.", labelled=True)
    volatility = Key[float]("The standard deviation of the portfolio's return over one period.")
    order = Key[Integers]("The assets' positions, in quasi-diagonal order.")
    linkage = Key[Floats]("SciPy's linkage matrix of the assets that are not `left_out`.")
    variant = Key[str]('"default", or the implementation reproduced.')
    rows_used = Key[int | None]("The rows of returns behind the covariance.")
    fewest_rows = Key[int | None]("The fewest rows behind any one entry of it.")
    left_out = Key[list[dict[str, Any]]](
        "The `asset`, by position, and `reason` of each that got weight 0 for its history."
    )
    shrinkage = Key[float | None]("The weight of the shrinkage target.")

    _NATIVE = _native.Portfolio


def hrp(
    returns: ArrayLike,
    like: Literal["pypfopt", "lopez-de-prado"] | None = None,
    *,
    input: Literal["returns", "percent-returns", "prices", "covariance"] = "returns",
    method: str = "single",
    split: Literal["halves", "tree"] = "halves",
    min_weight: Limit | None = None,
    max_weight: Limit | None = None,
    missing: Missing | None = None,
    shrinkage: Literal["ledoit-wolf"] | None = None,
    stale_rows: int | None = None,
    least_returns: int | None = None,
    labels: str | Iterable[Any] | None = None,
    columns: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    **reading: Unpack[ReadOptions],
) -> Portfolio:
    """Weights the columns of `returns`, or of prices or a covariance if `input` says so.

    By default the order of the columns does not matter; `like` reproduces another implementation,
    where it does. Rows are put in the order of their dates. A limit on the weights is one share
    for all, one for each asset, or a mapping from some assets' names. Missing history is an error,
    unless `missing` says to use "complete" rows or "pairwise" ones.

    An asset gets weight 0 if it has no price in the last `stale_rows` (20), or none that moved, or
    fewer than `least_returns` (60, or half the most that any has).
    """
    table, origin = _read(returns, "returns", labels, input == "covariance", reading, "hrp")
    if table.values.ndim == 1:
        table = table._replace(values=table.values.reshape(-1, 1))
    # A list of limits has one for each column, whichever of those are chosen.
    is_chosen = columns is not None or exclude is not None
    assets = (table.names or spelled(range(table.values.shape[1]))) if is_chosen else None
    options = {
        "input": input,
        "like": like,
        "method": method,
        "split": split,
        "missing": missing,
        "shrinkage": shrinkage,
        "stale_rows": stale_rows,
        "least_returns": least_returns,
        **_limits(min_weight, assets, "min_weight"),
        **_limits(max_weight, assets, "max_weight"),
        "columns": names(columns),
        "exclude": names(exclude),
    }
    if input != "covariance" and not reading.get("transpose"):
        origin = origin._replace(rows=None, is_by_row=False)
    return Portfolio(_native.hrp(table, options), origin)


def _limits(limit: Any, assets: list[str] | None, name: str) -> dict[str, Any]:
    """The keyword for a `limit`: `name` for shares, or its plural for shares by name."""
    if isinstance(limit, str):
        raise ValueError(f"`{name}`: it is a text; give a share, or a dict of shares by asset")
    if hasattr(limit, "items"):
        return {f"{name}s": list(zip(spelled(limit.keys()), dict(limit).values(), strict=True))}
    if assets is not None and np.shape(limit) == (len(assets),):
        return {f"{name}s": list(zip(assets, limit, strict=True))}
    return {name: limit}


def covariance(
    returns: ArrayLike,
    *,
    input: Literal["returns", "percent-returns", "prices"] = "returns",
    missing: Missing | None = None,
    shrinkage: Literal["ledoit-wolf"] | None = None,
    **reading: Unpack[ReadOptions],
) -> Any:
    """The covariance as `hrp` takes it, of every asset. Undated prices run oldest first."""
    if input not in ("returns", "percent-returns", "prices"):
        raise ValueError(
            f'`input`: "{input}" is not a known choice; use returns, percent-returns, prices'
        )
    table, origin = _read(returns, "returns", None, False, reading, "covariance")
    if table.values.ndim == 1:
        raise ValueError(f"`returns`: its shape is {table.values.shape}; give rows and columns")
    options = {"input": input, "missing": missing, "shrinkage": shrinkage}
    keeping_all = {"stale_rows": 0, "least_returns": 0}
    matrix, assets, cautions = _native.covariance(table, options | keeping_all)
    warn(cautions)
    if not origin.is_pandas:
        return matrix
    index = origin._replace(rows=None).labels(len(assets), assets)
    index = returns.columns if assets == spelled(returns.columns) else index  # type: ignore[union-attr]
    return sys.modules["pandas"].DataFrame(matrix, index, index)


def silhouettes(
    y: ArrayLike, clusters: ArrayLike, metric: Metric = "euclidean", *, input: Input | None = None
) -> Any:
    """Each object's silhouette, from -1 to 1. `y`, `metric` and `input` are as for `linkage`."""
    _, codes = np.unique(
        np.ravel(aligned(clusters, y, "clusters") if is_frame(y) else clusters), return_inverse=True
    )
    values, name = pairs(y, metric, input)
    found = _native.silhouettes(values, codes.astype(np.uintp), name, y)
    return like(found, y if is_frame(y) else None, "silhouettes")


def reorder(matrix: ArrayLike, order: ArrayLike) -> Any:
    """A square matrix with its rows and columns both in `order`, such as that of `leaves_list`."""
    square: Any = matrix if is_frame(matrix) else np.asarray(matrix)
    positions = np.asarray(order)
    if square.shape != positions.shape * 2 or (np.sort(positions) != np.arange(len(square))).any():
        raise ValueError("`order`: it must list each row of a square matrix once")
    return (
        square.iloc[positions, positions]
        if is_frame(square)
        else square[np.ix_(positions, positions)]
    )


def inversions(Z: ArrayLike) -> Integers:
    """The rows of `Z` that are lower than a merge beneath them, as centroid and median allow."""
    return _native.inversions(floats(Z, "Z"))


def to_newick(Z: ArrayLike, labels: Iterable[Any] | None = None) -> str:
    """The tree in Newick format. By default the leaves are numbered from 0."""
    tree = floats(Z, "Z")
    return _native.newick(tree, spelled(range(tree.size // 4 + 1) if labels is None else labels))
