"""`rocsweep check`: whether a model meets its limits and keeps up with a baseline, overall and in each group."""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rocsweep.cli.analysis import COMPARED
from rocsweep.cli.calls import Calls
from rocsweep.cli.request import Gate, Limit
from rocsweep.cli.tables import Section
from rocsweep.cli.wording import group_name, level_text, p_phrase, p_text, quote, with_interval
from rocsweep.data.column import plain
from rocsweep.metrics.metric import as_metric
from rocsweep.results.display import MAX_ROWS, Table, cell, counted, key
from rocsweep.results.estimate import Estimate

_ROUNDING = 1e-12  # an AUC of exactly 0.8 may be computed as 0.7999999999999999


class Outcome(NamedTuple):
    """One condition in one group, which is None for all the rows. Against a baseline, `value` is the difference."""

    metric: str
    group: Any
    condition: str
    result: Literal["passed", "failed", "undefined"]
    value: float
    low: float
    high: float
    limit: float
    shortfall: float  # how far the estimate lies beyond the limit, or with --prove the interval's end; below 0 if not
    p_value: float | None
    n: int
    reason: str  # why it failed


class Check:
    def __init__(self, calls: Calls, gate: Gate) -> None:
        self.calls, self.gate, self.request = calls, gate, calls.request
        self.model = self.request.models[0]
        # The level of one end of an interval, so that a test and the interval beside it tell the same story.
        self.significance = (1 - self.request.confidence_level) / 2
        limited = [limit.metric for limit in gate.limits]
        compared: list[Any] = list(self.request.metrics)
        self.reports = {}
        if gate.baseline is not None and not compared:
            self.reports = {name: self._values(name, None) for name in self.request.models}
            shared = [metric for metric in COMPARED if all(metric in report for report in self.reports.values())]
            compared = shared[:1] or COMPARED[:1]
        elif gate.baseline is not None:
            self.reports = {name: self._values(name, compared) for name in self.request.models}
        self.outcomes = list(self._against_baseline(compared)) if gate.baseline is not None else []
        if limited:
            self.outcomes += self._against_limits(limited, [] if gate.baseline is not None else compared)
        self.failures = [one for one in self.outcomes if one.result == "failed"]

    def _values(self, model: str, metrics: Any) -> Any:
        """For how the scores were read. Only the model's own figures in the metrics asked for are worth a note."""
        return self.calls.evaluate(model, metrics, is_noted=metrics is not None, confidence_level=None)

    def _against_limits(self, limited: list[str], unlimited: list[str]) -> Iterator[Outcome]:
        self.reports[self.model] = whole = self.calls.evaluate(self.model, limited + unlimited)
        groups = self.calls.evaluate_groups(self.model, limited) if self.calls.by else None
        for limit in dict.fromkeys(self.gate.limits):
            yield self._against_limit(limit, None, whole[limit.metric])
            if groups is not None:
                estimates = groups[limit.metric]
                for i, group in enumerate(plain(groups.groups)):
                    yield self._against_limit(limit, group, estimates.at(i))
        for name in dict.fromkeys(unlimited):
            if as_metric(name) not in map(as_metric, limited):
                one = whole[name]
                result, reason = ("failed", "it is undefined") if math.isnan(one.value) else ("passed", "")
                figures = one.value, one.low, one.high, math.nan, math.nan, None, one.n
                yield Outcome(name, None, "defined", result, *figures, reason)  # type: ignore[arg-type]

    def _against_limit(self, limit: Limit, group: Any, one: Estimate[float]) -> Outcome:
        sign, side, end = (1, "below", one.low) if limit.is_floor else (-1, "above", one.high)
        judged = end if self.gate.prove else one.value
        shortfall = sign * (limit.value - judged)
        result: Any = "passed" if shortfall <= _ROUNDING * abs(limit.value) else "failed"
        if math.isnan(one.value):
            result, reason = self._if_undefined(group), "it is undefined"
        elif math.isnan(judged):
            reason = f"{cell(one.value)} has no interval to prove it"
        else:
            subject = (
                f"the interval of {cell(one.value)} ends at {cell(end)}, which" if self.gate.prove else cell(judged)
            )
            reason = f"{subject} is {cell(shortfall)} {side} the limit of {limit.value}"
        condition = f"{'at least' if limit.is_floor else 'at most'} {limit.value}"
        figures = one.value, one.low, one.high, limit.value, shortfall, None, one.n
        return Outcome(limit.metric, group, condition, result, *figures, reason * (result != "passed"))

    def _if_undefined(self, group: Any) -> Any:
        """A small group often has one class only. That is no sign of a fault, but it proves nothing either."""
        return "failed" if group is None or self.gate.prove else "undefined"

    def _against_baseline(self, metrics: list[Any]) -> Iterator[Outcome]:
        gate, baseline = self.gate, quote(self.gate.baseline)
        found = self.calls.compare_models(
            self.request.models, metrics, baseline=gate.baseline, margin=gate.margin, by=self.calls.by or None
        )
        tests = found.p_noninferior if gate.prove else found.p_worse
        assert tests is not None
        condition = f"{f'within {gate.margin} of' if gate.margin else 'no worse than'} {baseline}"
        for i, (metric, p_value) in enumerate(zip(found.metric, tests.tolist(), strict=True)):
            group = None if found.groups is None else found.groups[i]
            difference, low, high = (float(column[i]) for column in (found.difference, found.low, found.high))
            sign, end = (1, low) if as_metric(metric).definition.better == "higher" else (-1, high)
            shortfall = -sign * (end if gate.prove else difference) - gate.margin
            values = f"{cell(found.value_a[i])} against {cell(found.value_b[i])} for {baseline}"
            margin = f", which is {cell(shortfall)} past the margin of {gate.margin}" * bool(gate.margin)
            result: Any = "passed" if (p_value < self.significance) == gate.prove else "failed"
            if math.isnan(difference):
                result, reason = self._if_undefined(group), f"the difference from {baseline} is undefined"
            elif math.isnan(p_value):
                result, reason = self._if_undefined(group), f"{values} cannot be tested"
            elif gate.prove:
                reason = f"{values} may be worse by {cell(max(-sign * end, 0.0))}{margin} ({p_phrase(p_value)})"
            else:
                reason = f"{values} is worse by {cell(-sign * difference)}{margin} (adjusted {p_phrase(p_value)})"
            figures = difference, low, high, -sign * gate.margin + 0.0, shortfall, p_value, int(found.n[i])
            yield Outcome(metric, group, condition, result, *figures, reason * (result != "passed"))

    def verdict(self) -> list[str]:
        """The answer, and a line for each failure: all the rows first, and then the groups that miss by most."""
        total, undefined = len(self.outcomes), sum(one.result == "undefined" for one in self.outcomes)
        lines = [f"FAILED: {quote(self.model)} fails {len(self.failures):,} of {counted(total, 'check')}."]
        if not self.failures:
            lines = [f"PASSED: {quote(self.model)} fails none of {counted(total, 'check')}."]
            if self.gate.baseline is not None and not self.gate.prove:
                lines.append("It is not shown to be worse than the baseline. To show that it is not, pass --prove.")
        for one in sorted(self.failures, key=_urgency):
            place = "over all rows" if one.group is None else f"in {self._place(one.group)}"
            lines.append(f"  {one.metric} {place}: {one.reason}.")
        if undefined:
            lines.append(f"Left unchecked in groups where the figure is undefined: {undefined:,}.")
        return lines

    def _place(self, group: Any) -> str:
        keys = group if len(self.request.by) > 1 else [group]
        return ", ".join(f"{key(name)} {quote(one)}" for name, one in zip(self.request.by, keys, strict=True))

    def statements(self) -> list[str]:
        return self.calls.statements(self.reports)

    def sections(self) -> list[Section]:
        shown = self.outcomes
        if len(shown) > 2 * MAX_ROWS:
            overall, groups = ([one for one in shown if (one.group is None) == wanted] for wanted in (True, False))
            shown = overall + sorted(groups, key=_urgency)[:MAX_ROWS]
        grouped, tested = bool(self.request.by), self.gate.baseline is not None
        value = f"{'value or difference' if tested else 'value'} ({level_text(self.request.confidence_level)} interval)"
        header = ["metric", *["group"] * grouped, "condition", "result", "n", value, *["p"] * tested]
        rows = [
            [
                one.metric,
                *["(all)" if one.group is None else key(group_name(one.group))] * grouped,
                *(one.condition, one.result, cell(one.n), with_interval(one.value, one.low, one.high)),
                *[p_text(one.p_value)] * tested,
            ]
            for one in shown
        ]
        parts: list[str | Table] = [Table(header, rows)]
        if len(shown) < len(self.outcomes):
            parts.append(f"Of the groups, only the {MAX_ROWS} worst are shown. --format csv lists them all.")
        return [
            Section("", ["\n".join(self.verdict())]),
            Section("Checks", parts),
            Section("Data", self.statements()),
            Section("Notes", self.calls.remarks()),
        ]


def _urgency(one: Outcome) -> tuple[bool, bool, float]:
    return one.group is not None, one.result != "failed", math.inf if math.isnan(one.shortfall) else -one.shortfall
