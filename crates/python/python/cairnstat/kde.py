"""Kernel density estimation. A bandwidth is always the kernel's standard deviation."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from cairnstat import _native
from cairnstat._arrays import (
    Floats,
    aligned,
    column,
    floats,
    is_frame,
    is_numbered,
    is_pandas,
    kept,
    rows,
)
from cairnstat._calls import names, require_known, warn
from cairnstat._density import Density, Fit, JointDensity
from cairnstat._frames import has_times, is_table, of_index, spelled
from cairnstat._tables import Table, read, take_reading

__all__ = [
    "Density",
    "DensityOptions",
    "Fit",
    "JointDensity",
    "Summary",
    "bandwidth",
    "density",
    "fit",
    "gauss_transform",
    "joint_density",
]

WeightKind = Literal["counts", "relative"]


class DensityOptions(TypedDict, total=False):
    """The options of a density of one variable."""

    adjust: float
    """What to multiply the bandwidth by."""
    kernel: Literal["gaussian", "epanechnikov", "biweight", "triangular", "uniform"]
    bounds: Literal["data"] | tuple[float | None, float | None] | None
    """Where the density ends. An end may be `None` or infinite."""
    boundary: Literal["reflect", "linear", "transform"]
    """How the density is kept within its bounds."""
    compare: str | Iterable[str]
    """Distributions to fit and draw beside it: normal, laplace or student-t."""
    quantiles: Iterable[float]
    """Shares whose quantiles the figure marks."""
    log_axis: bool
    """Whether the figure has a logarithmic axis, which shows the tails."""


def _settings(
    function: str, bandwidth: str | float, points: int | None, options: DensityOptions
) -> dict[str, Any]:
    settings: dict[str, Any] = {"bandwidth": bandwidth, "points": points}
    if options:
        require_known(options, DensityOptions.__annotations__, function)
        settings |= {**options, "compare": names(options.get("compare"))}
    return settings


def _weights(weights: Any, kind: WeightKind | None, x: Any) -> tuple[Floats, str] | None:
    if (weights is None) != (kind is None):
        raise ValueError(
            '`weights`: they and `weight_kind`, "counts" or "relative", go together; give both'
        )
    return None if kind is None else (column(aligned(weights, x, "weights"), "weights"), kind)


def bandwidth(
    x: ArrayLike,
    rule: str = "auto",
    *,
    weights: ArrayLike | None = None,
    weight_kind: WeightKind | None = None,
) -> float:
    """The bandwidth of `x` by `rule`: auto, silverman, scott, sj, sj-direct, isj or lscv.

    "auto" is the smaller of Sheather-Jones and Silverman. A rule with no usable solution falls back
    on Silverman's, with a warning. `weights` need a `weight_kind`: "counts" are as repeated rows,
    and of "relative" ones only the ratios matter.

    Values that pile up far beyond their neighbours, such as zeros and caps, are named in a warning
    and set aside, except by the formulas "silverman" and "scott".
    """
    value, cautions = _native.bandwidth(column(x, "x"), _weights(weights, weight_kind, x), rule, x)
    warn(cautions)
    return value


def _estimate(
    analyse: Callable[[Table, dict[str, Any]], Any],
    x: Any,
    table: Table,
    settings: dict[str, Any],
    weights: Any,
) -> tuple[Any, Table]:
    """Adds the weights to the table, and runs the analysis."""
    if weights is not None:
        given = column(aligned(weights, x, "weights"), "weights")
        if len(given) != len(table.values):
            raise ValueError(
                f"`weights`: there are {len(given)} for {len(table.values)} rows; give each row one"
            )
        name = settings["weights"] = table.unused_name("weights")
        values = np.column_stack([table.values, given])
        table = table._replace(values=values, names=[*(table.names or ()), name])
    try:
        return analyse(table, settings), table
    except ValueError:
        if not is_pandas(x) or table.labels or is_numbered(x.index):
            raise
    # Spelling out a long index costs more than the density, so it waits until an error needs it.
    return analyse(table._replace(labels=of_index(x.index)), settings), table


def _prices(x: Any, name: str, date_format: str | None) -> Table:
    """A series or a frame with its dates, which put the rows in order."""
    if is_pandas(x) and x.index.nlevels > 1:
        levels = [x.index.get_level_values(k) for k in range(x.index.nlevels)]
        names_series = any(level.dtype.kind == "O" and level.nunique() > 1 for level in levels)
        if names_series and not any(map(has_times, levels)):
            raise ValueError(
                f"`{name}`: its index has several levels, so returns could run from one series "
                "into the next; give one series, with its dates as the index"
            )
    frame = x if is_table(x) else x.to_frame("x" if x.name is None else str(x.name))
    table, _ = read(frame, name, reading=take_reading({"date_format": date_format}))
    return table._replace(values=table.values.copy())


def _require_no_dates(date_format: str | None) -> None:
    if date_format:
        raise ValueError(
            "`date_format`: it does not apply, because an array has no dates; leave it out"
        )


def _name_of(x: Any) -> Any:
    if is_table(x):
        return getattr(x, "column_names", x.columns)[0] if not is_pandas(x) else x.columns[0]
    return getattr(x, "name", None)


def density(
    x: ArrayLike,
    bandwidth: str | float = "auto",
    points: int | None = None,
    *,
    weights: ArrayLike | None = None,
    weight_kind: WeightKind | None = None,
    drop_missing: bool = False,
    log_returns: bool = False,
    date_format: str | None = None,
    standardize: bool = False,
    **options: Unpack[DensityOptions],
) -> Density:
    """The density of the values `x`, at a `bandwidth` that is a number or a rule.

    The curve has `points` even points, or by default as many as give an area within 1e-3 of 1.
    `log_returns` takes `x` as prices, in the order of their dates, which are its index or another
    column, and if they are ambiguous text need a `date_format`. The other `options` are adjust,
    kernel, bounds, boundary, compare, quantiles and log_axis: see `DensityOptions`.

    Over 131,072 values are not copied. If you change them, the figure, `log_pdf`, `draw` and
    pickling raise an error, and the rest stays right.
    """
    settings = _settings("density", bandwidth, points, options)
    if weight_kind or drop_missing or log_returns or standardize:
        settings.update(
            weight_kind=weight_kind,
            drop_missing=drop_missing,
            log_returns=log_returns,
            standardize=standardize,
        )
    if (log_returns or date_format) and (is_pandas(x) or is_table(x)):
        table = _prices(x, "x", date_format)
        if len(table.names or ()) > 1:
            raise ValueError(f"`x`: it has the columns {table.names}; give one column of values")
    else:
        _require_no_dates(date_format)
        values = column(x, "x")[:, None]
        name = _name_of(x)
        table = Table(kept(values), ["x" if name in (None, "") else str(name)])
    result = Density(*_estimate(_native.density, x, table, settings, weights), settings)
    result._is_borrowed = True
    return result


def joint_density(
    X: ArrayLike,
    bandwidth: Literal["diagonal", "full"] | ArrayLike = "diagonal",
    points: int | None = None,
    *,
    grid: bool = True,
    window: ArrayLike | None = None,
    levels: Iterable[float] | None = None,
    adjust: float | None = None,
    weights: ArrayLike | None = None,
    weight_kind: WeightKind | None = None,
    drop_missing: bool = False,
    log_returns: bool = False,
    date_format: str | None = None,
    standardize: bool = False,
) -> JointDensity:
    """The Gaussian density of the 2 to 32 columns of `X`.

    `bandwidth` is Scott's factor on each column's robust spread ("diagonal") or on the covariance
    ("full", as in SciPy), or a standard deviation for all columns or for each, or a covariance.

    Two columns get a `grid` with `points` along each side, by default 128, or more for a thin
    kernel, over a `window` of each column's two ends. Its contours enclose the shares `levels`.
    An empty list asks for none, which is quicker. Without a grid, use `pdf`.
    """
    if (log_returns or date_format) and is_table(X):
        table = _prices(X, "X", date_format)
    else:
        _require_no_dates(date_format)
        values = rows(X, "X").copy()
        named = read(X, "X")[0].names if is_table(X) and not is_frame(X) else None
        own = X.columns if is_frame(X) else range(values.shape[1])  # type: ignore[union-attr]
        table = Table(values, named or spelled(own))
    dims = table.values.shape[1]
    if dims < 2:
        raise ValueError("`X`: it has under 2 columns; use `density` for one")
    if not isinstance(bandwidth, str):
        widths = floats(bandwidth, "bandwidth")
        bandwidth = np.full(dims, widths.item()) if widths.size == 1 else np.squeeze(widths).copy()
    settings = {
        "column": table.names,
        "smoothing": bandwidth,
        "points": points,
        "levels": levels,
        "without_levels": isinstance(levels, list | tuple) and not levels,
        "adjust": adjust,
        "window": None if window is None else np.ravel(window),
        "fit_only": not grid or dims > 2,
        "weight_kind": weight_kind,
        "drop_missing": drop_missing,
        "log_returns": log_returns,
        "standardize": standardize,
    }
    return JointDensity(*_estimate(_native.joint_density, X, table, settings, weights), settings)


def fit(
    x: ArrayLike,
    family: Literal["normal", "laplace", "student-t"],
    *,
    weights: ArrayLike | None = None,
    weight_kind: WeightKind | None = None,
) -> Fit:
    """A normal or Laplace distribution of equal mean and variance, or the likeliest Student's t."""
    return Fit(**_native.fit(column(x, "x"), _weights(weights, weight_kind, x), family, x))


def gauss_transform(
    sources: ArrayLike,
    targets: ArrayLike,
    bandwidth: float,
    *,
    weights: ArrayLike | None = None,
    derivative: int = 0,
    tolerance: float | None = None,
) -> tuple[Floats, float]:
    """The sums `sum(w * phi((t - x) / bandwidth))` at each target `t`, and a bound on their error.

    `phi` is that `derivative`, from 0 to 16, of the standard normal density. `weights` may have any
    sign. The bound is at most `tolerance`, by default 1e-11, for each unit of weight.
    """
    given = None if weights is None else column(aligned(weights, sources, "weights"), "weights")
    options = {"derivative": derivative, "tolerance": tolerance}
    return _native.gauss_transform(
        column(sources, "sources"), given, column(targets, "targets"), bandwidth, options
    )


class Summary:
    """Takes values in chunks, merges with other summaries, and gives their density without them.

    It holds at most 28 MB. Use one from one thread at a time.
    """

    def __init__(self, values: ArrayLike | None = None) -> None:
        self._summary = _native.Summary(None)
        if values is not None:
            self.add(values)

    @property
    def count(self) -> int:
        """The number of values seen."""
        return self._summary.count()

    def add(self, values: ArrayLike) -> Self:
        """Takes in more values. If one is not finite, none is taken."""
        self._summary.add(column(values, "values"), values)
        return self

    def merge(self, other: "Summary") -> Self:
        """Takes in all that `other` has seen."""
        self._summary.merge(self._summary.copy() if other is self else other._summary)
        return self

    def flush(self) -> Self:
        """Reduces the latest values, which wait as they are until they are many. Do it last."""
        self._summary.flush()
        return self

    def bandwidth(self, rule: str = "auto") -> float:
        """The bandwidth by `rule`."""
        value, cautions = self._summary.bandwidth(rule)
        warn(cautions)
        return value

    def density(
        self,
        bandwidth: str | float = "auto",
        points: int | None = None,
        *,
        name: str = "x",
        **options: Unpack[DensityOptions],
    ) -> Density:
        """As `density`, for the variable `name`, with a Gaussian kernel and no `log_pdf`."""
        settings = _settings("density", bandwidth, points, options)
        return Density(_native.density_of_summary(self._summary, name, settings), None, settings)

    def to_json(self) -> str:
        """The summary as the command line's `--summary-output` writes it.

        Like a pickle, it holds cells, not the list of values. It does not anonymise: a value
        that is alone in its cell can be read back.
        """
        return self._summary.json()

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads a stored summary, and checks it."""
        summary = cls()
        summary.__setstate__(text)
        return summary

    def __getstate__(self) -> str:
        return self.to_json()

    def __setstate__(self, text: str) -> None:
        self._summary = _native.Summary(text)

    def __repr__(self) -> str:
        return f"<Summary of {self.count} values>"
