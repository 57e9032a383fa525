"""The stand-ins against SciPy and fastcluster, and against the hard cases where those are wrong."""

import inspect
from itertools import product

import cairnstat as cs
import fastcluster
import matplotlib
import numpy as np
import pandas as pd
import pytest
from cairnstat import hcluster as h
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial import distance

METHODS = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
NAMES = "pdist squareform linkage fcluster cut_tree leaves_list cophenet optimal_leaf_ordering"


@pytest.mark.parametrize("name", NAMES.split())
def test_arguments_and_defaults_are_scipys(name):
    def arguments(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    theirs = arguments(getattr(hierarchy, name, None) or getattr(distance, name))
    assert arguments(getattr(h, name))[: len(theirs)] == theirs


@pytest.mark.parametrize(
    "metric",
    "euclidean sqeuclidean seuclidean mahalanobis cityblock chebyshev minkowski cosine correlation "
    "braycurtis canberra hamming jaccard dice eu cb".split(),
)
def test_pdist(rng, metric):
    X = rng.random((70, 21))
    X = X > 0.5 if metric in ("hamming", "jaccard", "dice") else X
    assert_allclose(h.pdist(X, metric), distance.pdist(X, metric), rtol=1e-11)


def test_pdist_options(rng):
    X, out = rng.random((9, 3)), np.empty(36)
    assert h.pdist(X, "minkowski", p=3, out=out) is out
    assert_allclose(out, distance.pdist(X, "minkowski", p=3))
    assert_allclose(h.pdist(X, lambda u, v: abs(u - v).sum()), distance.pdist(X, "cityblock"))


@pytest.mark.parametrize("n", [1, 2, 63, 64, 65, 1100])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32, bool])
def test_squareform(rng, n, dtype):
    for shift in (0, 3):
        flat = (rng.random(n * (n - 1) // 2) * 9 - shift).astype(dtype)
        square = h.squareform(flat)
        assert_array_equal(square, distance.squareform(flat), strict=True)
        assert_array_equal(h.squareform(square), flat, strict=True)
    anything = rng.normal(size=(n, n))
    assert_array_equal(
        h.squareform(anything, checks=False), distance.squareform(anything, checks=False)
    )


def test_squareform_mends_rounding_and_names_asymmetry(table):
    square = table("c_square", index_col=0).astype(float)
    square.loc["b", "d"] = np.nextafter(square.loc["b", "d"], 99)
    assert_allclose(h.squareform(square), distance.squareform(square, checks=False), rtol=1e-15)
    square.loc["b", "d"] += 1
    with pytest.raises(ValueError, match='row "b" and row "d".*not symmetric'):
        h.squareform(square)


@pytest.mark.parametrize(("method", "n"), list(product(METHODS, [2, 40, 700])))
def test_linkage(rng, method, n):
    X = rng.normal(size=(n, 4))
    d = distance.pdist(X)
    before = d.copy()
    for ours in (h.linkage(X, method), h.linkage(d, method)):
        assert_allclose(ours, hierarchy.linkage(d, method), rtol=1e-9)
        assert_allclose(ours, fastcluster.linkage(d, method), rtol=1e-9)
    assert_array_equal(d, before)


@pytest.mark.parametrize("method", METHODS[:5])
def test_cuts_orders_and_cophenetic_distances(rng, method):
    d = distance.pdist(rng.normal(size=(50, 3)))
    plain = h.linkage(d, method)
    for Z in (plain, h.optimal_leaf_ordering(plain, d)):
        for k in range(1, 53):
            assert_array_equal(
                h.fcluster(Z, k, "maxclust"), hierarchy.fcluster(Z, k, "maxclust"), strict=True
            )
        for t in [0, *Z[::7, 2], 1.0, np.inf]:
            assert_array_equal(h.fcluster(Z, t, "distance"), hierarchy.fcluster(Z, t, "distance"))
        for options in ({}, {"n_clusters": 4}, {"n_clusters": [9, 2]}, {"height": [0.7, 1.1]}):
            assert_array_equal(
                h.cut_tree(Z, **options), hierarchy.cut_tree(Z, **options), strict=True
            )
        assert_array_equal(h.leaves_list(Z), hierarchy.leaves_list(Z), strict=True)
        assert_array_equal(h.cophenet(Z), hierarchy.cophenet(Z))
        assert h.cophenet(Z, d)[0] == pytest.approx(hierarchy.cophenet(Z, d)[0], rel=1e-12)


def test_a_cut_goes_by_height_when_rows_are_out_of_order():
    Z = np.array([[0, 1, 5.0, 2], [2, 3, 1.0, 2], [4, 5, 9.0, 4]])
    assert_array_equal(h.cut_tree(Z, 3)[:, 0], [0, 1, 2, 2])


def test_hard_cases_win_over_scipy(table):
    inverted = h.linkage(table("c_inversion"), "centroid")
    assert [h.fcluster(inverted, k, "maxclust").max() for k in range(1, 7)] == [1, 2, 3, 4, 5, 6]
    assert len(h.inversions(inverted)) > 0
    tied = h.linkage(table("c_ties"))
    assert_array_equal(h.cut_tree(tied, range(1, 9)).max(axis=0), range(8))
    assert h.cut_tree(tied, height=1).max() == 0
    order = h.leaves_list(h.linkage(table("c_olo"), "average", optimal_ordering=True)).tolist()
    assert [4, 1, 2, 0, 5, 6, 3, 7] in (order, order[::-1])
    square = table("c_square", index_col=0)
    with pytest.raises(ValueError, match='looks like a distance matrix.*input="distances"'):
        h.linkage(square, "average")
    assert h.linkage(square, "average", input="distances")[-1, 2] == pytest.approx(31)
    assert h.linkage(square, "average", input="points")[-1, 2] == pytest.approx(71.75, abs=0.01)
    assert h.linkage([[1.0, 2.0]]).shape == (0, 4)
    with pytest.warns(cs.CairnstatWarning, match="undefined"):
        assert np.isnan(h.cophenet(h.linkage(np.ones(6)), np.ones(6))[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, Z: h.pdist(X, w=[1, 2]), "`w`"),
        (lambda X, Z: h.pdist(X, p=3), "`p`"),
        (lambda X, Z: h.pdist(X, "yule"), "`metric`.*yule"),
        (lambda X, Z: h.pdist(X[0]), "shape"),
        (lambda X, Z: h.linkage(X, "wards"), "wards.*ward"),
        (lambda X, Z: h.linkage(X, "ward", "cityblock"), "Euclidean"),
        (lambda X, Z: h.linkage([1, -1, 2]), "row 0 and row 2.*negative"),
        (lambda X, Z: h.linkage([1, 2]), "n \\(n - 1\\)"),
        (lambda X, Z: h.fcluster(Z, 1), "inconsistent"),
        (lambda X, Z: h.fcluster(Z, 0, "maxclust"), "`t`"),
        (lambda X, Z: h.fcluster(Z, 2, "maxclust", depth=3), "`depth`"),
        (lambda X, Z: h.cut_tree(Z, 6), "`n_clusters`"),
        (lambda X, Z: h.leaves_list(Z[:, :3]), "`Z`"),
        (lambda X, Z: h.leaves_list(Z[::-1]), "`Z`, row 0"),
        (lambda X, Z: h.squareform(X), "square"),
        (lambda X, Z: h.optimal_leaf_ordering(Z, X[:4]), "5 leaves"),
    ],
)
def test_what_is_unsupported_or_wrong_is_an_error(rng, call, message):
    X = rng.random((5, 2))
    with pytest.raises(ValueError, match=message):
        call(X, h.linkage(X))


def test_dendrogram_and_clustermap_take_our_trees(rng):
    matplotlib.use("agg")
    import seaborn

    X = pd.DataFrame(rng.normal(size=(14, 5)))
    Z = h.linkage(X, "average", optimal_ordering=True)
    assert hierarchy.is_valid_linkage(Z)
    assert hierarchy.dendrogram(Z)["leaves"] == h.leaves_list(Z).tolist()
    grid = seaborn.clustermap(X, row_linkage=Z, col_linkage=h.cluster(X.T).linkage)
    assert grid.dendrogram_row.reordered_ind == h.leaves_list(Z).tolist()
