"""Tables as plain text and as HTML. Users' labels stay text in both."""

import html
import numbers
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

MAX_ROWS = 24
MAX_COLUMNS = 12
# With the characters that break a line or reverse what follows them, and the surrogates that no encoding can write.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def cell(value: Any) -> str:
    """A value as it reads best in a table. Control characters are spelt out, so a terminal never obeys them."""
    if isinstance(value, bool | np.bool_) or not isinstance(value, numbers.Real):
        text = str(value)
        return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    size = abs(float(value))
    if size == 0 or 1e-3 <= size < 1e3:
        return f"{float(value):.4f}"
    return f"{float(value):,.1f}" if 1e3 <= size < 1e15 else f"{float(value):.3g}".replace("nan", "NaN")


def key(value: Any) -> str:
    """A label, group key or threshold, which must not be rounded or grouped in thousands."""
    return cell(str(value))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def abridged(count: int, most: int) -> list[int | None]:
    """The indices to show. None stands for those left out."""
    return list(range(count)) if count <= most else [*range(most // 2), None, *range(count - most // 2, count)]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip() for line in lines
        )

    def html(self) -> str:
        def line(texts: Sequence[str], tag: str) -> str:
            rest = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts[1:])
            return f'<tr><th style="text-align:left">{html.escape(texts[0])}</th>{rest}</tr>'

        body = "".join(line(row, "td") for row in self.rows)
        return f"<table><thead>{line(self.header, 'th')}</thead><tbody>{body}</tbody></table>"


class Result(ABC):
    """The base of frozen result dataclasses, which pass `eq=False, repr=False` to keep these methods."""

    @abstractmethod
    def sections(self) -> list[str | Table]:
        """The paragraphs and tables that it prints as."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) is np.ndarray and value.flags.writeable:
                vars(self)[name] = read_only(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Result.__post_init__(self)

    def __eq__(self, other: object) -> bool:
        """Field by field, with NaN equal to NaN."""
        own: Any = self
        return type(other) is type(self) and all(
            _same(getattr(own, f.name), getattr(other, f.name)) for f in fields(own)
        )

    def __repr__(self) -> str:
        return "\n\n".join(part if isinstance(part, str) else part.text() for part in self.sections())

    def _repr_html_(self) -> str:
        # The class keeps a notebook from reading dollar signs in labels as mathematics.
        parts = [f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.html() for part in self.sections()]
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def read_only(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[name], b[name]) for name in a)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return np.shape(a) == np.shape(b) and bool(np.all((a == b) | ((a != a) & (b != b))))
