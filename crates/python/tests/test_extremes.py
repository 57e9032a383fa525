"""Extreme numbers into every entry point, and jobs that outgrow a memory cap.

`FUZZ_CASES` sets the number of tables, for a longer run than the default.
"""

import os
import subprocess
import sys

import numpy as np
import pytest
from cairnstat import hcluster as h
from cairnstat import kde, mds

METHODS = "single complete average weighted ward centroid median".split()
METRICS = (
    "euclidean sqeuclidean seuclidean mahalanobis cityblock chebyshev cosine correlation spearman "
    "braycurtis canberra hamming jaccard dice gower"
).split()
RULES = "auto silverman scott sj sj-direct isj lscv".split()
EXTREMES = [0, -0.0, 1, -1, 5e-324, 1e-310, 1e-200, 1e-30, 1e15, 1e155, 1e200, 1.7e308, -1.7e308]


def table_of(rng):
    n, dims = rng.choice([1, 2, 3, 5, 9, 20, 60, 190]), rng.choice([1, 2, 3, 5])
    X = rng.normal(size=(n, dims))
    X = [X, X.round(), np.abs(X), np.exp(30 * X), X[rng.integers(n, size=n) // 3]][rng.integers(5)]
    with np.errstate(all="ignore"):
        X = X * rng.choice([1, 1, rng.choice(EXTREMES)], rng.choice([1, dims]))
        X = X + rng.choice([0, 0, 0, rng.choice(EXTREMES)])
    X.flat[rng.integers(X.size, size=rng.choice([0, 0, 1, 3]))] = rng.choice(EXTREMES)
    return X


def with_figure(result, *values):
    assert '"NaN' not in result.to_svg() and '"inf' not in result.to_svg()
    return np.concatenate([np.ravel(value) for value in values])


def density(X, pick):
    options = pick(
        [
            {},
            {"bounds": "data"},
            {"bounds": "data", "boundary": "linear"},
            {"bounds": (0, None), "boundary": "transform"},
            {"kernel": "biweight"},
            {"standardize": True},
            {"log_returns": True},
            {"weights": np.abs(X[:, -1]), "weight_kind": pick(["counts", "relative"])},
        ]
    )
    found = kde.density(X[:, 0], pick([*RULES, *EXTREMES[2:]]), **options)
    assert not np.isnan(found.log_pdf(EXTREMES)).any()
    return with_figure(
        found,
        found.density,
        found.pdf(EXTREMES),
        found.cdf(EXTREMES),
        found.quantiles([1e-9, 0.5]),
        found.modes(),
        found.draw(3),
    )


def joint(X, pick):
    found = kde.joint_density(
        X, pick(["diagonal", "full", *EXTREMES]), 9 if X.shape[1] == 2 else None
    )
    assert not np.isnan(found.log_pdf(X)).any()
    return np.concatenate(
        [found.pdf(X), found.draw(2).ravel(), np.ravel([] if found.x is None else found.density)]
    )


def tree(X, pick):
    d = np.resize(np.abs(X), len(X) * (len(X) - 1) // 2)
    Z = h.linkage(d, pick(METHODS), optimal_ordering=True)
    found = h.cluster(
        d, tree=Z if len(Z) else None, cut=min(2, len(X)), silhouettes=True, cophenetic=True
    )
    return with_figure(found, Z, found.silhouettes, found.cophenetic_correlation or 0)


def scaled(X, pick):
    method, options = pick(
        [
            (mds.classical, {}),
            (mds.classical, {"correction": pick(["lingoes", "cailliez"])}),
            (mds.classical, {"landmarks": 4}),
            (mds.metric, {"model": pick(["absolute", "ratio", "interval", "sammon"]), "starts": 2}),
            (mds.nonmetric, {"ties": pick(["weak", "strong"]), "starts": 2}),
        ]
    )
    found = method(
        X,
        pick([1, 2, 3]),
        input="points",
        metric=pick(METRICS[:6]),
        diagnostics=True,
        pseudo_points=pick([None, "partition", "replacement"]),
        **options,
    )
    return with_figure(found, found.coordinates, found.stress or 0, found.place(X[:2]))


def directed(X, pick):
    square = np.resize(np.abs(X), (min(len(X), 9),) * 2)
    np.fill_diagonal(square, 0)
    found = mds.asymmetric(
        square,
        input=pick(["distances", "counts"]),
        asymmetry=pick(["altitudes", "constantine-gower", "asymscal"]),
    )
    return with_figure(found, found.coordinates, found.altitude_fit or 0)


def portfolio(X, pick):
    found = h.hrp(
        X,
        pick([None, "lopez-de-prado"]),
        input=pick(["returns", "prices"]),
        shrinkage=pick([None, "ledoit-wolf"]),
    )
    assert found.weights.sum() == pytest.approx(1)
    return with_figure(found, found.risk_contributions, found.volatility)


ENTRIES = {
    "pdist": lambda X, pick: h.pdist(X, pick(METRICS)),
    "minkowski": lambda X, pick: h.pdist(X, "minkowski", p=pick([0.5, 2.5, 3, *EXTREMES])),
    "linkage": lambda X, pick: h.linkage(X, pick(METHODS), input="points"),
    "covariance": lambda X, pick: h.covariance(X),
    "summary": lambda X, pick: kde.Summary(np.resize(X, 5000)).merge(kde.Summary(X[0])).density().x,
    "fit": lambda X, pick: kde.fit(X[:, 0], pick(["normal", "laplace", "student-t"])).pdf(X),
    "gauss": lambda X, pick: kde.gauss_transform(
        X[:, 0], EXTREMES, pick(EXTREMES), weights=X[:, -1], derivative=pick([0, 16])
    )[0],
    "procrustes": lambda X, pick: mds.procrustes(X, X[::-1], pick([True, False])).coordinates,
    "overlay": lambda X, pick: mds.classical(X, input="points", overlay_table=X).overlays[0]["fit"],
} | {entry.__name__: entry for entry in (density, joint, tree, scaled, directed, portfolio)}


@pytest.mark.filterwarnings("ignore::cairnstat.CairnstatWarning")
@pytest.mark.parametrize("name", ENTRIES)
def test_extreme_numbers_give_finite_answers_or_clear_errors(name):
    answers = 0
    for case in range(int(os.environ.get("FUZZ_CASES", 60))):
        rng = np.random.default_rng(case)
        try:
            answer = ENTRIES[name](
                table_of(rng), lambda some, rng=rng: some[rng.integers(len(some))]
            )
        except ValueError as error:
            assert "; " in str(error), f"case {case} names no remedy: {error}"
        except BaseException as error:
            raise AssertionError(f"case {case}") from error
        else:
            assert np.isfinite(np.asarray(answer, float)).all(), f"case {case}"
            answers += 1
    assert answers >= 5


CAPPED = """
import resource, warnings, numpy as np
from cairnstat import hcluster as h, kde, mds
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
X, wide = rng.random((40_000, 3)), rng.normal(size=(9, 20_000))
d, gappy = h.pdist(X[:5000]), wide.copy()
gappy[0, 0] = np.nan
square, Z, x = h.squareform(d), h.linkage(X), np.resize(d, 40_000_000)
near = 1 - square / 2
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 150_000_000, resource.RLIM_INFINITY))
for job in [
    "h.pdist(X)", "h.cophenet(Z)", "h.cut_tree(Z)", "h.squareform(d)",
    "h.optimal_leaf_ordering(h.linkage(d), d)", "h.cluster(square, input='distances')",
    "h.hrp(wide)", "h.hrp(gappy, missing='pairwise')", "h.pdist(wide, 'mahalanobis')",
    "h.hrp(near, input='covariance')", "h.cluster(near, input='correlations')",
    "h.linkage(x.reshape(-1, 2))", "h.linkage(x.reshape(-1, 2), 'ward')",
    "h.pdist(x.reshape(4, -1))", "kde.density(d, points=90_000_000)",
    "kde.density(d[:9]).draw(10**9)", "kde.density(x, kernel='uniform')",
    "kde.density(x, standardize=True)", "kde.density(d[:9]).pdf(x)", "kde.density(x).to_svg()",
    "kde.bandwidth(x, weights=x, weight_kind='relative')",
    "kde.joint_density(X[:, :2], points=4096)", "mds.classical(X, metric='cityblock')",
    "mds.classical(d, full_spectrum=True)", "mds.classical(x.reshape(-1, 2), input='points')",
    "mds.classical(d, 300)", "mds.nonmetric(d)", "mds.metric(d, weights=d)",
    "mds.metric(d, model='sammon')", "mds.metric(d, starts=100_000)",
    "mds.asymmetric(square, asymmetry='asymscal')", "mds.asymmetric(square, input='counts')",
]:
    print(job, flush=True)
    try:
        eval(job)
    except MemoryError:
        continue
    raise SystemExit("it was not refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_jobs_beyond_a_memory_cap_are_refused():
    done = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout.splitlines()[-1] + done.stderr[-300:]
