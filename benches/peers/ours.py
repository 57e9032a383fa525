"""Our side of each comparison from Python. The functions are named as in `compare/jobs`."""

import subprocess
import warnings
from typing import Any

import cairnstat as cs
import numpy as np
from cairnstat import hcluster, kde, mds
from side import STRIDE, Array, Call, as_csv, metric_of, serve


def _rule(argument: str) -> str | float:
    return float(argument) if argument[0].isdigit() else argument


def distances(points: Array, metric: str) -> Call:
    options = metric_of(metric)
    return lambda: hcluster.pdist(points, **options)[::STRIDE].copy()


def linkage(y: Array, method: str) -> Call:
    return lambda: hcluster.linkage(y, method)[:, 2]


points = linkage


def large(rows: Any, settings: str) -> Call:
    method, metric = settings.split("-")
    return lambda: hcluster.linkage(rows, method, metric)[:, 2]


def embeddings(rows: Array, settings: str) -> Call:
    return large(rows.astype(np.float32), settings)


def order(d: Array, method: str) -> Call:
    Z = hcluster.linkage(d, method)
    return lambda: hcluster.leaves_list(hcluster.optimal_leaf_ordering(Z, d))


def hrp(returns: Array, like: Any) -> Call:
    import pandas as pd

    frame = pd.DataFrame(returns)
    return lambda: hcluster.hrp(frame, like).weights


def squareform(d: Array, direction: str) -> Call:
    given = d if direction == "tomatrix" else hcluster.squareform(d)
    return lambda: hcluster.squareform(given).ravel()[::STRIDE].copy()


def on_tree(Z: Array, function: str) -> Call:
    calls: dict[str, Call] = {
        "fcluster": lambda: [hcluster.fcluster(Z, 9, "maxclust").max()],
        "height": lambda: [hcluster.fcluster(Z, Z[-9, 2], "distance").max()],
        "cut-tree": lambda: hcluster.cut_tree(Z, 9),
        "leaves": lambda: hcluster.leaves_list(Z),
        "cophenet": lambda: hcluster.cophenet(Z)[::STRIDE].copy(),
        "newick": lambda: [len(hcluster.to_newick(Z))],
    }
    return calls[function]


def judge_tree(d: Array, function: str) -> Call:
    Z = hcluster.linkage(d, "average")
    clusters = hcluster.fcluster(Z, 9, "maxclust")
    calls: dict[str, Call] = {
        "correlation": lambda: [hcluster.cophenet(Z, d)[0]],
        "silhouettes": lambda: hcluster.silhouettes(d, clusters),
        "suggest": lambda: hcluster.cluster(d, tree=Z, cut="auto").clusters,
    }
    return calls[function]


def covariance(returns: Array, kind: Any) -> Call:
    missing, shrinkage = (kind if kind == each else None for each in ("pairwise", "ledoit-wolf"))
    return lambda: hcluster.covariance(returns, missing=missing, shrinkage=shrinkage)[0]


def bandwidth(x: Array, rule: str) -> Call:
    return lambda: [kde.bandwidth(x, rule)]


def curve(x: Array, argument: str) -> Call:
    rule = _rule(argument)
    return lambda: kde.density(x, rule, 1024).density


def varied_curve(x: Array, variety: str) -> Call:
    options: dict[str, Any] = {
        "epanechnikov": {"kernel": variety},
        "weighted": {"weights": x},
        "reflected": {"bounds": (0, None)},
        "linear": {"bounds": (0, None), "boundary": variety},
        "transform": {"bounds": (0, None), "boundary": variety},
    }
    return lambda: kde.density(x, 0.05, 1024, **options[variety]).density


def sample_points(x: Array, width: str) -> Call:
    return lambda: kde.density(x, float(width)).pdf(x)


def on_density(x: Array, function: str) -> Call:
    t = np.linspace(-5, 5, 100)
    calls: dict[str, Call] = {
        "pdf": lambda: kde.density(x, 0.05).pdf(t),
        "log-pdf": lambda: kde.density(x, 0.05).log_pdf(t),
        "cdf": lambda: kde.density(x, 0.05).cdf(t),
        "quantiles": lambda: kde.density(x, 0.05).quantiles([0.01, 0.5, 0.99]),
        "draw": lambda: [kde.density(x, 0.05).draw(len(x)).size],
        "modes": lambda: kde.density(x, 0.05).modes(),
        "student-t": lambda: [(fit := kde.fit(x, "student-t")).location, fit.scale],
        "summary": lambda: kde.Summary(x).density().density,
    }
    return calls[function]


def grid(X: Array, width: str) -> Call:
    window = np.stack([X.min(0) - 4 * float(width), X.max(0) + 4 * float(width)], 1)
    return lambda: kde.joint_density(X, float(width), 256, window=window, levels=[]).density


def joint(X: Array, rule: Any) -> Call:
    return lambda: kde.joint_density(X, rule).pdf(X[:1000])


def joint_points(X: Array, width: str) -> Call:
    return lambda: kde.joint_density(X, float(width), grid=False).pdf(X)


compact = varied_curve


def full_fit(d: Array, method: str) -> Call:
    return lambda: [getattr(mds, method)(d).stress]


def landmarks(X: Array, method: str) -> Call:
    return lambda: [getattr(mds, method)(X, input="points", landmarks=1000).stress]


def classical(d: Array, dims: str) -> Call:
    return lambda: mds.classical(d, int(dims)).eigenvalues


def from_square(d: Array, dims: str) -> Call:
    return classical(hcluster.squareform(d), dims)


def metric(d: Array, dims: str) -> Call:
    return lambda: mds.metric(d, int(dims)).coordinates


def nonmetric(d: Array, dims: str) -> Call:
    return lambda: mds.nonmetric(d, int(dims)).coordinates


def varied_map(d: Array, variety: Any) -> Call:
    if variety in ("lingoes", "cailliez"):
        return lambda: mds.classical(d, correction=variety).eigenvalues
    return lambda: mds.metric(d, model="absolute" if variety == "missing" else variety).coordinates


def map_points(X: Array, function: Any) -> Call:
    first, second = X[:, :2].copy(), X[:, 2:4].copy()
    calls: dict[str, Call] = {
        "euclidean": lambda: mds.classical(X, input="points").coordinates[:9] ** 2,
        "landmarks": lambda: mds.classical(X, metric="manhattan", landmarks=100).eigenvalues,
        "place": lambda: mds.classical(X, input="points").place(X[:100]),
        "overlay": lambda: mds.classical(X, input="points", overlay_table=X).eigenvalues,
        "procrustes": lambda: [mds.procrustes(first, second).disparity],
    }
    return calls.get(
        function, lambda: mds.classical(X, input="points", pseudo_points=function).eigenvalues
    )


def asymmetric(counts: Array, asymmetry: Any) -> Call:
    if asymmetry == "edges":
        return lambda: [len(mds.asymmetric(counts, input="edges").coordinates)]
    return lambda: mds.asymmetric(counts, input="counts", asymmetry=asymmetry).coordinates


def command(table: Array, name: str) -> Call:
    """The command line, from reading a CSV file to writing one."""
    words = ["target/release/cairnstat", name, as_csv(table), "--output", "target/peers/out.csv"]
    words += {"hrp": ["--input", "returns"], "asymmetric": ["--input", "counts"]}.get(name, [])
    return lambda: [1 + subprocess.run(words, capture_output=True, check=True).returncode]


if __name__ == "__main__":
    warnings.simplefilter("ignore", cs.CairnstatWarning)
    serve(globals())
