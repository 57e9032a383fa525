"""The Python end of the protocol that `compare/main.rs` describes.

A script's functions each prepare their input, untimed, and return the call to time.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Call = Callable[[], Any]

BUDGET = float(os.environ.get("COMPARE_SECONDS", 1))
#: Distances are compared at this stride, which keeps the answers small.
STRIDE = 997


def even_points(x: Array, h: float, count: int) -> Array:
    return np.linspace(x.min() - 4 * h, x.max() + 4 * h, count)


def metric_of(argument: str) -> dict[str, Any]:
    """A number is Minkowski's power."""
    if argument[0].isdigit():
        return {"metric": "minkowski", "p": float(argument)}
    return {"metric": argument.replace("manhattan", "cityblock")}


def as_csv(table: Array) -> str:
    path = "target/peers/command.csv"
    columns = table.reshape(len(table), -1).shape[1]
    np.savetxt(
        path, table, "%.6f", ",", header=",".join(f"x{j}" for j in range(columns)), comments=""
    )
    return path


def memory(field: str) -> float:
    """A figure of Linux's process status in bytes, or NaN elsewhere."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((1024 * float(x.split()[1]) for x in lines if x.startswith(field)), float("nan"))


def serve(functions: dict[str, Any]) -> None:
    function, input_path, columns, argument, answer_path = sys.argv[1:]
    values = np.fromfile(input_path)
    call = functions[function.replace("-", "_")](
        values.reshape(-1, int(columns)).squeeze(), argument
    )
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
