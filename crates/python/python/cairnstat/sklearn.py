"""scikit-learn estimators. They need scikit-learn 1.6 or later."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    DensityMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from cairnstat import _native, hcluster, kde, mds
from cairnstat._arrays import Floats

__all__ = ["MDS", "AgglomerativeClustering", "KernelDensity"]

_METRICS = {"l1": "manhattan", "l2": "euclidean"}


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


class _Pairwise(BaseEstimator):
    """An estimator whose `metric` may be "precomputed"."""

    metric: str

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _checked(self, X: ArrayLike, reset: bool = True, dtype: Any = np.float64) -> Any:
        values = validate_data(self, X, dtype=dtype, order="C", reset=reset)
        if self.metric != "precomputed" or (least := values.min()) >= 0:
            return values
        # One less a similarity can round to just under 0.
        if least < -1e-6 * values.max():
            check_non_negative(values, f"X in {type(self).__name__}")
        return np.maximum(values, 0)


class AgglomerativeClustering(ClusterMixin, _Pairwise):
    """Hierarchical clustering into `n_clusters`, or if that is `None`, below `distance_threshold`.

    `linkage` and `metric` are as for `hcluster.linkage`, and `metric` may be "precomputed". Fitting
    sets `labels_`, `n_clusters_`, `n_leaves_`, `children_`, `distances_` and SciPy's matrix,
    `linkage_matrix_`. Clusters are numbered by first appearance.
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str = "euclidean",
        linkage: str = "ward",
        distance_threshold: float | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.linkage = linkage
        self.distance_threshold = distance_threshold

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Clusters the rows of `X`."""
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "give one of `n_clusters` and `distance_threshold`, and the other as None"
            )
        X = self._checked(X, dtype=[np.float64, np.float32])
        if self.metric == "precomputed":
            Z = hcluster.linkage(X, self.linkage, input="distances")
        else:
            _refuse_distances(X)
            Z = hcluster.linkage(
                X, self.linkage, _METRICS.get(self.metric, self.metric), input="points"
            )
        # As in scikit-learn, a merge at the threshold itself is not made.
        height = (
            None
            if self.distance_threshold is None
            else np.nextafter(self.distance_threshold, -np.inf)
        )
        self.labels_ = hcluster.cut_tree(Z, self.n_clusters, height)[:, 0]
        self.n_clusters_, self.n_leaves_ = int(self.labels_.max()) + 1, len(X)
        self.linkage_matrix_, self.children_, self.distances_ = Z, Z[:, :2].astype(np.intp), Z[:, 2]
        return self


def _refuse_distances(X: Floats) -> None:
    if len(X) > 2 and _native.looks_like_distances(X):
        raise ValueError(
            '`X`: it looks like a distance matrix, not like points; give metric="precomputed"'
        )


class KernelDensity(DensityMixin, BaseEstimator):
    """A kernel density, whose `bandwidth` is a rule or the kernel's standard deviation.

    One column takes the rules, `kernel`, `bounds` and `boundary` of `kde.density`. Several take a
    Gaussian kernel, and the bandwidths of `kde.joint_density`. A rule takes sample weights as
    counts, unless `weight_kind` is "relative". Fitting sets `bandwidth_`, and `density_`, which has
    the figure.
    """

    def __init__(
        self,
        *,
        bandwidth: Any = "auto",
        kernel: Any = "gaussian",
        bounds: Any = None,
        boundary: Any = "reflect",
        weight_kind: kde.WeightKind = "counts",
    ) -> None:
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.bounds = bounds
        self.boundary = boundary
        self.weight_kind = weight_kind

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Estimates the density of the rows of `X`."""
        least = 2 if isinstance(self.bandwidth, str) else 1
        values = validate_data(
            self, X, dtype=np.float64, order="C", ensure_min_samples=least, copy=True
        )
        needs_kind = sample_weight is not None and (least == 2 or self.bounds == "data")
        kind = self.weight_kind if needs_kind else None
        self.density_: kde.Density | kde.JointDensity
        if values.shape[1] == 1:
            self.density_ = kde.density(
                values,
                self.bandwidth,
                kernel=self.kernel,
                bounds=self.bounds,
                boundary=self.boundary,
                weights=sample_weight,
                weight_kind=kind,
            )
        elif (self.kernel, self.bounds, self.boundary) == ("gaussian", None, "reflect"):
            self.density_ = kde.joint_density(
                values, self.bandwidth, grid=False, weights=sample_weight, weight_kind=kind
            )
        else:
            raise ValueError("`kernel`, `bounds` and `boundary` are for one column; leave them out")
        self.bandwidth_ = self.density_.bandwidth
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The logarithm of the density at each row of `X`."""
        check_is_fitted(self)
        return np.ravel(
            self.density_.log_pdf(validate_data(self, X, dtype=np.float64, reset=False))
        )

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The log-likelihood of the rows of `X`."""
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Floats:
        """Random rows from the density."""
        check_is_fitted(self)
        return self.density_.draw(n_samples, _seed(random_state)).reshape(n_samples, -1)


class MDS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Pairwise):
    """A "metric", "classical" or "nonmetric" map, as `method` says, that can place new rows.

    `metric` may be "precomputed". `n_init` runs are made, by default as many as are cheap. Fitting
    sets `embedding_`, `stress_` (Kruskal's stress-1), `eigenvalues_`, `n_iter_`, and `map_`, which
    has the figure.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        method: str = "metric",
        metric: str = "euclidean",
        n_init: int | None = None,
        max_iter: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.metric = metric
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Maps the rows of `X`."""
        methods = {"classical": mds.classical, "metric": mds.metric, "nonmetric": mds.nonmetric}
        if self.method not in methods:
            raise ValueError(
                f'`method`: "{self.method}" is not a known choice; use {", ".join(methods)}'
            )
        values = self._checked(X)
        options: mds.MapOptions = {"starts": self.n_init}
        # An estimator has all its parameters, whichever of them its method uses.
        if self.method != "classical":
            options["max_iterations"] = self.max_iter
            if self.n_init != 1:
                options["seed"] = _seed(self.random_state)
        if self.metric != "precomputed":
            _refuse_distances(values)
            options |= {"input": "points", "metric": _METRICS.get(self.metric, self.metric)}
        self.map_ = methods[self.method](values, self.n_components, **options)
        self.embedding_, self._n_features_out = self.map_.coordinates, self.n_components
        self.stress_, self.eigenvalues_ = self.map_.stress, self.map_.eigenvalues
        self.n_iter_ = max(self.map_.iterations or 0, 1)
        return self

    def fit_transform(self, X: ArrayLike, y: None = None) -> Any:
        """Maps the rows of `X`, and returns their coordinates."""
        return self.fit(X).embedding_

    def transform(self, X: ArrayLike) -> Any:
        """Where new rows fall. With "precomputed", they are distances to the fitted rows."""
        check_is_fitted(self)
        return self.map_.place(self._checked(X, reset=False))
