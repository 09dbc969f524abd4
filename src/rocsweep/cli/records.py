"""The analysis as flat records, for other programs."""

import csv
import json
import math
import re
from collections.abc import Iterator
from typing import Any, TextIO

from rocsweep.cli.analysis import Analysis
from rocsweep.results.estimate import Estimate

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\n")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the line feed


def records(analysis: Analysis) -> Iterator[dict[str, Any]]:
    """Every record has the same keys. `group` is None for all the rows together, and so is whatever is undefined."""
    keys = ["score", *["group"] * (analysis.request.by is not None), "metric", "value", "low", "high", "method"]
    keys += ["std_error", "n", *["p_value"] * bool(analysis.contrasts)]

    def record(score: str, fields: dict[str, Any]) -> dict[str, Any]:
        if fields.get("group") in (math.inf, -math.inf):  # as None, it would pass for all the rows together
            fields["group"] = str(fields["group"])
        values = ({"score": score} | fields).get
        return {key: None if isinstance(v := values(key), float) and not math.isfinite(v) else v for key in keys}

    for model in analysis.models:
        for report in filter(None, [model.report, model.by_group]):
            columns = report.to_dict()
            for row in zip(*columns.values(), strict=True):
                yield record(model.name, dict(zip(columns, row, strict=True)))
    for contrast in analysis.contrasts:
        for estimate, p_value in contrast.figures:
            yield record(contrast.name, _plain(estimate) | {"p_value": p_value})


def _plain(estimate: Estimate[Any]) -> dict[str, Any]:
    return {key: value.item() if hasattr(value, "item") else value for key, value in estimate.to_dict().items()}


def write_json(analysis: Analysis, out: TextIO) -> None:
    out.write("[\n" + ",\n".join(json.dumps(record, allow_nan=False) for record in records(analysis)) + "\n]\n")


def write_csv(analysis: Analysis, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    for number, record in enumerate(records(analysis)):
        if number == 0:
            writer.writerow(record)
        writer.writerow(map(_as_text, record.values()))


def _as_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula, and a terminal obeys no character."""
    if not isinstance(value, str):
        return value
    return "'" * value.startswith(_FORMULA_STARTS) + _CONTROL.sub(lambda found: repr(found[0])[1:-1], value)
