"""The Python peers. `compare/main.rs` describes how this script is called.

Each function prepares its peer's input, untimed, and returns the call to time.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Call = Callable[[], Any]

BUDGET = 1.0
DISTANCE_STRIDE = 997


def pdist(points: Array, metric: str) -> Call:
    from scipy.spatial import distance

    return lambda: distance.pdist(points, metric)[::DISTANCE_STRIDE].copy()


def linkage(distances: Array, method: str) -> Call:
    import fastcluster

    return lambda: fastcluster.linkage(distances, method)[:, 2]


def linkage_vector(points: Array, method: str) -> Call:
    import fastcluster

    return lambda: fastcluster.linkage_vector(points, method)[:, 2]


def mst(points: Array, _: str) -> Call:
    import quitefastmst

    return lambda: quitefastmst.mst_euclid(points)[0]


def hrp(returns: Array, _: str) -> Call:
    import pandas as pd
    from pypfopt import HRPOpt

    frame = pd.DataFrame(returns)
    return lambda: [weight for _, weight in sorted(HRPOpt(frame).optimize().items())]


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


def even_points(x: Array, h: float, count: int) -> Array:
    return np.linspace(x.min() - 4 * h, x.max() + 4 * h, count)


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


def sgd(distances: Array, dims: str) -> Call:
    import s_gd2

    n, weights = len(square(distances)), np.ones_like(distances)
    return lambda: s_gd2.mds_direct(n, distances, weights, num_dimensions=int(dims), random_seed=1)


def read_csv(_: Array, path: str) -> Call:
    import pandas as pd

    return lambda: pd.read_csv(path).iloc[-1]


def memory(field: str) -> float:
    """A figure of Linux's process status in bytes, or NaN elsewhere."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((1024 * float(x.split()[1]) for x in lines if x.startswith(field)), float("nan"))


def main(function: str, input_path: str, columns: str, argument: str, answer_path: str) -> None:
    values = np.fromfile(input_path)
    call = globals()[function](values.reshape(-1, int(columns)).squeeze(), argument)
    if sys.platform == "linux":
        # Forget the peak that preparing the input made.
        Path("/proc/self/clear_refs").write_text("5")
    before, start = memory("VmRSS:"), time.perf_counter()
    times: list[float] = []
    while not times or time.perf_counter() - start < (5 * BUDGET if len(times) < 2 else BUDGET):
        begun = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - begun)
        if len(times) == 1:
            peak = memory("VmHWM:") - before
    np.asarray(answer, dtype=np.float64).tofile(answer_path)
    print(min(times), peak)


if __name__ == "__main__":
    main(*sys.argv[1:])
