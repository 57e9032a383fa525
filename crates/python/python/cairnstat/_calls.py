"""Keywords on their way to the compiled module, and warnings on their way from it."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

#: A warning's message, kind, place and remedy.
Caution = tuple[str, str, str | None, str | None]


class CairnstatWarning(UserWarning):
    """A result is valid, but may not be what you had in mind."""

    def __init__(
        self, message: str, kind: str = "other", place: str | None = None, remedy: str | None = None
    ) -> None:
        super().__init__(message)
        #: "reading", "left_out", "suspect" or "fit".
        self.kind = kind
        #: The rows or columns in question, if it is about some.
        self.place = place
        #: What can be done, if anything.
        self.remedy = remedy


def warn(cautions: Iterable[Caution]) -> None:
    """Gives each as a warning at the user's own line."""
    for caution in cautions:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == "cairnstat":
            level, frame = level + 1, frame.f_back
        warnings.warn(CairnstatWarning(*caution), stacklevel=level)


def require_known(options: Mapping[str, Any], known: Iterable[str], function: str) -> None:
    for name in options.keys() - known:
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def names(columns: Any) -> list[str] | None:
    """One column's name, or several, as a list."""
    if columns is None:
        return None
    return list(map(str, [columns] if isinstance(columns, (str, int)) else columns))
