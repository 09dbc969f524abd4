"""The public functions, for arguments of which at least one is a Dask collection."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from rocsweep.api.bootstrap import bootstrap as bootstrap_in_memory
from rocsweep.api.delong import Shape, delong_estimate
from rocsweep.api.delong import delong as delong_in_memory
from rocsweep.api.evaluate import Metrics
from rocsweep.api.evaluate import evaluate as evaluate_in_memory
from rocsweep.api.reporting import choose_metrics, make_report
from rocsweep.arrays import Array, Data
from rocsweep.data import options
from rocsweep.engines.partitioned import sharded
from rocsweep.engines.partitioned.distinct import Distinct
from rocsweep.engines.partitioned.graph import Graph, Key
from rocsweep.engines.partitioned.partitions import over_partitions
from rocsweep.engines.partitioned.survey import make_plan, take_survey
from rocsweep.inference.rules import score_spread
from rocsweep.inference.settings import Settings, settings_if_wanted
from rocsweep.metrics.metric import as_metrics, metric
from rocsweep.problems.problem import Average, MulticlassProblem
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import Report
from rocsweep.sklearn import areas, confusion
from rocsweep.streaming import decisions
from rocsweep.streaming.description import Description

Arguments = dict[str, Any]
_DATA = "y_true", "y_score", "y_pred", "sample_weight", "counts", "by", "cluster"
_SETTINGS = "confidence_level", "method", "n_resamples", "stratified", "rng", "progress"


def _bound(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Arguments) -> tuple[dict[str, Data], Arguments]:
    """The data arguments and the rest, with the defaults of the function for data in memory."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    rest = dict(bound.arguments)
    if hasattr(type(rest.get("labels")), "__dask_graph__"):
        rest["labels"] = rest["labels"].compute()  # one value for each class
    return {name: rest.pop(name) for name in _DATA if name in rest}, rest


def _sharded_report(
    data: dict[str, Data],
    description: Description,
    metrics: Metrics,
    average: Average = "macro",
    settings: Settings | None = None,
    by_headers: bool = True,
) -> Report[Any] | None:
    """None if this needs the distinct rows."""
    if description.score_type == "label" or data.get("cluster") is not None:
        return None
    if metrics is not None and not sharded.can_compute(as_metrics(metrics), settings, multiclass=False):
        return None

    def work(graph: Graph, partitions: list[Key]) -> Report[Any] | None:
        survey = take_survey(graph, partitions, description)
        plan = make_plan(survey, description, average, by_headers=by_headers)
        if plan.description.score_type == "label" or (sample := plan.problem(survey.sample or {})) is None:
            return None
        labels = sample.classes.copy() if isinstance(sample, MulticlassProblem) else None
        chosen = choose_metrics(metrics, sample.spec, multiclass=labels is not None)
        if not sharded.can_compute(chosen, settings, multiclass=labels is not None):
            return None
        measured, outcomes, table = sharded.compute(graph, partitions, plan, sample, chosen, settings)
        shown: Arguments = {"pos_label": description.pos_label, "groups": plan.groups, "labels": labels}
        matrix = None if table is None or labels is None else decisions.confusion_for(table, labels, chosen)
        return make_report(measured, outcomes, sample.spec, **shown, confusion=matrix, dropped=survey.totals.dropped)

    return over_partitions(work, data, description.missing)


def _described(rest: Arguments, **overrides: Any) -> Description:
    return Description.checked(**{name: rest[name] for name in vars(Description()) if name in rest} | overrides)


def evaluate(*args: Any, **kwargs: Any) -> Report[Any]:
    data, rest = _bound(evaluate_in_memory, args, kwargs)
    if isinstance(rest["metrics"], Iterator):
        rest["metrics"] = list(rest["metrics"])
    settings = settings_if_wanted(*(rest[name] for name in _SETTINGS))
    average = options.one_of("average", rest["average"], get_args(Average))
    if (report := _sharded_report(data, _described(rest), rest["metrics"], average, settings)) is not None:
        return report
    rows = Distinct.of(data, rest["missing"], "This metric, interval or cluster")
    return replace(evaluate_in_memory(**rows.with_counts(), **rest), dropped=rows.dropped)


def bootstrap(*args: Any, **kwargs: Any) -> Estimate[Any]:
    data, rest = _bound(bootstrap_in_memory, args, kwargs)
    return bootstrap_in_memory(**Distinct.of(data, _described(rest).missing, "bootstrap").with_counts(), **rest)


def delong(*args: Any, **kwargs: Any) -> Estimate[float]:
    data, rest = _bound(delong_in_memory, args, kwargs)
    level, wald = options.confidence_level(rest["confidence_level"]), rest["interval"] == "wald"
    options.one_of("interval", rest["interval"], get_args(Shape))
    description = _described(rest, score_type="score" if rest["score_type"] == "auto" else rest["score_type"])
    report = _sharded_report(data, description, "roc_auc", settings=Settings(level, "delong", 2, False, 0, False))
    if report is None:
        rows = Distinct.of(data, description.missing, "DeLong's interval with clusters")
        return delong_in_memory(**rows.with_counts(), **rest)
    auc = report["roc_auc"]
    if not wald:
        return auc
    return delong_estimate(
        auc, score_spread(metric("roc_auc"), auc.value, auc.std_error**2, (0, 1), 1, 1, 1), level, "wald"
    )


def confusion_matrix(*args: Any, **kwargs: Any) -> Array:
    data, rest = _bound(confusion.confusion_matrix, args, kwargs)
    return confusion.confusion_matrix(**Distinct.of(data, "raise", "confusion_matrix").with_masses(), **rest)


def roc_auc_score(*args: Any, **kwargs: Any) -> Any:
    return _area(areas.roc_auc_score, "roc_auc", args, kwargs)


def average_precision_score(*args: Any, **kwargs: Any) -> Any:
    return _area(areas.average_precision_score, "average_precision", args, kwargs)


def _width(data: Data) -> int:
    """Without computing anything."""
    shape = (0, len(data.columns)) if hasattr(data, "columns") else getattr(data, "shape", None) or np.shape(data)
    return int(shape[1]) if len(shape) == 2 else 1


def _area(function: Callable[..., Any], name: str, args: tuple[Any, ...], kwargs: Arguments) -> Any:
    data, rest = _bound(function, args, kwargs)
    width, labels = _width(data["y_score"]), rest.get("labels")
    if width > 1 and rest.get("multi_class") == "ovo":
        raise ValueError(
            "multi_class='ovo' needs the rows themselves, which stay spread over a Dask collection. "
            "Pass multi_class='ovr', or call .compute() first."
        )
    if _width(data["y_true"]) > 1 or width == 2 or rest.get("max_fpr") not in (None, 1):
        return function(**Distinct.of(data, "raise", "max_fpr or multilabel data").with_masses(), **rest)
    # The function for data in memory knows which options fit together, so it is tried on a few rows.
    if width == 1:
        function([0, 1], [0, 1], **rest | {"pos_label": 1})
        description = Description.checked(rest["pos_label"], score_type="score")
    else:
        function(np.arange(width) if labels is None else labels, np.eye(width), **rest)
        description = Description.checked(score_type="score", labels=labels)
    average: Any = rest["average"] if width > 1 and rest["average"] else "macro"
    if average == "samples":
        return function(**Distinct.of(data, "raise", "average='samples'").with_masses(), **rest)
    report = _sharded_report(data, description, name, average, by_headers=False)
    assert report is not None
    return np.array(report.per_class[name].value) if width > 1 and rest["average"] is None else report[name].value
