"""A fitted map."""

import json
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cairnstat import _native, _tables
from cairnstat._arrays import MOST_COPIED, Floats, column, is_frame, is_numbered, is_pandas, like
from cairnstat._calls import warn
from cairnstat._frames import is_table, spelled
from cairnstat._result import Key, LabelledResult
from cairnstat._tables import Origin, Table


class Map(LabelledResult):
    """Objects placed in a few dimensions. An attribute of another kind of map is `None`."""

    method = Key[str]("The kind of scaling.")
    coordinates = Key[Any]("A row for each object.", labelled=True)
    scale = Key[float | None]("Squared quantities are in units of this squared. It is usually 1.")

    eigenvalues = Key[Floats | None]("Classical: each axis's eigenvalue.")
    explained = Key[Floats | None](
        "Classical: each axis's share of the positive eigenvalues. "
        "From over 1,000 objects' distances it needs `full_spectrum`."
    )
    explained_of_trace = Key[Floats | None]("Classical: each axis's share of all eigenvalues.")
    rank = Key[int | None]("Classical: the number of positive eigenvalues, if all are known.")
    positive_eigenvalues = Key[Floats | None]("Classical: those, if all are known.")
    negative_eigenvalues = Key[Floats | None]("Classical: the negative ones, likewise.")
    correction = Key[list[Any] | None]("Classical: the correction applied, and its constant.", list)

    stress = Key[float | None]("Kruskal's stress-1, as a fraction.")
    raw_stress = Key[float | None]("The sum of the squared misfits.")
    stress_per_point = Key[Any]("Each object's share of that.", labelled=True)
    shepard = Key[Floats | None]("Rows of given distance, map distance and disparity.")
    iterations = Key[int | None]("The iterations of the best run, or of the eigensolver.")
    converged = Key[bool | None]("Whether that run stopped improving before its limit.")
    starts = Key[int | None]("The runs made.")

    landmarks = Key[Any]("The positions of the rows that were mapped first.")
    sampled_pairs = Key[int | None]("With landmarks: the random pairs that `stress` is over.")
    landmark_stress = Key[float | None]("With landmarks: their own stress-1.")

    groups = Key[list[str] | None]("Each object's group.")
    pseudo_points = Key[list[dict[str, Any]]]("Each has a `variable`, a `value` and `coordinates`.")
    overlays = Key[list[dict[str, Any]] | None]("Each has a `variable`, its `fit` and `direction`.")

    altitudes = Key[Any]("Asymmetric: each object's altitude.", labelled=True)
    altitude_fit = Key[float | None]("Asymmetric: the altitudes' correlation with the asymmetry.")
    skew = Key[dict[str, Any] | None]("Constantine-Gower: the `planes`, and the sums of squares.")
    axis_weights = Key[Any]("ASYMSCAL: each object's weight on each axis.", labelled=True)

    _NATIVE = _native.Map
    #: That of the points, if they are still the caller's own array.
    _fingerprint: int | None = None
    _is_asymmetric = False

    def __init__(
        self,
        report: _native.Map,
        origin: Origin,
        made_from: tuple[Table, dict[str, Any]] | None = None,
    ) -> None:
        self._made_from = made_from
        if made_from and made_from[0].values.size > MOST_COPIED:
            self._fingerprint = _native.fingerprint(made_from[0].values)
        super().__init__(report, origin)

    def place(self, new: ArrayLike) -> Any:
        """Where the rows of `new` fall on the map, which does not move.

        They are points like those mapped or, on a map of distances, their distances to each mapped
        object. A frame's columns are matched by name, and an array's by position.
        """
        frame: Any = new
        is_named = is_table(frame) and not (is_frame(frame) and is_numbered(frame.columns))
        if is_pandas(frame) and frame.ndim == 1:
            frame, is_named = frame.to_frame().T, not is_numbered(frame.index)
        table, _ = _tables.read(frame, "new")
        table = table._replace(values=np.atleast_2d(table.values))
        if self._made_from:
            mapped = self._made_from[0]
            columns = mapped.names or spelled(range(mapped.values.shape[1]))
            is_named &= mapped.names is not None
            # An array has the variables alone, and not the key or the layout of the mapped frame.
            if self.read and table.values.shape[1] == len(self.read["columns"]) != len(columns):
                columns = self.read["columns"]
            elif self.read and (self.read["transposed"] or "long" in self.read):
                columns = self.read["columns"]
        else:
            columns = spelled(self._labels)
            is_named &= not isinstance(self._labels, range)
        if not is_named:
            if table.values.shape[1] != len(columns):
                raise ValueError(
                    f"`new`: it has {table.values.shape[1]} columns; give {len(columns)}"
                )
            table = table._replace(names=columns)
        positions, cautions = self._placer.place(table)
        warn(cautions)
        return like(positions, frame, "coordinates")

    def trajectory(self, variable: Any, values: ArrayLike) -> Floats:
        """For each of `values`, the objects' centroid, had each of them that value."""
        return self._placer.trajectory(str(variable), column(values, "values"))

    def _require_same_points(self) -> None:
        if self._made_from and self._fingerprint is not None:
            if self._fingerprint != _native.fingerprint(self._made_from[0].values):
                raise ValueError("the array has changed since the fit; fit it again, or fit a copy")

    @cached_property
    def _placer(self) -> _native.Placer:
        if self._is_asymmetric:
            raise ValueError("an asymmetric map cannot place new objects; map them with the others")
        self._require_same_points()
        placer: _native.Placer = self._report.placer(self._made_from)
        return placer

    def _extras(self) -> dict[str, Any]:
        self._require_same_points()
        return {"_made_from": self._made_from, "_is_asymmetric": self._is_asymmetric}

    def _migrate_from_version_1(self) -> None:
        if not self._made_from:
            return
        old: Any = self._made_from
        table, options = _tables.from_version_1(old[0]), json.loads(old[1])
        # No column was then left out as a key.
        options.setdefault("columns", table.all_names())
        self._made_from = table, options
