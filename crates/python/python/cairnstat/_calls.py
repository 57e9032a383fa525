"""Options, errors and warnings on their way to and from the compiled module."""

import json
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cairnstat import _native
from cairnstat._tables import Table

# A label in quotes, which stays as it is, or a command-line option and perhaps its value.
_OPTION = re.compile(
    r'"[^"]*"|--([a-z][a-z-]*)(?: (points|distances|correlations|counts|relative|metric)\b)?'
)


class CairnstatWarning(UserWarning):
    """A result is valid, but may not be what you had in mind."""


def warn(messages: Iterable[str]) -> None:
    """Gives each message as a warning at the user's own line."""
    for message in messages:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == "cairnstat":
            level, frame = level + 1, frame.f_back
        warnings.warn(in_python_terms(message), CairnstatWarning, stacklevel=level)


def in_python_terms(message: str) -> str:
    """Turns `--weight-kind counts` into `weight_kind="counts"`."""

    def respell(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        name = match[1].replace("-", "_")
        return f'{name}="{match[2]}"' if match[2] else f"`{name}`"

    return _OPTION.sub(respell, message)


def _respell(error: ValueError | MemoryError) -> None:
    error.args = (in_python_terms(str(error)),)


@contextmanager
def python_terms() -> Iterator[None]:
    """Respells the options in the errors of an analysis."""
    try:
        yield
    except (ValueError, MemoryError) as error:
        _respell(error)
        raise


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r} is not a number, a text or a list")


_encode = json.JSONEncoder(default=_plain, allow_nan=False).encode


def encoded(options: Mapping[str, Any]) -> str:
    """The options that are not `None`, as JSON."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return _encode(given) if given else "{}"
    except ValueError:
        for name, value in given.items():
            if re.search("NaN|Infinity", json.dumps(value, default=_plain)):
                raise ValueError(f"`{name}`: {value} is not finite; give a number") from None
        raise


def require_known(options: Mapping[str, Any], known: Iterable[str], function: str) -> None:
    for name in options.keys() - known:
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def names(columns: Any) -> list[str] | None:
    """One column's name, or several, as a list."""
    if columns is None:
        return None
    return list(map(str, [columns] if isinstance(columns, (str, int)) else columns))


def analyse(
    command: str,
    table: Table,
    options: str,
    sides: tuple[Table | None, Table | None, Table | None] = (None, None, None),
    keep: bool = True,
) -> _native.Report:
    # Not `python_terms`, whose microseconds show on a small density.
    try:
        return _native.analyse(command, table, options, sides, keep)
    except (ValueError, MemoryError) as error:
        _respell(error)
        raise
