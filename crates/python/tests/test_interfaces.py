"""The command line and Python have the same options, and Python's are values."""

import inspect
import json
import pickle
import re
import subprocess
import typing

import cairnstat as cs
import numpy as np
import pandas as pd
import pytest
from cairnstat import hcluster, kde, mds
from conftest import ROOT
from numpy.testing import assert_allclose

#: The functions that do each command's work.
FUNCTIONS = {
    "cluster": [hcluster.cluster],
    "hrp": [hcluster.hrp],
    "kde": [kde.density, kde.joint_density],
    "mds": [mds.classical, mds.metric, mds.nonmetric],
    "asymmetric": [mds.asymmetric],
}
#: Options that are calls in Python.
CALLS = {
    "kde": {
        "at": kde.Density.pdf,
        "at_rows": kde.JointDensity.pdf,
        "cdf": kde.Density.cdf,
        "log_density": kde.Density.log_pdf,
        "modes": kde.Density.modes,
        "draw": kde.Density.draw,
        "seed": kde.Density.draw,
        "summarize": kde.Summary,
        "merge": kde.Summary.merge,
    },
    "mds": {"method": mds.nonmetric, "place": mds.Map.place, "align": mds.procrustes},
}
#: Options about files that are not under such a heading, and Python's for doing without a grid.
ONE_SIDED = {"kde": {"column", "labels", "grid"}, "mds": {"map"}}


def flags(command):
    """A command's options, but for those under the headings of reading and writing."""
    run = [ROOT / "target/debug/cairnstat", command, "--help"]
    sections = re.split(r"\n(?=[A-Z].*:\n)", subprocess.check_output(run, text=True))
    text = "".join(each for each in sections if each.startswith(("Options:", "Columns:")))
    names = re.findall(r"^ +(?:-\w, )?--([a-z-]+)", text, re.MULTILINE)
    return {name.replace("-", "_") for name in names} - {"help", "threads"}


def keywords(function):
    _, *parameters = inspect.signature(function).parameters.values()
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from typing.get_args(parameter.annotation)[0].__annotations__
        else:
            yield parameter.name


@pytest.mark.parametrize("command", FUNCTIONS)
def test_every_option_is_in_both_interfaces(command):
    python = {name for function in FUNCTIONS[command] for name in keywords(function)}
    python = python - cs.ReadOptions.__annotations__.keys() | CALLS.get(command, {}).keys()
    assert python ^ flags(command) == ONE_SIDED.get(command, set())


class Nonsense:
    """No keyword can take it, so one that does is ignored."""

    def __bool__(self):
        raise ValueError("neither true nor false")

    def __iter__(self):
        raise ValueError("not a list")

    items = keys = __iter__


@pytest.mark.filterwarnings("ignore::cairnstat.CairnstatWarning")
@pytest.mark.parametrize("command", FUNCTIONS)
def test_every_keyword_reaches_its_option(command, rng):
    X = rng.normal(size=(30, 2))
    special = {kde.density: X[:, 0], mds.asymmetric: rng.uniform(1, 2, (4, 4)) * (1 - np.eye(4))}
    usual = {"input": "points"} if command == "mds" else {}
    for function in FUNCTIONS[command]:
        data = special.get(function, X)
        function(data, **usual)
        for name in keywords(function):
            with pytest.raises(ValueError):
                function(data, **usual | {name: Nonsense()})


def test_names_are_taken_as_they_are(rng):
    returns = pd.DataFrame(rng.normal(size=(80, 3)), columns=["a, Inc.", "b ", "c=1"])
    weights = hcluster.hrp(returns, max_weight={"a, Inc.": 0.1, "b ": 0.2}).weights
    assert_allclose(weights, [0.1, 0.2, 0.7])
    with pytest.raises(ValueError, match='no asset "--cut `x`"'):
        hcluster.hrp(returns, min_weight={"--cut `x`": 0.1})


def test_errors_and_warnings_keep_their_parts(rng):
    frame = pd.DataFrame(rng.normal(size=(5, 2)), [*"pqrst"], ["x", "y"])
    with pytest.raises(ValueError, match="best") as caught:
        hcluster.cluster(frame, cut="best")
    error = caught.value
    assert (error.kind, error.place) == ("setting", "`cut`")
    assert error.remedy == 'give a whole number, or "auto"'
    with pytest.raises(ValueError) as caught:
        hcluster.linkage(frame.mask(frame == frame.iloc[1, 1]))
    assert (caught.value.kind, caught.value.place) == ("not_finite", 'row "q", column "y"')
    with pytest.warns(cs.CairnstatWarning) as caught:
        hcluster.cluster(frame.assign(id=range(5)))
    warning = pickle.loads(pickle.dumps(caught[0].message))
    assert (warning.kind, warning.remedy) == ("left_out", "`columns` takes them")


@pytest.mark.filterwarnings("ignore::cairnstat.CairnstatWarning")
def test_attributes_are_the_keys_of_the_json(rng):
    X = rng.normal(size=(30, 3))
    for result in (
        hcluster.cluster(X, cut="auto", silhouettes=True, cophenetic=True),
        hcluster.hrp(X, shrinkage="ledoit-wolf"),
        kde.density(X[:, 0], bounds=(-9, None)),
        kde.joint_density(X[:, :2], "full"),
        mds.classical(X, metric="cityblock", correction="lingoes", overlay_table=X[:, 0]),
        mds.metric(X, input="points", pseudo_points="replacement", group=X[:, 0] > 0),
        mds.asymmetric(np.exp(X[:3]) * (1 - np.eye(3)), 1, asymmetry="constantine-gower"),
        mds.asymmetric(np.exp(X[:3]) * (1 - np.eye(3)), 1, asymmetry="asymscal"),
    ):
        keys = json.loads(result.to_json())
        for copy in (result, pickle.loads(pickle.dumps(result))):
            for name in dir(copy):
                if isinstance(inspect.getattr_static(type(copy), name, None), cs._result.Key):
                    value = getattr(copy, name)
                    value = value.tolist() if isinstance(value, np.ndarray) else value
                    assert value == keys.get(name), name


def test_a_pickle_holds_numbers_and_no_figure(rng):
    X = rng.normal(size=(30, 3))
    for result in (hcluster.cluster(X), kde.density(X[:, 0]), mds.classical(X, input="points")):
        assert b"<svg" not in pickle.dumps(result)
    # The rows of a clustering or a portfolio stay behind.
    for result in (hcluster.cluster(X), hcluster.hrp(X)):
        stored = pickle.dumps(result)
        assert X[0, 0].tobytes() not in stored and X[0, 0].tobytes()[::-1] not in stored


def test_an_alignment_of_either_format_opens(rng):
    X = rng.normal(size=(6, 2))
    alignment = mds.procrustes(X, 2 * X[:, ::-1] + 1)
    old = mds.Alignment.__new__(mds.Alignment)
    old.__setstate__({"coordinates": X, "_stored": json.dumps(alignment.__getstate__()["values"])})
    for copy in (old, pickle.loads(pickle.dumps(alignment))):
        assert_allclose(copy.apply(2 * X[:, ::-1] + 1), X)
    with pytest.raises(ValueError, match="3 axes"):
        alignment.apply(np.ones((1, 3)))
