"""A metric with its parameters: how users name one, and how it is computed from a summary."""

import ast
import difflib
import functools
import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.catalogue import BY_NAME, CATALOGUE
from rocsweep.metrics.definition import MetricDef
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.needs import Needs, Term
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import ignore_float_errors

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
    """A name from the catalogue and its parameters. Make one with `rocsweep.metric`.

    Attributes
    ----------
    name : str
        Its name in the catalogue.
    parameters : tuple of (str, value)
        Those that differ from their defaults.
    spelling : str
        The alias that was asked for.
    title : str
        The name that the user gave it, if any.
    """

    name: str
    parameters: tuple[tuple[str, Any], ...] = ()
    spelling: str = field(default="", compare=False)
    title: str = field(default="", compare=False)

    def __str__(self) -> str:
        if self.title:
            return self.title
        listed = ", ".join(f"{key}={_plain(value)!r}" for key, value in self.parameters)
        return (self.spelling or self.name) + (f"({listed})" if listed else "")

    __repr__ = __str__

    @property
    def definition(self) -> MetricDef:
        return BY_NAME[self.name]

    @property
    def needs(self) -> Needs:
        return frozenset(self.definition.needs)

    def dtype(self, weighted: bool) -> type[np.generic]:
        """Counts are reported as integers, unless there are weights."""
        return np.int64 if self.definition.is_count and not weighted else np.float64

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
        otherwise = " and ".join(zeros) or self.definition.otherwise_undefined or "a count that it divides by is zero"
        with ignore_float_errors():
            return otherwise if isinstance(otherwise, str) else otherwise(summary, segment, **dict(self.parameters))

    def unsupported(self, spec: ScoreSpec) -> str | None:
        """Why scores read this way cannot give this metric, if they cannot."""
        definition = self.definition
        if definition.kind != "threshold":
            return spec.refusal(self, "probabilities" if definition.kind == "probability" else "order")
        return (definition.uses_risk and spec.refusal(self, "probabilities")) or spec.refusal(self, "decisions")


MetricLike: TypeAlias = str | Metric


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


@functools.cache
def parameters_of(definition: MetricDef) -> dict[str, Any]:
    """Each parameter's default, which is `inspect.Parameter.empty` if it has none."""
    return {name: inspect.signature(definition.formula).parameters[name].default for name in definition.checks}


def metric(name: str, /, **parameters: Any) -> Metric:
    """A metric with parameters, for wherever a metric's name is taken.

    Parameters
    ----------
    name : str
        A name or alias from `list_metrics`, or a printed form such as `"fbeta(beta=2)"`.
    **parameters : optional
        The metric's own. `name=` renames it in reports.

    Returns
    -------
    Metric
        It prints as it would be written.

    Examples
    --------
    >>> metric("fbeta", beta=2)
    fbeta(beta=2)
    """
    if not isinstance(name, str):
        raise TypeError(f"A metric must be a name or rocsweep.metric(name, ...), but is {name!r}.")
    if name.endswith(")"):
        name, printed = _parsed(name)
        parameters = printed | parameters
    title = parameters.pop("name", "")
    if not isinstance(title, str):
        raise TypeError(f"name must be text, but is {title!r}.")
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
    if definition.check_together is not None:
        definition.check_together(**chosen)
    return Metric(definition.name, tuple(chosen.items()), name, title)


def _parsed(printed: str) -> tuple[str, dict[str, Any]]:
    """A name and its parameters from the form in which a metric prints. Only literals are read, and nothing is run."""
    try:
        call: Any = ast.parse(re.sub(r"\binf\b", "1e999", printed.strip()), mode="eval").body
        if not call.args:
            return call.func.id, {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        pass
    raise ValueError(f'A metric with parameters is written as in "fbeta(beta=2)", but this is {printed!r}.')


def as_metric(given: MetricLike) -> Metric:
    return given if isinstance(given, Metric) else _named(given) if type(given) is str else metric(given)


@functools.lru_cache(maxsize=256)
def _named(name: str) -> Metric:
    return metric(name)


def as_metrics(given: MetricLike | Iterable[MetricLike]) -> list[Metric]:
    """One metric or several, without repeats."""
    several = given if not isinstance(given, str | Metric) and isinstance(given, Iterable) else [given]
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


def every_term() -> dict[str, Term]:
    """By name, the terms that any metric may need. A stream sums them all before it lets go of the scores."""
    needs: list[Any] = []
    for definition in BY_NAME.values():
        needs += [*definition.needs, *definition.interval.terms, *(definition.note.terms if definition.note else ())]
        needs += (definition.multiclass and definition.multiclass.needs) or ()
    return {need.name: need for need in needs if isinstance(need, Term)}


class MetricInfo(NamedTuple):
    """One row of the catalogue.

    Attributes
    ----------
    name : str
        What to ask for.
    kind : {"ranking", "operating point", "top of the list", "threshold", "probability"}
        What it reads from the scores.
    range : tuple of float
        Its lowest and highest value.
    better : {"higher", "lower", "neither"}
        The better direction.
    meaning : str
        One sentence.
    parameters, aliases : tuple of str
        The names of its parameters, and its other names.
    """

    name: str
    kind: str
    range: tuple[float, float]
    better: str
    meaning: str
    parameters: tuple[str, ...]
    aliases: tuple[str, ...]


def list_metrics() -> list[MetricInfo]:
    """Every metric in the catalogue.

    Returns
    -------
    list of MetricInfo
        In the order of the manual's page on metrics.

    Examples
    --------
    >>> list_metrics()[0][:4]
    ('roc_auc', 'ranking', (0.0, 1.0), 'higher')
    """
    return [MetricInfo(d.name, d.kind, d.range, d.better, d.meaning, tuple(d.checks), d.aliases) for d in CATALOGUE]
