"""What crosses between Python and Rust: arrays, pickles, figures, signals and threads."""

import inspect
import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import cairnstat as cs
import numpy as np
import pandas as pd
import pytest
from cairnstat import hcluster, kde, mds
from numpy.testing import assert_array_equal

CALLS = {
    "pdist": hcluster.pdist,
    "linkage": lambda X: hcluster.linkage(X, "ward"),
    "cluster": lambda X: hcluster.cluster(X).linkage,
    "hrp": lambda X: hcluster.hrp(X).weights,
    "joint": lambda X: kde.joint_density(X).pdf(X),
    "classical": lambda X: mds.classical(X, input="points").coordinates,
}


def layouts(X):
    unaligned = np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)
    frozen = X.copy()
    frozen.flags.writeable = False
    yield from (
        np.asfortranarray(X),
        np.repeat(X, 2, 0)[::2],
        X[::-1].copy()[::-1],
        unaligned,
        frozen,
    )
    yield from (X.astype(t) for t in ("f2", "f4", ">f8", "u1", "i8", np.longdouble, object))
    yield from (X.tolist(), pd.DataFrame(X), pd.DataFrame(X).astype("Int64"), np.ma.array(X))


@pytest.mark.parametrize("name", CALLS)
def test_any_layout_and_type_gives_the_same_answer(rng, name):
    X = rng.integers(0, 99, (25, 4)).astype(float)
    for other in layouts(X):
        assert_array_equal(CALLS[name](other), CALLS[name](X))
    for other in layouts(X[:, :1]):
        assert kde.density(other).bandwidth == kde.bandwidth(X[:, 0])


@pytest.mark.parametrize("name", CALLS)
def test_bad_data_is_a_value_error_with_labels(rng, name):
    X = pd.DataFrame(rng.normal(size=(6, 2)), list("abcdef"), ["u", "v"])
    for bad in (
        X + 1j,
        X.to_numpy() + 1j,
        [["a", "b"]],
        [[1, 2], [3]],
        X[:0],
        X.iloc[:, :0],
        np.ones((2, 2, 2)),
        None,
        np.ma.masked_greater(X, 0),
    ):
        with pytest.raises(ValueError):
            CALLS[name](bad)
    X.loc["d", "v"] = np.inf
    with pytest.raises(ValueError, match='row "d", column "v".*infinite'):
        CALLS[name](X)


def test_large_arrays_are_not_copied(rng):
    d = hcluster.pdist(rng.normal(size=(1500, 3)))
    tracemalloc.start()
    hcluster.linkage(d, "average"), mds.classical(d), kde.density(d), kde.bandwidth(d)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < d.nbytes / 10


def test_float32_points_are_not_widened(rng):
    X = rng.normal(size=(1500, 200)).astype(np.float32)
    expected = hcluster.linkage(X.astype(np.float64), "average", "cosine")
    frame = pd.DataFrame(X, copy=False)
    tracemalloc.start()
    Z = hcluster.linkage(X, "average", "cosine")
    found = hcluster.cluster(frame, metric="cosine", cut=5, silhouettes=True)
    scores = hcluster.silhouettes(X, found.clusters, "cosine")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert (Z == expected).all() and (found.linkage == expected).all()
    assert (scores == found.silhouettes).all()


def test_only_a_job_that_needs_the_matrix_is_refused():
    X = np.zeros((1_000_000, 1))
    assert not hcluster.linkage(X, "average")[:, 2].any()
    with pytest.raises(MemoryError, match="bytes.*leave out `order`"):
        hcluster.cluster(X, order="optimal")


@pytest.fixture
def results(rng):
    X = pd.DataFrame(rng.normal(size=(30, 3)), columns=list("uvw")).rename("<r{}>".format)
    return [
        (hcluster.cluster(X, cut=2), lambda r: r.clusters),
        (hcluster.hrp(X), lambda r: r.weights),
        (kde.density(X.u, adjust=2, bounds="data"), lambda r: r.log_pdf(X.u)),
        (kde.joint_density(X[["u", "v"]]), lambda r: r.pdf(X)),
        (mds.nonmetric(X, metric="cityblock"), lambda r: r.place(X)),
        (
            mds.asymmetric(rng.random((5, 5)), input="counts", method="metric"),
            lambda r: r.altitudes,
        ),
    ]


def test_results_pickle_whole(results):
    for result, use in results:
        copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
        assert_array_equal(use(copy), use(result))
        assert list(getattr(use(copy), "index", [])) == list(getattr(use(result), "index", []))
        assert (repr(copy), copy.to_json(), copy.to_html()) == (
            repr(result),
            result.to_json(),
            result.to_html(),
        )
        for key in json.loads(result.to_json()).keys() & set(dir(result)) - {"quantiles"}:
            np.testing.assert_equal(
                np.asarray(getattr(copy, key)), np.asarray(getattr(result, key))
            )


def test_results_show_and_save_figures(results, tmp_path):
    for result, _ in results:
        assert result._repr_svg_().startswith("<svg") and "<r1>" not in result._repr_svg_()
        for suffix, start in {"svg": b"<svg", "html": b"<!", "png": b"\x89PNG"}.items():
            result.save_plot(tmp_path / f"figure.{suffix}")
            assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)
    with pytest.raises(ValueError, match="html"):
        result.save_plot(tmp_path / "figure.gif")
    with pytest.raises(OSError, match="cannot write"):
        result.save_plot(tmp_path / "absent" / "figure.svg")


@pytest.mark.parametrize(
    "job",
    [
        lambda X: hcluster.linkage(
            np.tile(X, (20, 20)) + np.arange(140_000)[:, None], "single", "canberra"
        ),
        lambda X: mds.nonmetric(X[:300], metric="cityblock", starts=100_000),
        lambda X: mds.classical(X, metric="cityblock", full_spectrum=True),
    ],
)
def test_other_threads_run_and_ctrl_c_stops_a_job(rng, job):
    # Each job takes minutes or many seconds. The timer can fire only while the GIL is free.
    X, timer = rng.random((7000, 8)), threading.Timer(1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        job(X)
    assert time.monotonic() - start < 15


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_threads_and_forks_do_not_change_a_bit(rng):
    X = rng.normal(size=(3000, 20))
    expected = hcluster.linkage(X, "average")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(hcluster.linkage, (X, "average")).get(60), expected)
    cs.set_threads(3)
    assert_array_equal(hcluster.linkage(X, "average"), expected)
    cs.set_threads(None)


def test_only_numpy_is_needed():
    script = (
        "import sys, cairnstat as cs; repr(cs.hcluster.cluster([[0], [1], [5]]));"
        "assert not {'pandas', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_types_and_docstrings_ship():
    assert {"py.typed", "_native.pyi"} <= {path.name for path in Path(cs.__file__).parent.iterdir()}
    for module in (hcluster, kde, mds):
        assert all(inspect.getdoc(getattr(module, name)) for name in module.__all__)
