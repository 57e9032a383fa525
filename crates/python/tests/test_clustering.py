"""Labelled trees and portfolios."""

import cairnstat as cs
import numpy as np
import pandas as pd
import pytest
from cairnstat import hcluster as h
from numpy.testing import assert_allclose, assert_array_equal
from pypfopt import HRPOpt
from sklearn.covariance import LedoitWolf
from sklearn.metrics import silhouette_samples


def test_points_condensed_and_square_give_one_tree(rng):
    X = rng.normal(size=(30, 3))
    d = h.pdist(X)
    for found in (
        h.cluster(X, cut=3),
        h.cluster(d, cut=3),
        h.cluster(h.squareform(d), input="distances", cut=3),
    ):
        assert_allclose(found.linkage, h.linkage(d, "average"))
        assert_array_equal(found.clusters, h.cut_tree(found.linkage, 3)[:, 0])
        assert found.labels == list(range(30))
        assert "<svg" in found.to_svg()
    given = h.cluster(d, tree=h.linkage(d, "ward"), order="optimal", cophenetic=True)
    assert_allclose(given.linkage, h.linkage(d, "ward", optimal_ordering=True))
    assert given.cophenetic_correlation == h.cophenet(given.linkage, d)[0]


def test_labels_come_back(table):
    banks = table("banks", index_col=0)
    found = h.cluster(banks, exclude=["status"], cut="auto", silhouettes=True)
    assert found.labels == list(banks.index)
    assert found.clusters.index.equals(banks.index)
    assert "Donghwa" in found.to_newick()
    expected = silhouette_samples(banks.drop(columns="status"), found.clusters)
    assert_allclose(found.silhouettes, expected, atol=1e-12)
    assert_allclose(
        h.silhouettes(banks.drop(columns="status"), found.clusters[::-1]), expected, atol=1e-12
    )
    assert h.cluster(table("banks"), labels="bank", metric="gower").labels == list(banks.index)
    with pytest.raises(ValueError, match='text.*"status".*exclude="status"'):
        h.cluster(banks)


def test_a_matrix_is_matched_by_label_only_when_it_has_them_on_both_sides(table):
    square = table("c_square", index_col=0)
    expected = h.cluster(square, input="distances").linkage
    numbers = [3, 1, 0, 2, 7, 6, 5, 4]
    for data, labels in [
        (square.iloc[:, ::-1], None),
        (square.to_numpy(), numbers),
        (pd.DataFrame(square.to_numpy(), numbers), None),
        (square, numbers),
    ]:
        assert_array_equal(h.cluster(data, input="distances", labels=labels).linkage, expected)
    assert list(h.reorder(square, numbers).columns) == list("dbachgfe")


def test_hrp_matches_pyportfolioopt(rng):
    returns = pd.DataFrame(
        rng.laplace(size=(300, 40)) @ rng.normal(size=(40, 40)) / 1000
    ).add_prefix("a")
    ours = h.hrp(returns, like="pypfopt").weights
    assert_allclose(ours, pd.Series(HRPOpt(returns).optimize())[ours.index], rtol=1e-10)
    default = h.hrp(returns).weights
    assert_allclose(h.hrp(returns.iloc[:, ::-1]).weights[default.index], default)
    assert_allclose(h.hrp(returns.cov(), input="covariance").weights, default)
    assert_allclose(h.hrp(returns.to_numpy()).weights, default)
    assert_allclose(h.covariance(returns), returns.cov())
    assert_allclose(
        h.covariance(returns, shrinkage="ledoit-wolf"), LedoitWolf().fit(returns).covariance_
    )


def test_prices_go_by_date_and_limits_by_name(table):
    prices = table("synthetic-prices", index_col=0, parse_dates=True)
    expected = h.hrp(prices.pct_change().dropna()).weights
    with pytest.warns(cs.CairnstatWarning, match="oldest first"):
        assert_allclose(h.hrp(prices[::-1], input="prices").weights, expected)
    limited = h.hrp(prices, input="prices", min_weight={"synthetic_tech_1": 0.3}, max_weight=0.4)
    assert limited.weights["synthetic_tech_1"] == pytest.approx(0.3)
    assert h.hrp(prices, input="prices", columns=prices.columns[2:5]).labels == list(
        prices.columns[2:5]
    )
    with pytest.raises(ValueError, match="`input`.*look like prices"):
        h.hrp(prices)


def test_hrp_names_assets_in_errors_and_warnings(table):
    with pytest.raises(ValueError, match='"C", column "F".*`missing`'):
        h.hrp(table("h_listing"))
    with pytest.warns(cs.CairnstatWarning, match="only 20 returns; set `least_returns`"):
        assert h.hrp(table("h_listing"), missing="complete").rows_used == 20
    with pytest.warns(cs.CairnstatWarning, match='"G" takes') as caught:
        assert np.argmax(h.hrp(table("h_cash")).weights) == 6
    assert caught[0].filename == __file__


def test_hrp_gives_a_delisted_asset_no_weight(table):
    prices = table("synthetic-prices", index_col="date", parse_dates=True)
    dead = prices.columns[3]
    expected = h.hrp(prices.drop(columns=dead), input="prices").weights
    prices.iloc[200:, 3] = np.nan
    with pytest.warns(UserWarning, match=f'"{dead}": it gets weight 0.*`stale_rows`'):
        found = h.hrp(prices, input="prices", missing="pairwise")
    assert found.left_out == [{"asset": 3, "reason": "no_price", "rows": 20}]
    assert_allclose(found.weights, expected.reindex(prices.columns, fill_value=0))
    with pytest.warns(cs.CairnstatWarning, match="last row is missing"):
        assert h.hrp(prices, input="prices", missing="pairwise", stale_rows=0).weights[dead] > 0
    assert h.covariance(prices, input="prices", missing="pairwise").loc[dead, dead] > 0
