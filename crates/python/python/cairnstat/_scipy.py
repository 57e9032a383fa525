"""Stand-ins for SciPy's functions, with their arguments, defaults and numbering."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cairnstat import _native, _tables
from cairnstat._arrays import (
    Floats,
    Integers,
    Numbers,
    column,
    floats,
    is_distance_matrix,
    is_frame,
    numbers,
    rows,
)
from cairnstat._calls import warn
from cairnstat._frames import is_table

Metric = str | Callable[..., float]
Input = Literal["points", "distances"]

_SHORT_NAMES = {
    short: name
    for name, shorts in {
        "chebyshev": "chebychev cheby cheb ch",
        "cityblock": "cblock cb c",
        "correlation": "co",
        "cosine": "cos",
        "euclidean": "euclid eu e",
        "hamming": "hamm ha h",
        "jaccard": "jacc ja j",
        "mahalanobis": "mahal mah",
        "minkowski": "mi m pnorm",
        "seuclidean": "se s",
        "sqeuclidean": "sqe sqeuclid",
    }.items()
    for short in shorts.split()
}


def pdist(
    X: ArrayLike, metric: Metric = "euclidean", *, out: Floats | None = None, **kwargs: Any
) -> Floats:
    """The condensed distances between the rows of `X`.

    `metric` is euclidean, sqeuclidean, seuclidean, mahalanobis, cityblock, chebyshev, minkowski
    (with `p`), cosine, correlation, spearman, braycurtis, canberra, hamming, jaccard, dice, gower,
    or a function of two rows. SciPy's `w`, `V` and `VI` are errors.
    """
    if callable(metric):
        array = np.asarray(X)
        # Whole numbers would wrap around when the function subtracts them.
        pairs = combinations(array.astype(np.float64) if array.dtype.kind in "iu" else array, 2)
        distances = np.fromiter((metric(u, v, **kwargs) for u, v in pairs), np.float64)
    else:
        power = kwargs.pop("p", None)
        for name, value in kwargs.items():
            if value is not None or name not in ("w", "V", "VI"):
                raise ValueError(f"`{name}`: it is not supported; scale the columns first")
        name = _SHORT_NAMES.get(metric, metric)
        distances = (
            _native.mixed_pdist(*_mixed(X, metric=name, power=power))
            if _takes_categories(X, name)
            else _native.pdist(rows(X, "X"), name, power, X)
        )
    if out is None:
        return distances
    if out.shape != distances.shape or out.dtype != np.float64:
        raise ValueError(f"`out`: it must be float64, of the shape {distances.shape}")
    out[:] = distances
    return out


def _takes_categories(data: Any, metric: Metric) -> bool:
    return metric in ("gower", "hamming") and is_table(data)


def _mixed(frame: Any, **options: Any) -> tuple[_tables.Table, dict[str, Any]]:
    """A frame that has categories, and the options to measure it with."""
    table, _ = _tables.read(frame, "X")
    # As in SciPy, every row and column counts.
    table = table._replace(infers_labels=False, reading={"rows": len(table.values)})
    return table, {**options, "columns": table.all_names()}


def _has_categories(y: Any, metric: Metric, input: Input | None) -> bool:
    is_points = input != "distances" and _takes_categories(y, metric)
    return is_points and bool(_tables.read(y, "y")[0].others)


def squareform(X: ArrayLike, force: str = "no", checks: bool = True) -> NDArray[Any]:
    """The square matrix of condensed distances, or the reverse, in the type of `X`.

    With `checks`, a square matrix must be symmetric with a zero diagonal. Differences of rounding
    size are averaged. `force="tomatrix"` or `"tovector"` refuses the other direction.
    """
    values = floats(X, "X")
    if values is X and values.ndim == 1 and force == "no":
        return _native.expand(values)
    dtype = values.dtype if is_distance_matrix(X) else np.asarray(X).dtype
    allowed = {"no": (1, 2), "tomatrix": (1,), "tovector": (2,)}.get(force.lower())
    if allowed is None:
        raise ValueError(f'`force`: "{force}" is not a known choice; use no, tomatrix, tovector')
    if values.ndim not in allowed or values.shape[0] != values.shape[-1]:
        raise ValueError(
            f"`X`: its shape is {values.shape}; give it flat or square, as `force` allows"
        )
    if dtype.kind in "iu" and np.abs(values).max(initial=0) >= 2**53:
        raise ValueError(
            "`X`: it has whole numbers beyond 2**53, which would be rounded; give floats"
        )
    if is_frame(X) and checks:
        _require_same_order(X)
    result = _native.expand(values) if values.ndim == 1 else _native.condense(values, checks, X)
    return result if dtype.kind == "O" else result.astype(dtype, copy=False)


def _require_same_order(frame: Any) -> None:
    rows, columns = frame.index, frame.columns
    if not rows.equals(columns) and rows.dtype.kind not in "iu" and set(rows) == set(columns):
        raise ValueError("`X`: its rows and columns are in different orders; pass X[X.index]")


def _points_or_condensed(y: Any, input: Input | None) -> Numbers:
    values = numbers(y, "y")
    if input not in (None, "points", "distances"):
        raise ValueError(f'`input`: "{input}" is not a known choice; use points, distances')
    if values.ndim == 1:
        return values.reshape(-1, 1) if input == "points" else values
    if values.ndim != 2:
        raise ValueError(
            f"`y`: its shape is {values.shape}; give condensed distances, or rows of points"
        )
    if input == "distances":
        return floats(squareform(y if is_frame(y) else values), "y")
    if input is None and _native.looks_like_distances(values):
        raise ValueError(
            '`y`: it looks like a distance matrix, not like points; give input="distances" or '
            'squareform(y), or input="points" if its rows really are points'
        )
    return values


def _stated_by(y: Any) -> Input | None:
    return "distances" if is_distance_matrix(y) else None


def pairs(y: Any, metric: Metric, input: Input | None) -> tuple[Numbers, str]:
    """`y` as points with the name of their metric, or else as condensed distances."""
    if _has_categories(y, metric, input):
        return pdist(y, metric), ""
    values = _points_or_condensed(y, input or _stated_by(y))
    if not callable(metric):
        return values, _SHORT_NAMES.get(metric, metric)
    return values if values.ndim == 1 else pdist(values, metric), ""


def _require_any_metric(method: str) -> None:
    if method.lower() in ("ward", "centroid", "median"):
        raise ValueError(
            f"`metric`: {method} linkage is for Euclidean distance only; use euclidean"
        )


def linkage(
    y: ArrayLike,
    method: str = "single",
    metric: Metric = "euclidean",
    optimal_ordering: bool = False,
    *,
    input: Input | None = None,
) -> Floats:
    """The linkage matrix of condensed distances, or of the rows of a table under `metric`.

    `method` is single, complete, average, weighted, ward, centroid or median. From points it stores
    no matrix of all distances, unless `metric` is a function, and uses `float32` as it is. A table
    that looks like a distance matrix is an error, unless `input` says whether it holds "distances"
    or "points".
    """
    if type(y) is not np.ndarray:
        input = input or _stated_by(y)
        if _has_categories(y, metric, input):
            _require_any_metric(method)
            order = "optimal" if optimal_ordering else "tree"
            table, options = _mixed(y, input="points", metric=metric, method=method, order=order)
            return _native.cluster(table, options, None).linkage
    values = numbers(y, "y")
    if values.ndim != 1 or input:
        values = _points_or_condensed(y if is_frame(y) else values, input)
    if values.ndim == 1:
        Z = _native.linkage(values, method, "", y if input == "distances" else None)
    elif callable(metric):
        _require_any_metric(method)
        values = pdist(values, metric)
        Z = _native.linkage(values, method, "", y)
    else:
        Z = _native.linkage(values, method, _SHORT_NAMES.get(metric, metric), y)
    return (
        optimal_leaf_ordering(Z, values, metric, input="points" if values.ndim == 2 else None)
        if optimal_ordering
        else Z
    )


def optimal_leaf_ordering(
    Z: ArrayLike, y: ArrayLike, metric: Metric = "euclidean", *, input: Input | None = None
) -> Floats:
    """`Z` with its branches turned to give the least sum of distances between neighbouring leaves.

    `y`, `metric` and `input` are as for `linkage`. Unlike SciPy's, the order is the true optimum.
    """
    values, name = pairs(y, metric, input)
    distances = values if values.ndim == 1 else _native.pdist(values, name, None, y)
    return _native.optimal_leaf_ordering(floats(Z, "Z"), floats(distances, "y"))


def fcluster(
    Z: ArrayLike,
    t: float,
    criterion: str = "inconsistent",
    depth: int = 2,
    R: None = None,
    monocrit: None = None,
) -> NDArray[np.int32]:
    """Each object's cluster, numbered from 1 as SciPy does.

    `criterion` must be "maxclust", for exactly `t` clusters if there are that many objects, or
    "distance", for the subtrees whose merges are all at or below `t`.
    """
    if criterion not in ("maxclust", "distance"):
        raise ValueError(f'`criterion`: "{criterion}" is not supported; use maxclust or distance')
    if depth != 2 or R is not None or monocrit is not None:
        raise ValueError(f"`depth`, `R` and `monocrit` do not apply to {criterion}; leave them out")
    if math.isnan(t) or (criterion == "maxclust" and t < 1):
        raise ValueError(f"`t`: {t} is out of range; give a height, or 1 cluster or more")
    return _native.fcluster(
        floats(Z, "Z"), int(min(t, 2**53)) if criterion == "maxclust" else None, t
    )


def cut_tree(
    Z: ArrayLike, n_clusters: ArrayLike | None = None, height: ArrayLike | None = None
) -> Integers:
    """A column of clusters, numbered from 0, for each of `n_clusters` or of `height`.

    With neither there is a column for every number of clusters, from the most to 1. A cut at a
    height includes the merges at that height.
    """
    tree = floats(Z, "Z")
    if height is not None:
        if n_clusters is not None:
            raise ValueError("`height`: it does not apply with `n_clusters`; give only one")
        return _native.cuts(tree, [], column(height, "height").tolist()).T
    n = tree.size // 4 + 1
    counts = range(n, 0, -1) if n_clusters is None else column(n_clusters, "n_clusters").tolist()
    for count in counts:
        if not 1 <= count <= n or count % 1:
            raise ValueError(
                f"`n_clusters`: {n} objects cannot make {count:g} clusters; ask for 1 to {n}"
            )
    return _native.cuts(tree, list(map(int, counts)), []).T


def leaves_list(Z: ArrayLike) -> NDArray[np.int32]:
    """The leaves from left to right: the quasi-diagonal order."""
    return _native.leaves_list(floats(Z, "Z"))


@overload
def cophenet(Z: ArrayLike, Y: None = None) -> Floats: ...
@overload
def cophenet(Z: ArrayLike, Y: ArrayLike) -> tuple[float, Floats]: ...
def cophenet(Z: ArrayLike, Y: ArrayLike | None = None) -> Floats | tuple[float, Floats]:
    """The condensed distances that `Z` implies; with `Y`, first their correlation with those.

    The correlation is NaN, with a warning, if either set of distances is all equal.
    """
    tree = floats(Z, "Z")
    if Y is None:
        return _native.cophenet(tree)
    correlation = _native.cophenetic_correlation(tree, column(Y, "Y"))
    if correlation is None:
        message = "the correlation is undefined, since the distances or heights are all equal"
        warn([(message, "fit", None, None)])
    return np.float64(math.nan if correlation is None else correlation), _native.cophenet(tree)
