"""pandas, polars and Arrow frames give what the command line gives for the same table."""

import json
import pickle
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cairnstat import CairnstatWarning, kde, mds
from cairnstat import hcluster as h
from cairnstat.sklearn import MDS, AgglomerativeClustering
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import cosine_similarity

CASES = Path(__file__).parents[2] / "testkit" / "file-cases"
PRICES = pd.read_csv(CASES / "prices.csv", index_col="Date", parse_dates=True)
WEIGHTS = h.hrp(PRICES.to_numpy(), input="prices").weights
SPECIES = pd.read_csv(CASES / "species.csv", index_col=0)
LIBRARIES = pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    ],
    ids=["pandas", "polars", "lazy", "arrow"],
)


@LIBRARIES
@pytest.mark.parametrize(
    "typed",
    [
        lambda dates: dates,
        lambda dates: dates.dt.date,
        lambda dates: dates.dt.tz_localize("Asia/Seoul"),
        lambda dates: dates.dt.strftime("%d/%m/%Y"),
    ],
)
def test_a_column_of_dates_orders_the_rows(convert, typed):
    frame = PRICES.reset_index()[::-1].reset_index(drop=True)
    frame = convert(frame.assign(Date=typed(frame["Date"])))
    with pytest.warns(CairnstatWarning, match="oldest first"):
        portfolio, matrix = h.hrp(frame, input="prices"), h.covariance(frame, input="prices")
    assert portfolio.labels == portfolio.read["columns"] == list(PRICES.columns)
    assert_allclose(portfolio.weights, WEIGHTS, rtol=1e-12)
    assert_allclose(matrix, PRICES.pct_change().cov(), rtol=1e-10)


@LIBRARIES
def test_log_returns_go_by_a_column_of_dates(convert):
    frame = convert(PRICES[["AAA"]].reset_index()[::-1].reset_index(drop=True))
    with pytest.warns(CairnstatWarning, match="oldest first"):
        found = kde.density(frame, log_returns=True)
    assert_allclose(found.x, kde.density(np.diff(np.log(PRICES["AAA"]))).x, rtol=1e-8)


def test_periods_are_dates():
    quarters = PRICES.set_axis(pd.period_range("1999Q3", periods=len(PRICES), freq="Q"))[::-1]
    with pytest.warns(CairnstatWarning, match="oldest first"):
        assert_allclose(h.hrp(quarters, input="prices").weights, WEIGHTS, rtol=1e-12)


@LIBRARIES
@pytest.mark.parametrize("dtype", [str, "category"])
def test_categories_are_compared_exactly(convert, dtype):
    words = {"gene": ["AA", "Aa", "aa", "AA", "Aa", "AA"], "region": ["NA", "EU"] * 3}
    frame = convert(pd.DataFrame(words).astype(dtype))
    codes = np.column_stack([pd.factorize(np.array(each))[0] for each in words.values()])
    for metric in ("gower", "hamming"):
        assert_array_equal(h.pdist(frame, metric), h.pdist(codes, "hamming"))
        wanted = h.linkage(codes, "average", "hamming")
        assert_allclose(h.linkage(frame, "average", metric)[:, 2], wanted[:, 2])
        assert_allclose(h.cluster(frame, metric=metric).linkage[:, 2], wanted[:, 2])


@LIBRARIES
def test_ordered_categories_keep_their_order(convert):
    levels = ["low", "middle", "high"]
    frame = pd.DataFrame({"rank": pd.Categorical(["high", "low", "middle"], levels, ordered=True)})
    if convert is not pl.from_pandas and not isinstance(convert(frame), pl.LazyFrame):
        assert_array_equal(h.pdist(convert(frame), "gower"), [1, 0.5, 0.5])
    enum = pl.DataFrame({"rank": pl.Series(["high", "low", "middle"], dtype=pl.Enum(levels))})
    assert_array_equal(h.pdist(enum, "gower"), [1, 0.5, 0.5])


def test_a_frame_without_an_index_has_its_labels_first():
    wanted = mds.classical(SPECIES, metric="braycurtis")
    frame = pl.from_pandas(SPECIES.reset_index())
    for options in ({}, {"labels": frame.columns[0]}):
        found = mds.classical(frame, metric="braycurtis", **options)
        assert found.labels == wanted.labels
        assert_array_equal(found.coordinates, wanted.coordinates)
        placed = pickle.loads(pickle.dumps(found)).place(frame[:, ::-1])
        assert_allclose(placed, wanted.coordinates, atol=1e-9)


def test_decimals_are_numbers():
    frame = pl.DataFrame({"a": [Decimal("0.3"), Decimal("1.5"), Decimal("4.0")]})
    assert_allclose(h.cluster(frame).linkage, h.linkage([[0.3], [1.5], [4.0]], "average"))


def test_stacked_columns_give_the_adjusted_close():
    fields = {"Close": PRICES + 5, "Adj Close": PRICES, "Volume": 1000 * PRICES.round()}
    download = pd.concat(fields, axis=1)
    for frame in (download, download.swaplevel(axis=1)):
        portfolio = h.hrp(frame, input="prices")
        assert (portfolio.labels, portfolio.read["field"]) == (list(PRICES.columns), "Adj Close")
        assert_array_equal(portfolio.weights, WEIGHTS)
    closes = h.hrp(download, input="prices", field="Close").weights
    assert_array_equal(closes, h.hrp(PRICES + 5, input="prices").weights)


def test_returns_never_run_across_tickers():
    stacked = PRICES.rename_axis(columns="ticker").stack().rename("close")
    with pytest.raises(ValueError, match="same date"):
        kde.density(stacked, log_returns=True)
    with pytest.raises(ValueError, match="several levels"):
        kde.density(stacked.rename(index=str, level=0), log_returns=True)
    long = ["Date", "ticker", "close"]
    with pytest.raises(ValueError, match=r'long=\["Date", "ticker", "close"\]'):
        h.hrp(stacked.reset_index(), input="prices")
    for frame in (stacked.reset_index(), stacked.to_frame()):
        assert_array_equal(h.hrp(frame, input="prices", long=long).weights, WEIGHTS)


def test_what_is_not_returns_is_refused_with_a_way_on():
    returns = PRICES.pct_change()
    assert_allclose(h.hrp(returns).weights, WEIGHTS, rtol=1e-9)
    with pytest.raises(ValueError, match='input="covariance"'):
        h.hrp(returns.cov())
    with pytest.raises(ValueError, match="look like prices"):
        h.hrp([[10, 50], [16, 31], [9, 44], [21, 70], [35, 52]])
    steady = 4 + returns.dropna()
    with pytest.raises(ValueError, match="percent-returns"):
        h.hrp(steady)
    assert_allclose(h.hrp(steady, input="percent-returns").weights, WEIGHTS, rtol=1e-9)


def test_transposed_frames_and_metadata():
    wanted = mds.classical(SPECIES, metric="braycurtis")
    sites = pd.DataFrame(
        {"soil": ["wet", "dry"] * len(SPECIES)}, [*SPECIES.index, *range(len(SPECIES))]
    )
    options = {"metric": "braycurtis", "transpose": True, "group": "soil"}
    found = mds.classical(SPECIES.T, metadata=sites[::-1], **options)
    pd.testing.assert_frame_equal(found.coordinates, wanted.coordinates)
    assert found.groups == list(sites["soil"].iloc[: len(SPECIES)])
    assert_allclose(found.place(SPECIES.to_numpy()), wanted.coordinates, atol=1e-9)
    with pytest.raises(ValueError, match=f"`metadata`.*{SPECIES.index[0]}"):
        mds.classical(SPECIES.T, metadata=sites[1:], **options)


@LIBRARIES
def test_undirected_edges_with_more_columns(convert):
    edges = pd.DataFrame({"a": [*"pqr"], "b": [*"qrs"], "kind": [*"xyx"], "km": [1, 2, 4]})
    with pytest.warns(CairnstatWarning, match="no net direction"):
        found = mds.asymmetric(convert(edges), 1, input="edges", undirected=True)
    assert found.labels == [*"pqrs"]
    assert_allclose(np.abs(np.diff(np.ravel(found.coordinates))), [1, 2, 4])


class DistanceMatrix:
    """What scikit-bio's class of this name shows of itself."""

    def __init__(self, data, ids):
        self.data, self.ids = data, tuple(ids)


def test_a_matrix_with_ids():
    condensed = h.pdist(SPECIES, "braycurtis")
    matrix = DistanceMatrix(h.squareform(condensed), SPECIES.index)
    assert mds.classical(matrix).labels == h.cluster(matrix).labels == list(SPECIES.index)
    assert_array_equal(h.linkage(matrix, "average"), h.linkage(condensed, "average"))


def test_rounding_below_zero_is_a_distance_of_zero():
    rows = np.random.default_rng(0).normal(size=(20, 5))
    distances = 1 - cosine_similarity(np.vstack([rows, 3 * rows]))
    assert distances[~np.eye(40, dtype=bool)].min() < 0
    model = AgglomerativeClustering(20, metric="precomputed", linkage="average")
    assert_array_equal(model.fit_predict(distances), [*range(20)] * 2)
    assert MDS(metric="precomputed").fit_transform(distances).shape == (40, 2)
    assert_array_equal(h.cluster(distances, input="distances", cut=20).clusters, [*range(20)] * 2)
    assert_array_equal(h.linkage(distances, input="distances")[:20, 2] < 1e-15, True)


def test_a_function_gets_rows_that_do_not_wrap():
    rows = np.array([[0, 0], [3, 4]], np.uint8)
    assert h.pdist(rows, lambda u, v: np.linalg.norm(u - v)) == [5]


def test_an_index_is_never_an_asset(rng, tmp_path):
    days = pd.date_range("2024-01-01", periods=30)
    clean = pd.DataFrame(100 + rng.normal(size=(30, 3)).cumsum(0), days, [*"abc"])
    filtered = clean.rename_axis("date").reset_index().set_axis(np.arange(30) ** 2 + 5)
    filtered.to_csv(path := tmp_path / "prices.csv")
    wanted = h.hrp(clean, input="prices").weights
    for frame in (filtered, pd.read_csv(path), pl.read_csv(path)):
        assert_allclose(h.hrp(frame, input="prices").weights, wanted)


def test_an_overlay_follows_the_row_numbers_of_its_frame(rng):
    frame = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("xyz"))
    X, outside = frame[["x", "y"]], (frame[["x"]] + frame[["z"]].to_numpy() / 9)

    def fit(data, side, **options):
        return mds.classical(data, input="points", **{"overlay_table": side, **options}).overlays

    expected = fit(X, outside)[0]["fit"]
    assert expected > 0.9
    for data, side in [(X.sort_values("y"), outside), (X, outside.sort_values("x"))]:
        assert fit(data, side)[0]["fit"] == pytest.approx(expected)
    assert fit(X[X.y > 0], outside)[0]["fit"] > 0.9
    joined = fit(X.sort_values("y"), None, metadata=outside.add_prefix("m"), overlay="mx")
    assert joined[0]["fit"] == pytest.approx(expected)


def test_a_named_column_is_not_taken_for_distances():
    column = pd.Series([1.0, 2.0, 9.0], list("abc"), name="murder")
    for call in (h.cluster, mds.classical):
        with pytest.raises(ValueError, match='input="points"'):
            call(column)
    clusters = h.cluster(column, input="points", cut=2).clusters
    assert clusters.to_dict() == {"a": 0, "b": 0, "c": 1}


def test_placing_says_which_species_count_as_absent(rng):
    counts = pd.DataFrame(rng.poisson(5, size=(12, 4)), columns=list("pqrs"))
    fitted = mds.metric(counts, metric="braycurtis")
    with pytest.warns(UserWarning, match="taken as 0 in the new rows: q"):
        fitted.place(counts.drop(columns="q"))


def test_a_frame_with_categories_links_as_its_distances_do(rng):
    frame = pd.DataFrame({"x": rng.normal(size=40), "kind": rng.choice(list("abc"), 40)})
    expected = h.linkage(h.pdist(frame, "gower"), "average")
    assert (h.linkage(frame, "average", "gower") == expected).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_column_of_lists_is_a_table(rng, tmp_path, dtype):
    X, texts = rng.normal(size=(1500, 5)).astype(dtype), [f"t{k}" for k in range(1500)]
    expected = h.linkage(X, "average", "cosine")
    lists = pd.DataFrame({"text": texts, "vector": list(X)})
    arrays = pl.DataFrame({"text": texts, "vector": X})
    for frame in (lists.set_index("text"), arrays, arrays.drop("text"), pa.table(lists)):
        assert_array_equal(h.cluster(frame, metric="cosine").linkage, expected)

    def command(*options):
        line = [ROOT / "target/debug/cairnstat", "cluster", tmp_path / "a.parquet", *options]
        return subprocess.run([*line, "--metric=cosine", "--json"], capture_output=True, text=True)

    for write in (lambda path: lists.to_parquet(path, row_group_size=1100), arrays.write_parquet):
        write(tmp_path / "a.parquet")
        found = json.loads(command().stdout)
        assert (found["labels"], found["linkage"]) == (texts, expected.tolist())

    scored = lists.assign(score=rng.normal(size=1500))
    with pytest.raises(ValueError, match='"score" has numbers too'):
        h.cluster(scored, labels="text")
    scored.to_parquet(tmp_path / "a.parquet")
    assert "--columns vector" in command().stderr
    assert json.loads(command("--columns=vector").stdout)["linkage"] == expected.tolist()

    ragged = lists.assign(vector=[X[0, :4], np.append(X[1], X[1, 0]), *X[2:]])
    with pytest.raises(ValueError, match='row 1, column "vector"'):
        h.cluster(ragged, labels="text")
    ragged.to_parquet(tmp_path / "a.parquet")
    assert "not floats of one length" in command().stderr
