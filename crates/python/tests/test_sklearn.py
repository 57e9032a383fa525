import numpy as np
import pytest
from cairnstat.hcluster import pdist, squareform
from cairnstat.sklearn import MDS, AgglomerativeClustering, KernelDensity
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, neighbors
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        AgglomerativeClustering(),
        AgglomerativeClustering(linkage="average", metric="manhattan"),
        KernelDensity(),
        KernelDensity(bandwidth=0.5),
        MDS(),
        MDS(method="classical"),
        MDS(method="classical", metric="precomputed"),
    ],
    ids=repr,
)
def test_check_estimator(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("linkage", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize(
    "cut", [{"n_clusters": 4}, {"n_clusters": None, "distance_threshold": 1.0}]
)
def test_clusters_match(rng, linkage, cut):
    X = rng.normal(size=(80, 3))
    ours = AgglomerativeClustering(linkage=linkage, **cut).fit(X)
    theirs = cluster.AgglomerativeClustering(linkage=linkage, **cut).fit(X)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    given = AgglomerativeClustering(linkage=linkage, metric="precomputed", **cut)
    assert_array_equal(given.fit_predict(squareform(pdist(X))), ours.labels_)


@pytest.mark.parametrize("dims", [1, 3])
def test_log_densities_match(rng, dims):
    X, weights = rng.normal(size=(200, dims)), rng.random(200)
    ours = KernelDensity(bandwidth=0.4).fit(X, sample_weight=weights)
    theirs = neighbors.KernelDensity(bandwidth=0.4, leaf_size=200).fit(X, sample_weight=weights)
    assert_allclose(ours.score_samples(X + 0.1), theirs.score_samples(X + 0.1))
    assert np.isfinite(ours.score(1000 * X))
    assert ours.sample(7, random_state=0).shape == (7, dims)
