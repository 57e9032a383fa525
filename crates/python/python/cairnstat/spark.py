"""Densities and landmark maps of Spark DataFrames. The executors need the `spark` extra too.

Partitions pass through the compiled code as Arrow batches. Exact linkage stays on one machine.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any, Literal, Unpack

import numpy as np
import pandas
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, DoubleType, NumericType, StructField, StructType

from cairnstat import kde, mds, set_threads
from cairnstat._calls import warn

__all__ = ["density", "landmark_map", "project", "session", "summarize"]

Batches = Iterator[pa.RecordBatch]
_SUMMARIES = "summary string, missing long, infinite long"
#: On a large cluster, this many cores' summaries are merged by one task before the last merges all.
_CORES_PER_MERGER = 16


def session(master: str = "local[*]") -> SparkSession:
    """The running Spark session, or a new one that listens on the loopback address only.

    Spark needs Java 17 or later. On a cluster, make your own session.
    """
    if (running := SparkSession.getActiveSession()) is not None:
        return running
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": False,
    }
    return (
        SparkSession.builder.master(master).appName("cairnstat").config(map=settings).getOrCreate()
    )


def _numbers(frame: DataFrame, name: str) -> Column:
    """The column of that exact name, as doubles."""
    if name not in frame.columns:
        raise ValueError(f'there is no column "{name}"; the columns are {", ".join(frame.columns)}')
    if not isinstance(kind := frame.schema[name].dataType, (NumericType, BooleanType)):
        raise ValueError(f'column "{name}": its type is {kind.simpleString()}; cast it to a number')
    return F.col("`" + name.replace("`", "``") + "`").cast("double").alias("value")


def _cores(frame: DataFrame) -> int:
    return frame.sparkSession.sparkContext.defaultParallelism


def _floats(values: pa.Array) -> Any:
    """Null becomes NaN."""
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _stored(summary: kde.Summary, missing: int, infinite: int) -> pa.RecordBatch:
    return pa.record_batch(
        {"summary": [summary.to_json()], "missing": [missing], "infinite": [infinite]}
    )


def _summarize_partition(batches: Batches) -> Batches:
    # Spark gives a task one core.
    set_threads(1)
    summary, missing, infinite = kde.Summary(), 0, 0
    for batch in batches:
        values = _floats(batch.column(0))
        if not (is_finite := np.isfinite(values)).all():
            missing, infinite = (
                missing + int(np.isnan(values).sum()),
                infinite + int(np.isinf(values).sum()),
            )
            values = values[is_finite]
        summary.add(values)
    yield _stored(summary, missing, infinite)


def _merge(batches: Batches, is_last: bool = False) -> Batches:
    summary, missing, infinite = kde.Summary(), 0, 0
    for row in (row for batch in batches for row in batch.to_pylist()):
        summary.merge(kde.Summary.from_json(row["summary"]))
        missing, infinite = missing + row["missing"], infinite + row["infinite"]
    yield _stored(summary.flush() if is_last else summary, missing, infinite)


def summarize(frame: DataFrame, column: str, *, drop_missing: bool = False) -> kde.Summary:
    """A summary of a column, in one pass. Executors merge their summaries, and the driver gets one.

    Null and NaN are an error, unless `drop_missing` says to leave them out and count them.
    """
    parts = frame.select(_numbers(frame, column)).mapInArrow(_summarize_partition, _SUMMARIES)
    if (mergers := _cores(frame) // _CORES_PER_MERGER) > 1:
        parts = parts.repartition(mergers).mapInArrow(_merge, _SUMMARIES)
    whole = parts.repartition(1).mapInArrow(partial(_merge, is_last=True), _SUMMARIES).first()
    if whole is None:
        return kde.Summary()
    if whole.infinite:
        raise ValueError(
            f'column "{column}": {whole.infinite} of its values are infinite; filter them out'
        )
    if whole.missing and not drop_missing:
        raise ValueError(
            f'column "{column}": {whole.missing} of its values are missing; give drop_missing=True'
        )
    if whole.missing:
        warn(
            [(f"left out for a missing value: {whole.missing} of the rows", "left_out", None, None)]
        )
    return kde.Summary.from_json(whole.summary)


def density(
    frame: DataFrame,
    column: str,
    bandwidth: str | float = "auto",
    points: int | None = None,
    *,
    drop_missing: bool = False,
    **options: Unpack[kde.DensityOptions],
) -> kde.Density:
    """The density of a column, from its summary. The arguments are those of `kde.density`."""
    summary = summarize(frame, column, drop_missing=drop_missing)
    try:
        return summary.density(bandwidth, points, name=column, **options)
    except ValueError as error:
        if getattr(error, "kind", None) != "too_coarse":
            raise
    # A partition of widely spread values, such as the tail of a sorted column, sets the resolution
    # of the whole. After a shuffle, every partition is like the others.
    mixed = frame.select(_numbers(frame, column)).dropna().repartition(_cores(frame))
    return summarize(mixed, "value").density(bandwidth, points, name=column, **options)


def landmark_map(
    frame: DataFrame,
    columns: Sequence[str],
    dims: int = 2,
    *,
    method: Literal["classical", "metric", "nonmetric"] = "classical",
    landmarks: int = 1000,
    metric: str = "euclidean",
    power: float | None = None,
    seed: int = 0,
) -> mds.Map:
    """A map of `landmarks` random complete rows, for `project` to place every row on.

    Only such samples come to the driver. A metric that scales the columns does so by the landmarks.
    """
    fits = {"classical": mds.classical, "metric": mds.metric, "nonmetric": mds.nonmetric}
    if method not in fits:
        raise ValueError(f'`method`: there is no "{method}"; use classical, metric or nonmetric')
    if not dims < landmarks <= 50_000:
        raise ValueError(
            f"`landmarks`: {landmarks} is out of range; ask for more than `dims`, up to 50000"
        )
    values = [_numbers(frame, name) for name in columns]
    if not values:
        raise ValueError("`columns`: there are none; name at least one")
    is_complete = reduce(Column.__and__, (F.abs(value) < float("inf") for value in values))
    chosen = (
        frame.where(is_complete).select(F.array(*values)).orderBy(F.rand(seed)).limit(landmarks)
    )
    sample = pandas.DataFrame(
        [row[0] for row in chosen.collect()], columns=list(columns), dtype=float
    )
    options: Any = {"input": "points", "metric": metric, "power": power, "columns": list(columns)}
    return fits[method](sample, dims, **options)


def project(frame: DataFrame, map: mds.Map, prefix: str = "axis_") -> DataFrame:
    """`frame` with a column for each axis of `map`, which was made from points with named columns.

    The map is broadcast, and each partition is placed where it lies, without a shuffle. A row with
    a missing or infinite value is kept, with null coordinates.
    """
    if map._made_from is None or map._made_from[0].names is None or map._made_from[0].others:
        raise ValueError("`map`: it was not made from named columns of numbers; use `landmark_map`")
    columns = map._made_from[0].names
    axes = [f"{prefix}{k + 1}" for k in range(map.coordinates.shape[1])]
    for name in columns:
        _numbers(frame, name)
    for name in {axis.lower() for axis in axes} & {name.lower() for name in frame.columns}:
        raise ValueError(f'`prefix`: there is a column "{name}" already; choose another')
    positions, names = [frame.columns.index(name) for name in columns], [*frame.columns, *axes]
    shared = frame.sparkSession.sparkContext.broadcast(map)

    def place(batches: Batches) -> Batches:
        set_threads(1)
        for batch in batches:
            own, numbers = batch.columns[: -len(positions)], batch.columns[-len(positions) :]
            rows = np.column_stack([_floats(column) for column in numbers])
            is_complete, placed = np.isfinite(rows).all(axis=1), np.zeros((len(rows), len(axes)))
            if is_complete.any():
                placed[is_complete] = shared.value.place(rows[is_complete])
            added = [pa.array(axis, mask=~is_complete) for axis in placed.T]
            yield pa.record_batch([*own, *added], names=names)

    schema = StructType([*frame.schema.fields, *(StructField(axis, DoubleType()) for axis in axes)])
    # Spark cannot pass a column whose name has a dot.
    plain = frame.toDF(*(f"_{j}" for j in range(len(frame.columns))))
    # Spark casts the numbers, as it did the landmarks: Arrow rounds a decimal differently.
    cast = (F.col(f"_{j}").cast("double").alias(f"number_{k}") for k, j in enumerate(positions))
    return plain.select("*", *cast).mapInArrow(place, schema)
