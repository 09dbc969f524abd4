"""A metric with its parameters: how users name one, and how it is computed from a summary."""

import difflib
import functools
import inspect
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.catalogue import BY_NAME, CATALOGUE
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.metrics.definition import MetricDef
from rocsweep.summaries.summary import ConfusionCounts, Needs, Summary

_ZERO_COUNTS = {
    "positives": "there are no positives",
    "negatives": "there are no negatives",
    "flagged": "nothing is flagged (tp + fp is zero)",
    "unflagged": "everything is flagged (tn + fn is zero)",
    "fp": "there are no false positives",
    "fn": "there are no false negatives",
    "tn": "there are no true negatives",
}


@dataclass(frozen=True)
class Metric:
    """A name from the catalogue and its parameters. Make one with `rocsweep.metric`."""

    name: str
    parameters: tuple[tuple[str, Any], ...] = ()  # those that differ from their defaults
    spelling: str = field(default="", compare=False)  # the alias that was asked for

    def __str__(self) -> str:
        listed = ", ".join(f"{key}={_plain(value)!r}" for key, value in self.parameters)
        return (self.spelling or self.name) + (f"({listed})" if listed else "")

    __repr__ = __str__

    @property
    def definition(self) -> MetricDef:
        return BY_NAME[self.name]

    @property
    def needs(self) -> Needs:
        return frozenset(("tally",) if ("strategy", "quantile") in self.parameters else self.definition.needs)

    def dtype(self, weighted: bool) -> type[np.generic]:
        """Counts are reported as integers, unless there are weights."""
        return np.int64 if self.name in (*ConfusionCounts._fields, "flagged") and not weighted else np.float64

    def of(self, summary: Summary) -> Floats:
        """The value in each segment."""
        if self.definition.kind == "threshold":
            return self.of_cells(summary.cells, summary.spec, summary.spec.threshold)
        with ignore_float_errors():
            return self.definition.formula(summary, **dict(self.parameters))

    def of_cells(self, cells: ConfusionCounts, spec: ScoreSpec, thresholds: Array | float) -> Floats:
        """The value of a threshold metric, where `cells` are the counts at `thresholds`."""
        with ignore_float_errors():
            risk = {"odds": spec.odds(np.asarray(thresholds))} if self.definition.uses_risk else {}
            return self.definition.formula(cells, **risk, **dict(self.parameters))

    def why_undefined(self, summary: Summary, segment: int) -> str:
        if summary.total[segment] == 0:
            return "there are no rows with any weight"
        counted = summary.cells if self.definition.kind == "threshold" else summary
        zeros = [_ZERO_COUNTS[name] for name in self.definition.divides_by if getattr(counted, name)[segment] == 0]
        return " and ".join(zeros) or self.definition.otherwise_undefined or "a count that it divides by is zero"

    def unsupported(self, spec: ScoreSpec) -> str | None:
        """Why scores read this way cannot give this metric, if they cannot."""
        kind, given = self.definition.kind, f"the scores are read as score_type={spec.score_type!r}"
        if spec.score_type == "label" and (kind != "threshold" or self.definition.uses_risk):
            return (
                f"{self} needs scores or probabilities, but {given}: hard predictions. "
                'Pass the scores behind them, or score_type="score" to rank them as they are.'
            )
        if not spec.has_probabilities and (kind == "probability" or self.definition.uses_risk):
            return f'{self} needs probabilities in [0, 1], but {given}. If they are logits, pass score_type="logit".'
        if spec.threshold is None and kind == "threshold":
            return (
                f"{self} needs a threshold, but {given}, which has no default. "
                'Pass threshold=, or score_type="logit" if they are logits.'
            )
        return None


MetricLike: TypeAlias = str | Metric


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


@functools.cache
def parameters_of(definition: MetricDef) -> dict[str, Any]:
    """Each parameter's default, which is `inspect.Parameter.empty` if it has none."""
    return {name: inspect.signature(definition.formula).parameters[name].default for name in definition.checks}


def metric(name: str, **parameters: Any) -> Metric:
    """A metric with parameters, for wherever a metric's name is taken. `list_metrics` gives them all.

    >>> metric("fbeta", beta=2)
    fbeta(beta=2)
    """
    if not isinstance(name, str):
        raise TypeError(f"A metric must be a name or rocsweep.metric(name, ...), but is {name!r}.")
    if name not in BY_NAME:
        wanted = name.lower().removesuffix("_score")
        nearest = [known for known in BY_NAME if wanted and wanted in known.split("_")][:2]
        nearest += difflib.get_close_matches(wanted, BY_NAME.keys() - nearest, n=3, cutoff=0.5)
        hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
        raise ValueError(f"There is no metric called {name!r}.{hint} rocsweep.list_metrics() gives them all.")
    definition = BY_NAME[name]
    defaults = parameters_of(definition)
    if unknown := sorted(parameters.keys() - defaults.keys()):
        raise TypeError(f"{name} has no parameter {unknown[0]!r}. It takes {', '.join(defaults) or 'none'}.")
    chosen = {}
    for key, default in defaults.items():
        value = parameters.get(key, default)
        if value is inspect.Parameter.empty:
            raise ValueError(f"{name} needs the parameter {key}. Ask for rocsweep.metric({name!r}, {key}=...).")
        if value is not default and (checked := definition.checks[key](key, value)) != default:
            chosen[key] = checked
    if name == "partial_auc" and ("fpr" in chosen) == ("tpr" in chosen):
        raise ValueError("partial_auc needs one of fpr and tpr, as in rocsweep.metric('partial_auc', fpr=(0, 0.1)).")
    return Metric(definition.name, tuple(chosen.items()), name)


def as_metric(given: MetricLike) -> Metric:
    return given if isinstance(given, Metric) else metric(given)


def as_metrics(given: MetricLike | Iterable[MetricLike]) -> list[Metric]:
    """One metric or several, without repeats."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    chosen = list(dict.fromkeys(map(as_metric, several)))
    if not chosen:
        raise ValueError("metrics must name at least one metric, but is empty. Pass None for the default ones.")
    return chosen


def require_support(metrics: Iterable[Metric], spec: ScoreSpec, *, multiclass: bool = False) -> None:
    for one in metrics:
        if reason := one.unsupported(spec):
            raise ValueError(reason)
        if multiclass and one.definition.uses_risk:
            raise ValueError(f"{one} is for two classes. Pass one class's column with pos_label={{that class}}.")


def require_threshold_metrics(metrics: Iterable[Metric], spec: ScoreSpec) -> None:
    """For the functions that try many thresholds, and so need no default one."""
    for one in metrics:
        if one.definition.kind != "threshold":
            raise ValueError(
                f"A metric at a threshold is needed here, such as f1, but {one} is a {one.definition.kind} metric "
                "and the same at all of them. Get it from evaluate."
            )
        require_support([one], replace(spec, threshold=0))


def needs_of(metrics: Iterable[Metric]) -> Needs:
    return frozenset(need for one in metrics for need in one.needs)


class MetricInfo(NamedTuple):
    name: str
    kind: str
    range: tuple[float, float]
    better: str
    meaning: str
    parameters: tuple[str, ...]
    aliases: tuple[str, ...]


def list_metrics() -> list[MetricInfo]:
    """Every metric, with its kind, range, better direction and meaning.

    >>> list_metrics()[0][:4]
    ('roc_auc', 'ranking', (0.0, 1.0), 'higher')
    """
    return [MetricInfo(d.name, d.kind, d.range, d.better, d.meaning, tuple(d.checks), d.aliases) for d in CATALOGUE]
