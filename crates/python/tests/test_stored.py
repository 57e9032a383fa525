"""Pickles of release 0.1.0 open, and give what they gave."""

import json
import pickle

import pandas as pd
import pytest
from cairnstat import mds
from cairnstat._tables import Table
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

FOLDER = ROOT / "crates/testkit/stored-v1"
CASES = json.loads((FOLDER / "expected.json").read_text())["pickles"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['file']}:{case['expression']}")
def test_a_pickle_gives_what_it_gave(case):
    opened = pickle.loads((FOLDER / case["file"]).read_bytes())
    for result in (opened, pickle.loads(pickle.dumps(opened))):
        found = eval(case["expression"], {"result": result})
        if case["expression"].endswith(")"):
            assert_allclose(found, case["gives"], rtol=1e-5)
        else:
            assert_array_equal(found, case["gives"])


@pytest.mark.parametrize("name", ["cluster", "hrp", "density", "joint", "map"])
def test_a_pickle_keeps_its_figure_and_json(name):
    result = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    assert result.to_svg().startswith("<svg")
    assert json.loads(result.to_json())["format_version"] == 1


def test_a_map_of_format_1_reads_its_table_as_it_did():
    frame = pd.DataFrame({"id": [1.0, 2, 3, 9], "sex": ["M", "m", "F", "f"]})
    fitted = mds.classical(frame, 1, metric="gower", letter_case="ignore", columns=["id", "sex"])
    state = fitted.__getstate__() | {"format_version": 1, "texts": {"json": fitted.to_json()}}
    table = Table(frame[["id"]].to_numpy(), ["id"], [("sex", list(frame["sex"]))], None)
    state["extras"]["_made_from"] = table, '{"metric": "gower"}'
    opened = mds.Map.__new__(mds.Map)
    opened.__setstate__(state)
    assert_allclose(opened.place(frame), fitted.coordinates, atol=1e-9)
