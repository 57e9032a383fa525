"""The Python peers."""

import subprocess
import sys
from typing import Any

import numpy as np
from side import STRIDE, Array, Call, as_csv, even_points, metric_of, serve


def pdist(points: Array, metric: str) -> Call:
    from scipy.spatial import distance

    options, rows = metric_of(metric), points != 0 if metric in ("jaccard", "dice") else points
    return lambda: distance.pdist(rows, **options)[::STRIDE].copy()


def linkage(distances: Array, method: str) -> Call:
    import fastcluster

    return lambda: fastcluster.linkage(distances, method)[:, 2]


def linkage_vector(points: Array, method: str) -> Call:
    import fastcluster

    return lambda: fastcluster.linkage_vector(points, method)[:, 2]


def floor(points: Array, _: str) -> Call:
    """One `float32` product of every pair, in blocks over the upper triangle."""
    blocks = np.split(points.astype(np.float32), len(points) // 2000)
    out = np.empty((2000, 2000), np.float32)
    return lambda: [
        np.matmul(a, b.T, out=out)[0, 0] for k, a in enumerate(blocks) for b in blocks[k:]
    ]


def product_linkage(points: Array, settings: str) -> Call:
    """The distances from one product, in `float64` so that they can check ours."""
    import fastcluster

    method, metric = settings.split("-")

    def solve() -> Any:
        n, rows = len(points), points - points.mean(1, keepdims=True) * (metric == "correlation")
        if metric != "euclidean":
            rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        halves, d, start = (rows * rows).sum(1) / 2, np.empty(n * (n - 1) // 2), 0
        for first in range(0, n, 500):
            for i, products in enumerate(rows[first : first + 500] @ rows[first:].T, first):
                own, start = d[start : start + n - i - 1], start + n - i - 1
                np.subtract(halves[i + 1 :] + halves[i], products[i + 1 - first :], out=own)
        np.maximum(d, 0, out=d)
        if metric == "euclidean":
            np.sqrt(np.multiply(d, 2, out=d), out=d)
        return fastcluster.linkage(d, method, preserve_input=False)[:, 2]

    return solve


def mst(points: Array, _: str) -> Call:
    import quitefastmst

    return lambda: quitefastmst.mst_euclid(points)[0]


def hrp(returns: Array, _: str) -> Call:
    import pandas as pd
    from pypfopt import HRPOpt

    frame = pd.DataFrame(returns)
    return lambda: [weight for _, weight in sorted(HRPOpt(frame).optimize().items())]


def hrp_script(returns: Array, _: str) -> Call:
    """What a skilled user writes: one product, SciPy's tree, and halving on views of the matrix."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    def variance(block: Array) -> Any:
        inverse = 1 / block.diagonal()
        return inverse @ block @ inverse / inverse.sum() ** 2

    def solve() -> Array:
        cov = np.cov(returns, rowvar=False)
        sd = np.sqrt(cov.diagonal())
        rho = squareform(cov / sd / sd[:, None], checks=False)
        order = hierarchy.leaves_list(hierarchy.linkage(np.sqrt((1 - rho) / 2), "single"))
        cov, weights, spans = cov[np.ix_(order, order)], np.ones(len(sd)), [(0, len(sd))]
        for low, high in spans:
            if high - low > 1:
                mid = (low + high) // 2
                left, right = variance(cov[low:mid, low:mid]), variance(cov[mid:high, mid:high])
                weights[low:mid] *= right / (left + right)
                weights[mid:high] *= left / (left + right)
                spans += [(low, mid), (mid, high)]
        return weights[np.argsort(order)]

    return solve


def sj(x: Array, _: str) -> Call:
    """The Sheather-Jones equation on bins so fine that their error is under 1e-7."""
    from scipy import optimize, signal, special

    def solve() -> list[float]:
        n, values = len(x), np.sort(x)
        s = min(values.std(ddof=1), np.diff(np.quantile(values, [0.25, 0.75]))[0] / 1.349)
        a, b = 1.24 * s * n ** (-1 / 7), 1.23 * s * n ** (-1 / 9)
        reach, step = 8 * b, a / 2000
        # Shortening gaps that no kernel spans changes no sum, and keeps the bins few.
        gaps = np.minimum(np.diff(values, prepend=values[0]), reach)
        position = np.cumsum(gaps) / step
        below, part = position.astype(np.int64), position % 1
        size = below[-1] + 2
        counts = np.bincount(below, 1 - part, size) + np.bincount(below + 1, part, size)
        lags = int(reach / step)
        pairs = signal.correlate(np.pad(counts, (0, lags)), counts, "valid", "fft")
        pairs[1:] *= 2

        def psi(r: int, g: float) -> float:
            u = np.arange(lags + 1) * step / g
            kernel = special.eval_hermitenorm(r, u) * np.exp(-u * u / 2) / np.sqrt(2 * np.pi)
            return float(pairs @ kernel / (n * (n - 1) * g ** (r + 1)))

        factor = 1.357 * (psi(4, a) / -psi(6, b)) ** (1 / 7)

        def excess(h: float) -> float:
            return float(h - (2 * np.sqrt(np.pi) * n * psi(4, factor * h ** (5 / 7))) ** -0.2)

        return [optimize.brentq(excess, a / 100, a, xtol=1e-14)]

    return solve


def direct(x: Array, bandwidth: str) -> Call:
    h, values = float(bandwidth), np.sort(x)

    def at(t: float) -> float:
        near = values[np.searchsorted(values, t - 7 * h) : np.searchsorted(values, t + 7 * h)]
        return float(np.exp(-0.5 * ((t - near) / h) ** 2).sum() / (len(x) * h * np.sqrt(2 * np.pi)))

    return lambda: [at(t) for t in even_points(x, h, 1024)]


def fftkde(x: Array, rule: str) -> Call:
    from KDEpy import FFTKDE

    if rule == "isj":
        return lambda: FFTKDE(bw="ISJ").fit(x).evaluate(1024)[1]
    grid = even_points(x, float(rule), 1024)
    return lambda: FFTKDE(bw=float(rule)).fit(x).evaluate(grid)


def fftkde_grid(points: Array, bandwidth: str) -> Call:
    from KDEpy import FFTKDE

    sides = [even_points(column, float(bandwidth), 256) for column in points.T]
    grid = np.stack(np.meshgrid(*sides, indexing="ij"), -1).reshape(-1, 2)
    return lambda: FFTKDE(bw=float(bandwidth)).fit(points).evaluate(grid)


def gaussian_kde(x: Array, bandwidth: str) -> Call:
    from scipy import stats

    return lambda: stats.gaussian_kde(x, float(bandwidth) / x.std(ddof=1))(x)


def square(distances: Array) -> Any:
    from scipy.spatial.distance import squareform

    return squareform(distances)


def eigsh(distances: Array, dims: str) -> Call:
    from scipy.sparse import linalg

    matrix = square(distances)

    def solve() -> Any:
        b = matrix * matrix
        means = b.mean(axis=1)
        b -= means
        b -= (means - means.mean())[:, None]
        return -linalg.eigsh(b, int(dims), which="SA", tol=1e-8)[0] / 2

    return solve


def fsvd(distances: Array, dims: str) -> Call:
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa

    matrix = DistanceMatrix(square(distances))
    return lambda: pcoa(matrix, method="fsvd", dimensions=int(dims), seed=0).eigvals


def smacof(distances: Array, dims: str) -> Call:
    from sklearn.manifold import MDS

    matrix = square(distances)
    model = MDS(int(dims), metric="precomputed", init="classical_mds", n_init=1)
    return lambda: model.fit_transform(matrix)


def smacof_of_some(points: Array, _: str) -> Call:
    from scipy.spatial import distance

    return smacof(distance.pdist(points[:2000]), "2")


def read(distances: Array, _: str) -> Call:
    return lambda: [distances.sum()]


def kernel_density(points: Array, bandwidth: str) -> Call:
    from sklearn.neighbors import KernelDensity

    model = KernelDensity(bandwidth=float(bandwidth), rtol=1e-6)
    return lambda: np.exp(model.fit(points).score_samples(points))


def sgd(distances: Array, dims: str) -> Call:
    import s_gd2

    n, weights = len(square(distances)), np.ones_like(distances)
    return lambda: s_gd2.mds_direct(n, distances, weights, num_dimensions=int(dims), random_seed=1)


def read_csv(_: Array, path: str) -> Call:
    import pandas as pd

    return lambda: pd.read_csv(path).iloc[-1]


def read_polars(_: Array, path: str) -> Call:
    import polars as pl

    return lambda: pl.read_csv(path).row(-1)


def pairwise(points: Array, metric: str) -> Call:
    """By a matrix product, which gives both triangles."""
    from sklearn.metrics import pairwise_distances

    chosen = tuple(index[::STRIDE] for index in np.triu_indices(len(points), 1))
    return lambda: pairwise_distances(points, metric=metric)[chosen]


def spearman(points: Array, _: str) -> Call:
    from scipy import spatial, stats

    return lambda: spatial.distance.pdist(stats.rankdata(points, axis=1), "correlation")[::STRIDE]


def squareform(distances: Array, direction: str) -> Call:
    from scipy.spatial import distance

    given = distances if direction == "tomatrix" else square(distances)
    return lambda: distance.squareform(given).ravel()[::STRIDE].copy()


def on_tree(Z: Array, function: str) -> Call:
    from scipy.cluster import hierarchy

    calls: dict[str, Call] = {
        "fcluster": lambda: [hierarchy.fcluster(Z, 9, "maxclust").max()],
        "height": lambda: [hierarchy.fcluster(Z, Z[-9, 2], "distance").max()],
        "cut-tree": lambda: hierarchy.cut_tree(Z, 9),
        "leaves": lambda: hierarchy.leaves_list(Z),
        "cophenet": lambda: hierarchy.cophenet(Z)[::STRIDE].copy(),
    }
    return calls[function]


def judge_tree(distances: Array, function: str) -> Call:
    from scipy.cluster import hierarchy
    from sklearn.metrics import silhouette_samples

    Z = hierarchy.linkage(distances, "average")
    if function == "correlation":
        return lambda: [hierarchy.cophenet(Z, distances)[0]]
    matrix, clusters = square(distances), hierarchy.fcluster(Z, 9, "maxclust")
    return lambda: silhouette_samples(matrix, clusters, metric="precomputed")


def order(distances: Array, method: str) -> Call:
    from scipy.cluster import hierarchy

    Z = hierarchy.linkage(distances, method)
    return lambda: hierarchy.leaves_list(hierarchy.optimal_leaf_ordering(Z, distances))


def covariance(returns: Array, kind: str) -> Call:
    import pandas as pd
    from sklearn.covariance import ledoit_wolf

    frame = pd.DataFrame(returns)
    calls: dict[str, Call] = {
        "sample": lambda: np.cov(returns, rowvar=False)[0],
        "ledoit-wolf": lambda: ledoit_wolf(returns)[0][0],
        "pairwise": lambda: (frame.corr() * np.outer(frame.std(), frame.std()))[0],
    }
    return calls[kind]


def rule(x: Array, name: str) -> Call:
    from KDEpy import bw_selection

    choose = bw_selection.improved_sheather_jones if name == "isj" else bw_selection.silvermans_rule
    return lambda: [choose(x[:, None])]


def varied_curve(x: Array, variety: str) -> Call:
    from KDEpy import FFTKDE

    kernel, weights = (
        "epa" if variety == "epanechnikov" else "gaussian",
        x if variety == "weighted" else None,
    )
    if variety == "reflected":
        grid = np.linspace(-x.max() - 0.2, x.max() + 0.2, 2047)
        return lambda: 2 * FFTKDE(bw=0.05).fit(np.concatenate([x, -x])).evaluate(grid)[1023:]
    grid = even_points(x, 0.05, 1024)
    return lambda: FFTKDE(kernel, 0.05).fit(x, weights).evaluate(grid)


def on_density(x: Array, function: str) -> Call:
    from scipy import optimize, special, stats

    def fitted() -> Any:
        return stats.gaussian_kde(x, 0.05 / x.std(ddof=1))

    def excess(t: float, share: float) -> Any:
        return special.ndtr((t - x) / 0.05).mean() - share

    t = np.linspace(-5, 5, 100)
    calls: dict[str, Call] = {
        "pdf": lambda: fitted()(t),
        "log-pdf": lambda: fitted().logpdf(t),
        "cdf": lambda: [excess(each, 0) for each in t],
        "quantiles": lambda: [optimize.brentq(excess, -9, 9, (p,)) for p in (0.01, 0.5, 0.99)],
        "draw": lambda: [fitted().resample(len(x), 0).size],
        "student-t": lambda: stats.t.fit(x)[1:],
    }
    return calls[function]


def joint(points: Array, _: str) -> Call:
    from scipy import stats

    return lambda: stats.gaussian_kde(points.T)(points[:1000].T)


def eigh(distances: Array, dims: str) -> Call:
    """Every eigenvalue, as ours gives up to 1,000 objects."""
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa

    matrix = DistanceMatrix(square(distances))
    return lambda: pcoa(matrix, dimensions=len(matrix.ids), warn_neg_eigval=False).eigvals[
        : int(dims)
    ]


def pca(points: Array, _: str) -> Call:
    from sklearn.decomposition import PCA

    return lambda: PCA(2).fit_transform(points)[:9] ** 2


def procrustes(points: Array, _: str) -> Call:
    from scipy import spatial

    first, second = points[:, :2].copy(), points[:, 2:].copy()
    return lambda: spatial.procrustes(first, second)[2:]


SCRIPTS = {
    "cluster": "import fastcluster; out = fastcluster.linkage(table, 'average')",
    "hrp": "from pypfopt import HRPOpt; out = list(HRPOpt(table).optimize().values())",
    "kde": "from KDEpy import FFTKDE; out = FFTKDE(bw='ISJ').fit(table.to_numpy()).evaluate()[1]",
    "mds": "from sklearn.decomposition import PCA; out = PCA(2).fit_transform(table)",
}


def script(table: Array, command: str) -> Call:
    """A whole script, from reading a CSV file to writing one."""
    text = f"import pandas; table = pandas.read_csv({as_csv(table)!r}); {SCRIPTS[command]}; "
    text += "pandas.DataFrame(out).to_csv('target/peers/out.csv')"
    return lambda: [1 + subprocess.run([sys.executable, "-c", text]).returncode]


if __name__ == "__main__":
    serve(globals())
