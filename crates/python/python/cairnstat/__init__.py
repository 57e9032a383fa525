"""Finds the shape of data.

`hcluster` has hierarchical clustering and Hierarchical Risk Parity, `kde` has densities, and `mds`
has maps. `cairnstat.sklearn` and `cairnstat.spark` are imported by name, and need those packages.
"""

from cairnstat import _native, hcluster, kde, mds
from cairnstat._calls import CairnstatWarning
from cairnstat._result import Result
from cairnstat._tables import ReadOptions

__all__ = ["CairnstatWarning", "ReadOptions", "Result", "hcluster", "kde", "mds", "set_threads"]
__version__: str = _native.__version__


def set_threads(count: int | None) -> None:
    """Limits the threads of later calls. `None` is one for each core. No result depends on it."""
    if count is not None and not 1 <= count <= 4096:
        raise ValueError(f"`count`: {count} is out of range; ask for 1 to 4096, or None")
    _native.set_threads(count or 0)
