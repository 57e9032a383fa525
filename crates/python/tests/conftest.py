import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[3]

# A job that a shell starts in the background ignores Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def table():
    """Reads a hard case, or one of the example tables."""

    def read(name, **options):
        path = ROOT / "crates/testkit/hard-cases" / f"{name}.csv"
        path = path if path.exists() else ROOT / "data" / f"{name}.csv"
        return pd.read_csv(path, **options)

    return read
