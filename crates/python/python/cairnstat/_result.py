"""What every result can do: give its values, show itself, save a plot, and pickle."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from cairnstat import _native
from cairnstat._arrays import is_index, series
from cairnstat._calls import warn
from cairnstat._tables import Origin

T = TypeVar("T")
FORMAT_VERSION = 2


def require_readable(version: int) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"the format version is {version}, "
            f"and this release reads {FORMAT_VERSION}; upgrade cairnstat"
        )


class Key(Generic[T]):
    """An attribute that is a key of the command line's JSON, or `None` where the key is absent.

    One that is `labelled` has a value for each object, and comes under the pandas index if any.
    """

    def __init__(
        self, doc: str, convert: Callable[[Any], Any] | None = None, *, labelled: bool = False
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
        value = getattr(result._report, self._name)
        if value is not None and self._convert:
            value = self._convert(value)
        if value is not None and self._labelled and result._has_index:
            value = series(value, result._labels, self._name)
        result.__dict__[self._name] = value
        return value


class Result:
    """The outcome of an analysis. Its attributes are named like the command line's JSON keys.

    It shows as a figure in a notebook, and can be pickled.
    """

    warnings: list[str]
    """What you should know. Each was also given as a `CairnstatWarning`."""

    read = Key[dict[str, Any] | None](
        "How the table was read: the `columns` used, those `left_out`."
    )

    _NATIVE: ClassVar[Any]
    #: From a pickle of format 1, which holds its JSON, summary and figure as text.
    _texts: Mapping[str, str] = {}

    def __init__(self, report: Any, origin: Origin | None = None) -> None:
        self._report, self._origin = report, origin
        self._has_index = origin is not None and origin.is_pandas
        cautions = report.warnings()
        self.warnings = [message for message, *_ in cautions]
        warn(cautions)

    @cached_property
    def _labels(self) -> Any:
        return self._origin and self._origin.labels_of(self._report)

    def _drawn(self) -> Any:
        """The report, with all that its figure needs."""
        return self._report

    def to_json(self) -> str:
        """The whole result, as the command line's `--json` prints it."""
        return self._texts.get("json") or self._report.json()

    def to_svg(self) -> str:
        """The figure as an SVG document."""
        return self._texts.get("svg") or self._drawn().svg()

    def to_html(self) -> str:
        """The figure and its tables as one page, with hover and zoom, that needs no network."""
        return self._texts.get("page") or self._drawn().page()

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
        return f"<{type(self).__name__}: {self._texts.get('summary') or self._report.summary()}>"

    def _extras(self) -> dict[str, Any]:
        """The attributes that a pickle keeps for the methods."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "extras": self._extras(),
            "values": self._report.state(),
            "warnings": self.warnings,
            "labels": self._labels,
            "texts": self._texts,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        require_readable(state["format_version"])
        self.__dict__.update(state["extras"], _labels=state["labels"], _texts=state["texts"])
        self._has_index = is_index(state["labels"])
        if state["format_version"] > 1:
            self._report, self.warnings = self._NATIVE.restore(state["values"]), state["warnings"]
            return
        values = json.loads(self._texts["json"])
        self._report = self._NATIVE.restore(values)
        self.warnings = [text.replace("; --window", "; `window`") for text in values["warnings"]]
        self._migrate_from_version_1()

    def _migrate_from_version_1(self) -> None:
        """Brings the extras of such a pickle up to date."""


class LabelledResult(Result):
    """A result with values for each of some objects."""

    @property
    def labels(self) -> list[Any]:
        """Each object's label: from pandas or `labels`, or else its number from 0."""
        return list(self._labels)
