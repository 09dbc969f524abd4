"""Every figure of a report, computed once for the terminal, the records and the page."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from rocsweep.cached import cached_property
from rocsweep.cli.calls import Calls
from rocsweep.cli.wording import quote
from rocsweep.metrics.metric import Metric, as_metrics
from rocsweep.results.contrasts import Contrasts
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import Report

COMPARED = as_metrics(["roc_auc", "accuracy"])  # by default, and in the order in which they lead
_NO_THRESHOLD = "With no threshold there is no accuracy or recall. Pass --threshold, or --score-type logit."


class ModelReport:
    """One model's figures. Those that only the findings need are computed when they are first read."""

    def __init__(self, name: str, calls: Calls) -> None:
        self.name, self._calls, self._asked = name, calls, calls.request.metrics or None
        self.report = calls.evaluate(name, self._asked)
        if self._asked is None and self.report.threshold is None and self.report.labels is None:
            calls.note(quote(name), _NO_THRESHOLD)
        self.by_group = calls.evaluate_groups(name, self._asked) if calls.by else None

    @cached_property
    def default(self) -> Report[float]:
        """The default report, whose metrics show what these scores support."""
        if self._asked is not None:
            with suppress(ValueError):  # scores that can be read in two ways have none, but may have what was asked
                return self._calls.evaluate(self.name, is_noted=False)
        return self.report

    @cached_property
    def calibration(self) -> Report[float] | None:
        if "brier" not in self.default:
            return None
        names = ["calibration_slope", "calibration_intercept"] if self.report.labels is None else ["ece"]
        return self._calls.evaluate(self.name, names)

    @cached_property
    def shown(self) -> dict[Metric, Estimate[float]]:
        """The rows of the table for people. The confusion matrix has the four counts."""
        if self._asked is not None:
            return self.report.entries
        entries = {metric: one for metric, one in self.report.entries.items() if not metric.definition.is_cell}
        return entries | (self.calibration.entries if self.calibration else {})


class PairedDifference(NamedTuple):
    """Model `a` less model `b`. The figures of reclassification have no test."""

    a: str
    b: str
    estimate: Estimate[float]
    p_value: float | None = None
    p_adjusted: float | None = None

    @property
    def name(self) -> str:
        return f"{self.a} - {self.b}"


class Lead(NamedTuple):
    """By how much one model is better than a rival."""

    gap: float
    low: float
    high: float
    p_adjusted: float
    rival: str
    is_clear: bool


class Analysis:
    def __init__(self, calls: Calls, announce: Callable[[str], None]) -> None:
        self.calls, self.request, self.models = calls, calls.request, []
        for name in self.request.models:
            announce(f"Measuring {name}")
            self.models.append(ModelReport(name, calls))
        announce("Comparing")
        self._compared = as_metrics(self.request.metrics) if self.request.metrics else COMPARED
        order = self.request.models.index
        self.differences = sorted(self._differences(), key=lambda one: (order(one.a), order(one.b)))

    def _differences(self) -> Iterator[PairedDifference]:
        """Every pair in each metric that both models have, and the first model's reclassification of the others."""
        new, *others = self.models
        for old in others:
            if not any(metric in new.report and metric in old.report for metric in self._compared):
                raise ValueError(
                    f"{new.name!r} and {old.name!r} cannot be compared: one holds hard predictions and the other has "
                    "no threshold. Pass --score-type score to rank both, or --threshold."
                )
        for metric in self._compared:
            if len(names := [model.name for model in self.models if metric in model.report]) > 1:
                yield from _rows(self.calls.compare_models(names, metric))
        for old in others if not self.request.metrics and new.report.labels is None else ():
            if "brier" in new.report and "brier" in old.report:
                for estimate in self.calls.reclassify(new.name, old.name).estimates:
                    yield PairedDifference(new.name, old.name, estimate)
            else:
                self.calls.note("Comparison", "There is no reclassification, which needs probabilities or logits.")

    @cached_property
    def headline(self) -> Metric | None:
        """The metric that ranks the models and the groups: the first with a better direction that all models have."""
        ranked = [metric for metric in self._compared if metric.definition.better != "neither"]
        shared = [metric for metric in ranked if all(metric in model.report for model in self.models)]
        return next(iter(shared or [metric for metric in ranked if metric in self.models[0].report]), None)

    @property
    def direction(self) -> int:
        """1 if a higher headline is better, and -1 if a lower one is."""
        return -1 if self.headline is not None and self.headline.definition.better == "lower" else 1

    @cached_property
    def leader(self) -> ModelReport:
        """The model with the best headline, or the first of those that tie."""
        if (metric := self.headline) is None:
            return self.models[0]
        values = {model: model.report[metric].value for model in self.models if metric in model.report}
        defined = {model: self.direction * value for model, value in values.items() if value == value}
        return max(defined, key=defined.__getitem__, default=self.models[0])

    @cached_property
    def leads(self) -> list[Lead]:
        """The leader's, over each other model by the headline, from the smallest."""
        leads, name, level = [], self.leader.name, self.request.confidence_level
        for a, b, one, _, p_value in self.differences:
            if one.metric == str(self.headline) and name in (a, b) and p_value is not None and one.value == one.value:
                sign = self.direction * (1 if a == name else -1)
                low, high = sorted([sign * one.low, sign * one.high])
                leads.append(
                    Lead(abs(one.value), low, high, p_value, b if a == name else a, low > 0 and p_value < 1 - level)
                )
        return sorted(leads, key=lambda lead: lead.gap)

    @cached_property
    def subject(self) -> ModelReport:
        """The model that is looked at most closely: the first, unless the leader is clearly better."""
        first = self.models[0]
        is_beaten = any(lead.is_clear and lead.rival == first.name for lead in self.leads)
        return self.leader if is_beaten else first

    @cached_property
    def group_contrasts(self) -> Contrasts | None:
        """Each of the subject's groups against the others."""
        metric, groups = self.headline, self.subject.by_group
        if metric is None or groups is None or len(groups.groups) < 2:
            return None
        if self.request.no_group_intervals or metric.definition.scales_with_n:
            return None
        return self.calls.compare_groups(self.subject.name, metric)

    @cached_property
    def prevalence(self) -> float:
        """Of two classes. It is the same at any threshold, but the library wants one."""
        first = self.models[0]
        threshold = 0 if first.report.threshold is None else self.request.threshold
        report = self.calls.evaluate(first.name, "prevalence", threshold=threshold, confidence_level=None)
        return float(report["prevalence"])

    def statements(self) -> list[str]:
        return self.calls.statements({model.name: model.report for model in self.models})


def _rows(contrasts: Contrasts) -> Iterator[PairedDifference]:
    columns = contrasts.to_dict()
    for i in range(len(contrasts)):
        value, low, high, error, method, n, metric = (
            columns[name][i] for name in ("difference", "low", "high", "std_error", "method", "n", "metric")
        )
        estimate = Estimate(value, low, high, error, method, n, 0, metric, contrasts.confidence_level)
        yield PairedDifference(
            columns["a"][i], columns["b"][i], estimate, columns["p_value"][i], columns["p_adjusted"][i]
        )
