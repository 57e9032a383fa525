"""What every result can do: give its values, show itself, save a plot, and pickle."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar, overload

import numpy as np

from cairnstat import _native
from cairnstat._arrays import series
from cairnstat._calls import in_python_terms, python_terms, warn
from cairnstat._tables import Origin

T = TypeVar("T")
_FORMAT_VERSION = 2


class View(Protocol):
    """A report as text."""

    def json(self) -> str: ...
    def summary(self) -> str: ...
    def svg(self) -> str: ...
    def page(self) -> str: ...
    def shortcut(self, key: str) -> Any: ...


@dataclass
class _Saved:
    """A report that came from a pickle, which holds its figure and not the data behind it."""

    texts: dict[str, str]

    def json(self) -> str:
        return self.texts["json"]

    def summary(self) -> str:
        return self.texts["summary"]

    def svg(self) -> str:
        return self._figure("svg")

    def page(self) -> str:
        return self._figure("page")

    def shortcut(self, key: str) -> None:
        return None

    def _figure(self, form: str) -> str:
        if form not in self.texts:
            raise ValueError(self.texts["no_figure"])
        return self.texts[form]


class Key(Generic[T]):
    """An attribute that is a key of the command line's JSON, or `None` where the key is absent.

    One that is `labelled` has a value for each object, and comes under the pandas index if any.
    """

    def __init__(
        self,
        doc: str,
        convert: Callable[[Any], Any] = lambda value: value,
        *,
        labelled: bool = False,
    ) -> None:
        self.__doc__, self._convert, self._labelled = doc, convert, labelled

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, result: None, owner: type) -> Self: ...
    @overload
    def __get__(self, result: "Result", owner: type) -> T: ...
    def __get__(self, result: "Result | None", owner: type) -> Any:
        if result is None:
            return self
        value = result._view.shortcut(self._name)
        if value is None and (value := result._keys.get(self._name)) is not None:
            value = self._convert(value)
        if value is not None and self._labelled and hasattr(result._labels, "isna"):
            value = series(value, result._labels, self._name)
        result.__dict__[self._name] = value
        return value


def reals(values: Any) -> Any:
    return np.array(values, dtype=np.float64)


def wholes(values: Any) -> Any:
    return np.array(values, dtype=np.int64)


def merges(values: Any) -> Any:
    return reals(values).reshape(-1, 4)


class Result:
    """The outcome of an analysis. Its attributes are named like the command line's JSON keys.

    It shows as a figure in a notebook, and can be pickled.
    """

    warnings = Key[list[str]](
        "What you should know. Each was also given as a `CairnstatWarning`.",
        lambda messages: list(map(in_python_terms, messages)),
    )

    read = Key[dict[str, Any] | None](
        "How the table was read: the `columns` used, those `left_out`."
    )

    def __init__(self, report: _native.Report, origin: Origin | None = None) -> None:
        self._view: View = report
        self._report, self._origin = report, origin
        warn(report.warnings())

    @cached_property
    def _keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = json.loads(self._view.json())
        return keys

    @cached_property
    def _labels(self) -> Any:
        return self._origin and self._origin.labels(*self._report.labels())

    def _drawn(self) -> View:
        return self._view

    def to_json(self) -> str:
        """The whole result, as the command line's `--json` prints it."""
        return self._view.json()

    def to_svg(self) -> str:
        """The figure as an SVG document."""
        with python_terms():
            return self._drawn().svg()

    def to_html(self) -> str:
        """The figure and its tables as one page, with hover and zoom, that needs no network."""
        with python_terms():
            return self._drawn().page()

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """Draws the figure into a `.html`, `.svg` or `.png` file, whole or not at all."""
        path = Path(path)
        suffix = path.suffix.lower()
        if suffix not in (".html", ".htm", ".svg", ".png"):
            raise ValueError(f"`path`: {path} is of no known format; end it in .html, .svg or .png")
        text = self.to_html() if suffix.startswith(".htm") else self.to_svg()
        _native.save_figure(path, text, suffix == ".png")

    def _repr_svg_(self) -> str | None:
        try:
            return self.to_svg()
        except ValueError:
            return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._view.summary()}>"

    def _extras(self) -> dict[str, Any]:
        """The attributes that a pickle keeps for the methods."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        view = self._drawn()
        texts = {"json": self._view.json(), "summary": self._view.summary()}
        try:
            texts |= {"svg": view.svg(), "page": view.page()}
        except ValueError as error:
            texts["no_figure"] = str(error)
        return {
            "format_version": _FORMAT_VERSION,
            "texts": texts,
            "labels": self._labels,
            "extras": self._extras(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (found := state["format_version"]) not in range(1, _FORMAT_VERSION + 1):
            raise ValueError(
                f"the format version is {found}, "
                f"and this release reads {_FORMAT_VERSION}; upgrade cairnstat"
            )
        self.__dict__.update(state["extras"], _view=_Saved(state["texts"]), _labels=state["labels"])
        if found == 1:
            self._migrate_from_version_1()

    def _migrate_from_version_1(self) -> None:
        """Brings the extras of such a pickle up to date."""


class LabelledResult(Result):
    """A result with values for each of some objects."""

    @property
    def labels(self) -> list[Any]:
        """Each object's label: from pandas or `labels`, or else its number from 0."""
        return list(self._labels)
