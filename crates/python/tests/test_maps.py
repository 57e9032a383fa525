import pickle

import cairnstat as cs
import numpy as np
import pandas as pd
import pytest
from cairnstat import mds
from cairnstat.hcluster import pdist, squareform
from numpy.testing import assert_allclose
from scipy import spatial
from sklearn import manifold


@pytest.mark.filterwarnings("ignore:the distances are not Euclidean")
def test_classical_matches_scikit_learn_from_any_form(rng):
    X = rng.random((150, 6))
    d = pdist(X, "braycurtis")
    theirs = manifold.ClassicalMDS(3, metric="precomputed").fit(squareform(d))
    for found in (
        mds.classical(d, 3),
        mds.classical(squareform(d), 3),
        mds.classical(X, 3, metric="braycurtis"),
    ):
        assert_allclose(found.eigenvalues, theirs.eigenvalues_)
        assert_allclose(pdist(found.coordinates), pdist(theirs.embedding_), atol=1e-7)
        assert found.stress is None


def test_stress_is_the_best_known(table):
    d = pdist(table("m_cloud").select_dtypes("number"))
    assert mds.metric(d).raw_stress == pytest.approx(69.9424, abs=1e-3)
    assert mds.nonmetric(d).stress == pytest.approx(0.054399, abs=1e-5)
    theirs = manifold.MDS(metric="precomputed", init="classical_mds", n_init=1).fit(squareform(d))
    assert mds.metric(d).raw_stress <= theirs.stress_


def test_missing_pairs_and_weights(table):
    square = table("m_missing", index_col=0)
    flat = squareform(square, checks=False)
    with pytest.raises(ValueError, match='row "a".*method="metric"'):
        mds.classical(square)
    with pytest.warns(cs.CairnstatWarning, match="4 pairs"):
        maps = [mds.metric(square), mds.metric(flat)]
    known = np.isfinite(flat)
    maps += [
        mds.metric(np.where(known, flat, 1), weights=w, labels=range(len(square))[::-1])
        for w in (known, squareform(known))
    ]
    for found in maps:
        assert squareform(pdist(found.coordinates))[0, 7] == pytest.approx(27.5862, abs=1e-3)


def test_the_banks_have_their_pseudo_points(table):
    banks = table("banks", index_col=0)
    found = mds.classical(banks, input="points", group="status", pseudo_points="partition")
    assert found.coordinates.index.equals(banks.index)
    assert found.explained.sum() == pytest.approx(0.682, abs=1e-3)
    point = next(p for p in found.pseudo_points if (p["variable"], p["value"]) == ("bis_ratio", 1))
    assert_allclose(point["coordinates"], [1.0698, -0.5273], atol=1e-4)
    assert_allclose(found.trajectory("bis_ratio", [1]), [[0.2771, -0.2755]], atol=1e-4)
    d = pdist(banks.drop(columns="status"))
    outside = mds.classical(
        d, labels=banks.index, group=banks.status, overlay_table=banks.status[::-1]
    )
    assert outside.groups == found.groups
    inside = mds.classical(banks, input="points", overlay=["status"])
    assert outside.overlays[0]["fit"] == pytest.approx(inside.overlays[0]["fit"])


def test_placing_goes_by_name_or_by_position(rng):
    X = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("abc")).rename("r{}".format)
    square = pd.DataFrame(squareform(pdist(X)), X.index, X.index)
    for data, options in [(X, {"input": "points"}), (square, {})]:
        found = mds.classical(data, **options)
        for new in (data[:5], data.iloc[:5, ::-1], data[:5].to_numpy()):
            assert_allclose(found.place(new), found.coordinates[:5], atol=1e-9)
        assert_allclose(found.place(data.iloc[2]), found.coordinates[2:3], atol=1e-9)
        with pytest.raises(ValueError, match="columns"):
            found.place(np.ones((2, 4)))


def test_a_map_notices_that_its_borrowed_points_have_changed(rng):
    X = rng.normal(size=(50_000, 3))
    found = mds.classical(X, input="points")
    X[[0, 1]] = X[[1, 0]]
    with pytest.raises(ValueError, match="has changed"):
        found.place(X[:1])


def test_procrustes_matches_scipy(rng):
    target, other = (pd.DataFrame(rng.normal(size=(20, 2))) for _ in range(2))
    found = mds.procrustes(target[::-1], other)
    assert found.disparity == pytest.approx(spatial.procrustes(target, other)[2])
    assert_allclose(found.apply(other), found.coordinates)


@pytest.mark.filterwarnings("ignore:the distances are not Euclidean")
def test_asymmetric_maps(table):
    journals = table("journals", index_col=0)
    found = mds.asymmetric(journals, input="counts", transpose=True)
    assert found.altitude_fit == pytest.approx(0.6458, abs=1e-4)
    assert found.altitudes.idxmax() == "JCP"
    hiking = table("hiking", index_col=0)
    assert (
        mds.asymmetric(hiking, 1, asymmetry="constantine-gower").skew["planes"][0]["share"] > 0.99
    )
    assert mds.asymmetric(hiking, asymmetry="asymscal").axis_weights.shape == (5, 2)
    edges = [(2, 0, 1.0), (0, 1, 2.0), (1, 2, 4.0), (1, 0, 1.0)]
    expected = mds.asymmetric([[0, 2, 6], [1, 0, 4], [1, 3, 0]], 1).altitudes
    for given in (edges, np.array(edges), pd.DataFrame(edges)):
        found = mds.asymmetric(given, 1, input="edges")
        assert found.labels == [0, 1, 2]
        assert_allclose(found.altitudes, expected)


@pytest.mark.parametrize("landmarks", [None, 50])
def test_own_rows_land_on_themselves_beside_a_huge_column(
    rng: np.random.Generator, landmarks: int | None
) -> None:
    X = rng.normal([1e9, 15], [3e8, 2], size=(200, 2))
    found = pickle.loads(pickle.dumps(mds.classical(X, input="points", landmarks=landmarks)))
    assert found.coordinates[:, 1].std() == pytest.approx(2, rel=0.2)
    assert_allclose(found.place(X), found.coordinates, atol=1e-4)
    assert abs(np.diff(found.trajectory(1, [10, 20])[:, 1])) == pytest.approx(10)


def test_a_sammon_map_places_by_its_weights(rng: np.random.Generator) -> None:
    d = pdist(rng.normal(size=(30, 3)))
    found = mds.metric(d, model="sammon", tolerance=1e-14)
    assert_allclose(found.place(squareform(d)), found.coordinates, atol=1e-4)


def test_options_that_would_have_no_effect_are_refused() -> None:
    trips = [[0, 2, 6], [1, 0, 4], [1, 3, 0]]
    with pytest.raises(ValueError, match="`model`"):
        mds.asymmetric(trips, asymmetry="asymscal", model="sammon")
    with pytest.raises(ValueError, match="`palette`"):
        mds.asymmetric(trips, asymmetry="asymscal", palette="viridis")
    with pytest.raises(ValueError, match="`ties`"):
        mds.metric([3, 4, 5], ties="weak")
    with pytest.warns(cs.CairnstatWarning, match="seed"):
        mds.classical([3, 4, 5], seed=1)


def test_procrustes_refuses_a_rotation_that_cannot_be_held(rng: np.random.Generator) -> None:
    wide = rng.normal(size=(2, 1_000_000))
    with pytest.raises(MemoryError, match="a row for each object"):
        mds.procrustes(wide, wide)


@pytest.mark.parametrize("fit", [mds.metric, mds.nonmetric])
def test_a_landmark_map_says_that_its_stress_is_sampled(rng, fit):
    X = rng.normal(size=(3000, 4)) * [3, 2, 1, 1]
    found = fit(X, input="points", landmarks=200, pseudo_points="replacement", overlay_table=X)
    found = pickle.loads(pickle.dumps(found))
    assert len(found.landmarks) == 200 and len(found.stress_per_point) == 3000
    assert 0 < found.sampled_pairs < 3000 * 2999 / 2 and "sampled pairs" in str(found)
    assert found.stress == pytest.approx(fit(X, input="points").stress, rel=0.03)
    assert found.overlays[0]["fit"] > 0.95 and found.pseudo_points
    rest = np.setdiff1d(range(3000), found.landmarks)
    assert np.median(abs(found.place(X[rest]) - found.coordinates[rest])) < 1e-6
