import pickle
import subprocess
import sys

import cairnstat as cs
import numpy as np
import pandas as pd
import pytest
from cairnstat import kde
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats


def test_bandwidths_are_the_hard_cases(table):
    x = table("k_base")
    for rule, expected in {"silverman": 0.663426, "sj": 0.315859, "auto": 0.315859}.items():
        assert kde.bandwidth(x, rule) == pytest.approx(expected, abs=1e-6)
    values, counts = table("k_counts").to_numpy().T
    assert kde.bandwidth(
        values, "silverman", weights=counts, weight_kind="counts"
    ) == pytest.approx(0.266279, abs=1e-6)
    with pytest.raises(ValueError, match="weight_kind"):
        kde.density(values, weights=counts)
    with pytest.warns(cs.CairnstatWarning, match="Silverman"):
        kde.bandwidth(table("k_iqr0"), "sj")


def test_a_density_matches_scipy(rng):
    x, weights, t = rng.gamma(2, size=500), rng.random(500), np.linspace(-1, 9, 30)
    theirs = stats.gaussian_kde(x, weights=weights)
    found = kde.density(x, np.sqrt(theirs.covariance[0, 0]), weights=weights)
    assert_allclose(found.density, theirs(found.x), atol=1e-10)
    assert_allclose(found.pdf(t.reshape(5, 6)), theirs(t).reshape(5, 6), atol=1e-10)
    assert_allclose(found.log_pdf([3, 90]), theirs.logpdf([3, 90]))
    assert found.cdf(2) == pytest.approx(theirs.integrate_box_1d(-np.inf, 2))
    assert_allclose(found.cdf(found.quantiles([0.01, 0.5])), [0.01, 0.5])
    assert found.modes()[0, 1] == pytest.approx(found.density.max(), rel=1e-3)
    assert stats.kstest(found.draw(5000, seed=1), found.cdf).pvalue > 0.01


def test_options_reach_the_estimate(table):
    found = kde.density(
        table("k_expo"), points=900, bounds=(0, None), kernel="biweight", compare="laplace"
    )
    assert (found.bounds, found.kernel, len(found.x), found.pdf(-0.1)) == (
        [0, None],
        "biweight",
        900,
        0,
    )
    assert found.fits == [kde.fit(table("k_expo"), "laplace")]
    fit = found.fits[0]
    assert fit.pdf(1) == pytest.approx(stats.laplace(fit.location, fit.scale).pdf(1))
    assert fit.quantiles(0.1) == pytest.approx(stats.laplace(fit.location, fit.scale).ppf(0.1))
    prices = table("synthetic-prices", index_col=0, parse_dates=True).iloc[:, 0]
    with pytest.warns(cs.CairnstatWarning, match="oldest first"):
        returns = kde.density(prices[::-1], log_returns=True)
    assert_allclose(returns.density, kde.density(np.diff(np.log(prices))).density, atol=1e-8)
    with pytest.raises(TypeError, match="kernal"):
        kde.density(prices, kernal="uniform")
    with pytest.raises(ValueError, match="`points`"):
        kde.density(prices, points=-1)


def test_missing_values_are_named_or_dropped():
    x = pd.Series([1.0, 2.5, None, 4.0], list("abcd"), dtype="Float64", name="size")
    for call in (kde.density, kde.bandwidth, kde.Summary):
        with pytest.raises(ValueError, match='row "c".*missing'):
            call(x)
    with pytest.warns(cs.CairnstatWarning, match="1 row"):
        assert kde.density(x, drop_missing=True).n == 3


def test_bounds_that_floats_cannot_resolve_are_errors():
    with pytest.raises(ValueError, match="`boundary`.*rounding"):
        kde.density([0, 1, 2, 3, 1e36], 1, bounds="data", boundary="linear")
    with pytest.raises(ValueError, match="beyond the range"):
        kde.density([0, 5e-324], 1, bounds=(0, 1e-310))


@pytest.mark.parametrize("n", [1 << 17, (1 << 17) + 1])
def test_changing_the_array_never_changes_a_result(rng, n):
    x = rng.normal(size=n)
    found, drawn, expected = kde.density(x), kde.density(x), kde.density(x.copy())
    drawn.to_svg()
    x[5] += 1
    assert found.pdf(0.3) == expected.pdf(0.3)
    assert drawn.log_pdf(30) == expected.log_pdf(30)
    if n > 1 << 17:
        with pytest.raises(ValueError, match="has changed"):
            found.log_pdf(30)
    else:
        assert found.to_svg() == expected.to_svg()


@pytest.mark.parametrize("dims", [2, 3])
def test_a_joint_density_matches_scipy(rng, dims):
    X = pd.DataFrame(rng.normal(size=(300, dims)) @ rng.normal(size=(dims, dims))).add_prefix("v")
    found, theirs = kde.joint_density(X, "full"), stats.gaussian_kde(X.T)
    assert_allclose(found.pdf(X.iloc[:, ::-1]), theirs(X.T))
    assert_allclose(found.log_pdf(100 * X), theirs.logpdf(100 * X.T))
    assert_allclose(kde.joint_density(X, theirs.covariance).pdf(X), theirs(X.T))
    spread = np.cov(X.T, bias=True) + theirs.covariance
    assert_allclose(np.cov(found.draw(100_000).T), spread, atol=0.02 * spread.max())
    if dims == 2:
        assert found.density[60, 70] == pytest.approx(
            theirs([found.x[60], found.y[70]])[0], abs=1e-5
        )
    else:
        assert found.density is None


def test_the_gauss_transform_keeps_its_bound(rng):
    x, w, t = rng.normal(size=(3, 200))
    u = (t[:, None] - x) / 0.3
    sums, bound = kde.gauss_transform(x, t, 0.3, weights=w, derivative=1)
    assert_allclose(sums, (-u * stats.norm.pdf(u)) @ w, rtol=0, atol=bound)


def test_summaries_merge_and_are_stored(rng):
    x = rng.laplace(size=200_000)
    summary = kde.Summary(x[:90_000]).merge(pickle.loads(pickle.dumps(kde.Summary(x[90_000:]))))
    found = kde.Summary.from_json(summary.to_json()).density()
    assert (summary.count, summary.bandwidth()) == (
        len(x),
        pytest.approx(kde.bandwidth(x), rel=1e-3),
    )
    assert_allclose(
        found.density,
        kde.density(x, found.bandwidth).pdf(found.x),
        rtol=0,
        atol=1e-8 / found.bandwidth,
    )
    assert_array_equal(pickle.loads(pickle.dumps(found)).pdf(x[:9]), found.pdf(x[:9]))
    with pytest.raises(ValueError, match="damaged"):
        kde.Summary.from_json(summary.to_json().replace('"count":200000', '"count":5'))


def test_piles_are_named_and_set_aside() -> None:
    rest = np.random.default_rng(1).gamma(2.0, size=24_000)
    x = np.random.default_rng(2).permutation(np.r_[rest, np.zeros(6000)])
    summary = kde.Summary()
    for part in np.array_split(x, 9):
        summary.merge(pickle.loads(pickle.dumps(kde.Summary(part))))
    for chosen in [lambda: kde.density(x).bandwidth, summary.bandwidth]:
        with pytest.warns(UserWarning, match="20.0% at 0"):
            assert chosen() == pytest.approx(kde.bandwidth(rest), rel=5e-4)


def test_a_stored_summary_is_not_the_list_of_its_values() -> None:
    x = np.random.default_rng(1).normal(size=40)
    summary = kde.Summary(x)
    for stored in [summary.to_json().encode(), pickle.dumps(summary)]:
        assert not any(repr(value).encode() in stored for value in sorted(x.tolist())[1:-1])
    again = kde.Summary.from_json(summary.to_json())
    assert again.bandwidth() == pytest.approx(kde.bandwidth(x), rel=1e-12)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_small_densities_keep_to_the_limit_on_threads() -> None:
    script = """
import os, numpy as np, cairnstat as cs
before = len(os.listdir("/proc/self/task"))
cs.set_threads(1)
for n in [500, 6000, 20_000]:
    x = np.random.default_rng(1).standard_cauchy(n)
    cs.kde.bandwidth(x, "lscv")
    cs.kde.density(x, kernel="uniform").modes()
assert len(os.listdir("/proc/self/task")) == before + 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_contours_do_not_depend_on_the_window(rng):
    X = rng.normal(size=(200, 2))
    expected = kde.joint_density(X, 0.3, 256).levels
    for reach in (1, 6):
        found = kde.joint_density(X, 0.3, 256, window=[-reach, reach] * 2).levels
        assert found == pytest.approx(expected, rel=0.02)


def test_a_grid_can_go_without_contours(rng):
    X = rng.normal(size=(500, 2))
    bare, usual = kde.joint_density(X, levels=[]), kde.joint_density(X)
    assert len(bare.levels) == 0 and (bare.density == usual.density).all()
    assert "500" in str(bare) and bare._repr_svg_()
