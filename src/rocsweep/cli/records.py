"""Figures as flat records, for other programs. All the records of a run have the same keys."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, TextIO

import numpy as np

from rocsweep.cli.analysis import Analysis
from rocsweep.cli.check import Check, Outcome
from rocsweep.cli.wording import group_name
from rocsweep.data.column import plain
from rocsweep.results.report import Report

Record = dict[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\n")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the line feed
_FIGURES = ("metric", "value", "low", "high", "method", "std_error", "n")


def report_records(analysis: Analysis) -> Iterator[Record]:
    first, rows = analysis.models[0], []
    for model in analysis.models:
        for report in filter(None, [model.report, model.by_group]):
            rows.append(_rows(model.name, report))
            if report.class_entries:
                rows.append(_rows(model.name, report.per_class))
    own = [one for one in analysis.differences if one.a == first.name]
    rows.append({"score": one.name, "p_value": one.p_value, **one.estimate.to_dict()} for one in own)
    fields = [*["label"] * (first.report.labels is not None), *_FIGURES, *["p_value"] * bool(own)]
    return _records((row for part in rows for row in part), analysis.request.by, fields)


def _rows(model: str, report: Report[Any]) -> Iterator[Record]:
    labels = report.labels if report.average is None else None
    keys = list(product(*([None] if axis is None else plain(axis) for axis in (report.groups, labels))))
    columns = report.to_dict()
    for i, figures in enumerate(zip(*(columns[name] for name in _FIGURES), strict=True)):
        group, label = keys[i % len(keys)]
        yield {"score": model, "group": group, "label": label, **dict(zip(_FIGURES, figures, strict=True))}


def check_records(check: Check) -> Iterator[Record]:
    rows = ({"score": check.model, **one._asdict(), "reason": one.reason or None} for one in check.outcomes)
    return _records(rows, check.request.by, [name for name in Outcome._fields if name != "group"])


def _records(rows: Iterable[Record], by: Sequence[str], fields: Sequence[str]) -> Iterator[Record]:
    """`group` is None for all the rows together. Crossed keys also get a field each."""
    titles: list[str] = []
    for title in by if len(by) > 1 else ():
        while title in ("score", "group", *fields, *titles):
            title = f"by_{title}"
        titles.append(title)
    for row in rows:
        group = row.get("group")
        keys = {"group": group_name(group) if titles and group else group} if by else {}
        keys |= zip(titles, group or [None] * len(titles), strict=True) if titles else ()
        # As None, an infinite key would pass for all the rows together.
        keys = {title: str(one) if one in (math.inf, -math.inf) else one for title, one in keys.items()}
        record = {"score": row["score"], **keys, **{name: row.get(name) for name in fields}}
        yield {name: _plain(value) for name, value in record.items()}


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(records: Iterable[Record], out: TextIO) -> None:
    out.write("[\n" + ",\n".join(json.dumps(record, allow_nan=False) for record in records) + "\n]\n")


def write_csv(records: Iterable[Record], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    for number, record in enumerate(records):
        if number == 0:
            writer.writerow(map(_as_text, record))
        writer.writerow(map(_as_text, record.values()))


def _as_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula, and a terminal obeys no character."""
    if not isinstance(value, str):
        return value
    return "'" * value.startswith(_FORMULA_STARTS) + _CONTROL.sub(lambda found: repr(found[0])[1:-1], value)
