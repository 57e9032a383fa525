"""Real Spark, with two executor processes on the loopback address."""

import os
import time

import cairnstat as cs
import cairnstat.spark
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import functions as F


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # The workers of a local cluster start executors from Spark's home.
        patch.setenv("SPARK_HOME", _find_spark_home())
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.chdir(tmp_path_factory.mktemp("spark"))
        session = cs.spark.session("local-cluster[2,1,1024]")
        session.conf.set("spark.sql.execution.arrow.pyspark.enabled", True)
        tracker, deadline = session.sparkContext._jsc.sc().statusTracker(), time.monotonic() + 120
        while len(tracker.getExecutorInfos()) < 3 and time.monotonic() < deadline:
            time.sleep(0.2)
        yield session
        session.stop()


def frame_of(spark, table, partitions=4):
    """With nulls for NaN, and two empty partitions."""
    full = spark.createDataFrame(table).repartition(partitions)
    return full.union(full.repartition(2).where(F.rand() > 1 + F.spark_partition_id()))


def test_two_executor_processes_do_the_work(spark):
    def parent(_):
        time.sleep(1)
        return [os.getppid()]

    assert len(set(spark.sparkContext.range(2, numSlices=2).mapPartitions(parent).collect())) == 2


def test_a_density_matches_one_machine(spark, rng):
    x = rng.laplace(size=120_000)
    x[::50] = np.nan
    frame = frame_of(spark, pd.DataFrame({"a.b": x})).cache()
    assert 0 in frame.rdd.glom().map(len).collect()
    with pytest.raises(ValueError, match='"a.b": 2400 .*missing'):
        cs.spark.density(frame, "a.b")
    with pytest.warns(cs.CairnstatWarning, match="2400"):
        found = cs.spark.density(frame, "a.b", drop_missing=True)
    assert_matches(found, x[~np.isnan(x)])


def assert_matches(found, x):
    assert found.n == len(x)
    assert found.bandwidth == pytest.approx(cs.kde.bandwidth(x), rel=2e-3)
    expected = cs.kde.density(x, found.bandwidth).pdf(found.x)
    assert_allclose(found.density, expected, rtol=0, atol=1e-8 / found.bandwidth)


def test_unlike_partitions_and_two_rounds_of_merging_match_too(spark, rng, monkeypatch):
    x = np.concatenate([rng.normal(size=60_000), rng.normal(size=5000) * 1e4])
    narrow, wide = (
        spark.createDataFrame(pd.DataFrame({"x": part})) for part in np.split(x, [60_000])
    )
    assert_matches(cs.spark.density(narrow.union(wide.coalesce(1)), "x"), x)
    monkeypatch.setattr(cs.spark, "_CORES_PER_MERGER", 1)
    assert_matches(cs.spark.density(spark.range(700, numPartitions=5), "id"), np.arange(700))


def test_no_rows_come_to_the_driver(spark):
    assert '"pending":[]' in cs.spark.summarize(spark.range(50), "id").to_json()


def test_bad_columns_are_named(spark):
    frame = spark.createDataFrame([("a", float("inf"))], "name string, x double")
    for column, message in {"y": "no column", "name": "string", "x": "infinite"}.items():
        with pytest.raises(ValueError, match=message):
            cs.spark.density(frame, column)
    with pytest.raises(ValueError, match="no values"):
        cs.spark.density(frame.limit(0), "x")


def test_a_landmark_map_matches_one_machine_without_a_shuffle(spark, rng):
    table = pd.DataFrame(rng.normal(size=(5000, 2)) @ rng.normal(size=(2, 3)), columns=list("uvw"))
    table = table.assign(id=range(5000), **{"a.note": "kept"})
    table.loc[::100, "v"] = np.nan
    frame = frame_of(spark, table).localCheckpoint()
    landmarks = cs.spark.landmark_map(frame, list("uvw"), landmarks=200)
    placed = cs.spark.project(frame, landmarks)
    assert "Exchange" not in placed._jdf.queryExecution().executedPlan().toString()
    assert placed.where("axis_1 is null").count() == 50
    found = placed.toPandas().set_index("id").sort_index()
    assert (found["a.note"] == "kept").all() and len(found) == 5000
    coordinates, complete = found[["axis_1", "axis_2"]].dropna(), table[list("uvw")].dropna()
    assert_allclose(coordinates, landmarks.place(complete), atol=1e-12)
    # The rows lie in a plane, so the landmarks lose nothing.
    assert (
        cs.mds.procrustes(cs.mds.classical(complete, input="points"), coordinates).disparity < 1e-20
    )


@pytest.mark.parametrize("method", ["metric", "nonmetric"])
def test_executors_project_onto_a_stress_map_as_one_machine_does(spark, rng, method):
    table = pd.DataFrame(rng.normal(size=(4000, 4)) * [3, 2, 1, 1], columns=list("tuvw"))
    frame = frame_of(spark, table.assign(id=range(4000)))
    drawn = cs.spark.landmark_map(frame, list("tuvw"), method=method, landmarks=150)
    fitted = getattr(cs.mds, method)(table, metric="manhattan", landmarks=150)
    for landmarks in (drawn, fitted):
        assert landmarks.method == method
        found = cs.spark.project(frame, landmarks).toPandas().set_index("id").sort_index()
        assert_allclose(found[["axis_1", "axis_2"]], landmarks.place(table), atol=1e-12)


@pytest.mark.filterwarnings("ignore:the last axis ties")
def test_decimals_are_cast_as_the_landmarks_were(spark):
    tenths = [(F.col("id") * k % 10 / 10).cast("decimal(9,3)").alias(f"c{k}") for k in (1, 3, 4)]
    frame = spark.range(200).select(*tenths)
    landmarks = cs.spark.landmark_map(frame, frame.columns, landmarks=200, metric="hamming")
    found = cs.spark.project(frame, landmarks).toPandas()
    wanted = landmarks.place(found[frame.columns].map(float))
    assert_allclose(found[["axis_1", "axis_2"]], wanted, atol=1e-12)
