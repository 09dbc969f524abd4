"""The options that ask a stream for intervals, and what coarsened scores add to those."""

from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from rocsweep.api.reporting import make_report
from rocsweep.data.read_options import ReadOptions
from rocsweep.inference.settings import Method, Seed, Settings, settings_if_wanted
from rocsweep.results.report import Report
from rocsweep.streaming.engine import StreamEngine
from rocsweep.undefined import without_undefined_warnings


class Intervals(TypedDict, total=False):
    """The options of `evaluate` that ask for intervals, as in `rocsweep.evaluate`."""

    confidence_level: float | None
    method: Method
    n_resamples: int
    stratified: bool
    rng: Seed
    progress: bool | None


_DEFAULTS: dict[str, Any] = {"confidence_level": None, "method": "auto", "n_resamples": 2000, "stratified": False}
_DEFAULTS |= {"rng": None, "progress": None}
_NEED_ROWS = {
    "cluster": "Pass the rows to rocsweep.evaluate",
    "by": "Pass it to update",
    "multi_class": "Classes are taken against the rest; for one against one, pass the rows to roc_auc_score",
}


def read_intervals(given: Intervals) -> Settings | None:
    for name in given.keys() - _DEFAULTS.keys():
        if name in _NEED_ROWS:
            raise ValueError(f"{name} needs the rows themselves, which a stream does not keep. {_NEED_ROWS[name]}.")
        where = " It describes the data: give it when making the accumulator." * hasattr(ReadOptions, name)
        raise TypeError(f"evaluate got an unexpected keyword argument {name!r}.{where}")
    return settings_if_wanted(**{**_DEFAULTS, **given})


def spanning_extremes(report: Report[Any], engine: StreamEngine, settings: Settings) -> Report[Any]:
    """With the intervals of metrics that read the curve widened to hold those of the worst and the best scores.

    Another sample would be read at another point of the curve, where the ranges may be wider than at this one.
    """
    metrics = [metric for metric in report.entries if "tally" in metric.needs]
    if not metrics:
        return report
    with without_undefined_warnings():
        ends = [make_report(replace(engine, positives_high=high), metrics, settings) for high in (False, True)]

    def spanned(entries: Any, *others: Any) -> Any:
        found = dict(entries)
        for metric in others[0]:
            each = [own[metric] for own in (entries, *others)]
            low, high = np.min([one.low for one in each], axis=0), np.max([one.high for one in each], axis=0)
            # The standard error of the true scores can exceed that of either extreme, by about the gap between them.
            gap = np.subtract(*each[0].bounds[::-1])
            low, high = np.clip([low - gap, high + gap], *metric.definition.range)
            found[metric] = replace(
                each[0], low=low if low.ndim else float(low), high=high if low.ndim else float(high)
            )
        return found

    by_class = report.class_entries and spanned(report.class_entries, *(end.class_entries for end in ends))
    return replace(report, entries=spanned(report.entries, *(end.entries for end in ends)), class_entries=by_class)
