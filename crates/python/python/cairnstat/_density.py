"""Fitted densities."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cairnstat import _native
from cairnstat._arrays import Floats, floats, is_frame, is_numbered, like
from cairnstat._frames import is_table
from cairnstat._result import Key, Result
from cairnstat._tables import Table, from_version_1, read


def _each(function: Callable[[Floats], Floats], points: Any, name: str) -> Any:
    """Applies `function` to every entry, and keeps their shape and any index."""
    values = floats(points, "t")
    found = function(values.reshape(-1)).reshape(values.shape)
    return like(found, points, name) if values.ndim == 1 else found[()]


def _require_counts(**counts: int) -> None:
    for name, count in counts.items():
        if not 0 <= count < 2**63:
            raise ValueError(f"`{name}`: {count} is out of range; give a whole number from 0")


@dataclass(frozen=True)
class Fit:
    """A normal, Laplace or Student's t distribution. A Laplace's `scale` is its `b`."""

    family: str
    location: float
    scale: float
    degrees_of_freedom: float | None = None

    def pdf(self, t: ArrayLike) -> Any:
        """The density at each of `t`."""
        return _each(lambda values: _native.fit_pdf(asdict(self), values), t, "density")

    def quantiles(self, shares: ArrayLike) -> Any:
        """The point below which each of `shares` of the mass lies."""
        return _each(
            lambda values: _native.fit_quantiles(asdict(self), values), shares, "quantiles"
        )


class _Estimated(Result):
    """A density. Its pickle holds its data, and is fitted again when first evaluated."""

    _is_fitted = False

    def __init__(self, report: Any, table: Table | None, options: dict[str, Any]) -> None:
        self._table, self._options, self._is_fitted = table, options, True
        super().__init__(report)

    def _refitted(self) -> Any:
        return self._report.refitted(self._table, self._options)

    def _extras(self) -> dict[str, Any]:
        return {"_table": self._table, "_options": self._options}

    def _migrate_from_version_1(self) -> None:
        self._table = self._table and from_version_1(self._table)

    @property
    def _estimate(self) -> Any:
        if not self._is_fitted:
            self._report, self._is_fitted = self._refitted(), True
        return self._report

    def draw(self, count: int, seed: int = 0) -> Floats:
        """`count` random draws. The same seed gives the same draws."""
        _require_counts(count=count, seed=seed)
        self._drawn()
        draws: Floats = self._estimate.draw(count, seed)
        return draws


class Density(_Estimated):
    """The estimated density of one variable."""

    bandwidth = Key[float]("The kernel's standard deviation.")
    bandwidth_rule = Key[str]("The rule that gave it.")
    x = Key[Floats]("The points of the curve, ascending.")
    density = Key[Floats]("The density at each.")
    n = Key[float]("The number of values; with weights, the sum of counts or the effective size.")
    kernel = Key[str]("The shape put on each value.")
    bounds = Key[list[float | None]]("The lower and upper bound, where there are any.")
    fits = Key[list[Fit]](
        "The distributions that were fitted for `compare`.",
        lambda fits: [Fit(**fit) for fit in fits],
    )

    _NATIVE = _native.Density
    #: Whether the report still lacks the values, which may be the caller's own array.
    _is_borrowed = False
    #: In a pickle of a summary's density, the summary as it is stored.
    _summary: str | None = None

    def pdf(self, t: ArrayLike) -> Any:
        """The density at each of `t`, in any order or shape."""
        return _each(self._estimate.pdf, t, "density")

    def log_pdf(self, t: ArrayLike) -> Any:
        """The logarithm of the density, right however far into the tails."""
        self._drawn()
        return _each(self._estimate.log_pdf, t, "log_density")

    def cdf(self, t: ArrayLike) -> Any:
        """The share of the mass at or below each of `t`."""
        return _each(self._estimate.cdf, t, "cdf")

    def quantiles(self, shares: ArrayLike) -> Any:
        """The point below which each of `shares` of the mass lies."""
        return _each(self._estimate.quantiles, shares, "quantiles")

    def modes(self) -> Floats:
        """A row `[x, density]` for each peak, highest first."""
        modes: Floats = self._estimate.modes()
        return modes

    def _keep_values(self) -> None:
        if not (self._is_borrowed and self._table):
            return
        table = self._table._replace(values=self._table.values.copy())
        try:
            whole = _native.density(table, self._options, True)
        except ValueError:
            whole = None
        if whole is None or not whole.equals(self._report):
            raise ValueError("the array has changed since the fit; fit it again, or fit a copy")
        self._report, self._table, self._is_borrowed = whole, table, False

    def _drawn(self) -> Any:
        self._keep_values()
        return self._estimate

    def _refitted(self) -> Any:
        if self._table:
            return super()._refitted()
        return self._report.refitted_to_summary(_native.Summary(self._summary), self._options)

    def _extras(self) -> dict[str, Any]:
        self._keep_values()
        summary = None if self._table else self._summary or self._report.kept_summary().json()
        return super()._extras() | {"_summary": summary}


class JointDensity(_Estimated):
    """The estimated density of several variables."""

    variables = Key[list[str]]("The columns' names.")
    bandwidth = Key[Floats]("The kernel's standard deviation along each column.")
    kernel_correlations = Key[Floats]("The kernel's correlations.")
    x = Key[Floats | None]("The grid's points along the first column.")
    y = Key[Floats | None]("Those along the second.")
    density = Key[Floats | None]("For each `x`, the density at each `y`.")
    shares = Key[Floats | None]("The shares of the mass that the contours enclose.")
    levels = Key[Floats | None]("The density along each contour.")

    _NATIVE = _native.JointDensity

    def _migrate_from_version_1(self) -> None:
        super()._migrate_from_version_1()
        smoothing = self._options.pop("bandwidth")
        if not smoothing.isalpha():
            rows = [list(map(float, row.split(","))) for row in smoothing.split(";")]
            smoothing = rows if len(rows) > 1 else rows[0]
        self._options["smoothing"] = smoothing

    def pdf(self, points: ArrayLike) -> Any:
        """The density at each row of `points`. Each costs a pass over the sample."""
        return like(self._estimate.pdf(self._rows(points)), points, "density")

    def log_pdf(self, points: ArrayLike) -> Any:
        """The logarithm of the density, right however far into the tails."""
        return like(self._estimate.log_pdf(self._rows(points)), points, "log_density")

    def _rows(self, points: Any) -> Floats:
        if is_table(points) and not (is_frame(points) and is_numbered(points.columns)):
            table, _ = read(points, "points")
            positions = {name: j for j, name in enumerate(table.names or ())}
            if positions.keys() >= set(self.variables):
                points = table.values[:, [positions[name] for name in self.variables]]
            elif not self.variables[0].isdigit() and not (
                self._options["standardize"] or self._options["log_returns"]
            ):
                raise ValueError(
                    f"`points`: it lacks some of the columns {self.variables}; give them all"
                )
        values = np.atleast_2d(floats(points, "points"))
        if values.ndim != 2:
            raise ValueError(f"`points`: its shape is {values.shape}; give rows and columns")
        return values
