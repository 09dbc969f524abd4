"""The few sentences that open a report. "Clearly" always rests on an interval, or on a test adjusted for the others."""

from collections.abc import Iterator

import numpy as np

from rocsweep.cli.analysis import Analysis, ModelReport
from rocsweep.cli.wording import group_name, joined, level_text, p_phrase, quote, rounded_alike, with_interval
from rocsweep.metrics.metric import Metric
from rocsweep.results.display import cell, counted
from rocsweep.results.estimate import Estimate

_GUESSING = {"roc_auc": 0.5, "kappa": 0.0}  # the first that a model has says whether it beats guessing
# By metric: its ideal, and what the probabilities are when it is clearly below and above that.
_CALIBRATION = {
    "calibration_slope": (1, "are too extreme", "are too cautious"),
    "calibration_intercept": (0, "predict too many positives", "predict too few positives"),
    "ece": (0, "", "differ from how often it is right"),
}
_MOST_NAMED = 3


def findings(analysis: Analysis) -> list[str]:
    paragraphs = [_of_models(analysis), _of_guessing(analysis), _of_calibration(analysis)]
    paragraphs += [_of_classes(analysis), _of_groups(analysis)]
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def verdict(estimate: Estimate[float], reference: float, better: str = "higher") -> str:
    """How a figure stands to `reference`, going by its interval. It reads on with "than ..."."""
    sign = 1 if better == "higher" else -1
    if min(sign * (estimate.low - reference), sign * (estimate.high - reference)) > 0:
        return "clearly better"
    if max(sign * (estimate.low - reference), sign * (estimate.high - reference)) < 0:
        return "clearly worse"
    return "no better" if sign * (estimate.value - reference) <= 1e-12 else "not clearly better"


def _figure(estimate: Estimate[float]) -> str:
    return f"{estimate.metric} {with_interval(estimate.value, estimate.low, estimate.high)}"


def _of_models(analysis: Analysis) -> Iterator[str]:
    metric, leader, leads = analysis.headline, analysis.leader, analysis.leads
    if metric is None or np.isnan((best := leader.report[metric]).value):
        return
    if not leads:
        if str(metric) not in _GUESSING and analysis.request.metrics:
            yield f"{quote(leader.name)} has {_figure(best)}."
        return
    phrases = [
        f"{degree} than {joined(rivals)}"
        for degree, is_clear in {"clearly better": True, "not clearly better": False}.items()
        if (rivals := [quote(lead.rival) for lead in leads if lead.is_clear == is_clear])
    ]
    yield f"By {metric}, {quote(leader.name)} is {', but '.join(phrases)}."
    nearest, level = leads[0], level_text(analysis.request.confidence_level)
    gap, low, high = rounded_alike(nearest.gap, nearest.low, nearest.high)
    test = f"{'adjusted ' * (len(analysis.models) > 2)}{p_phrase(nearest.p_adjusted)}"
    sureness = f" ({level} interval {low} to {high}, {test})" * (nearest.low == nearest.low)
    yield f"It has {cell(best.value)}, and its lead over {quote(nearest.rival)} is {gap}{sureness}."


def _against_guessing(model: ModelReport) -> tuple[Estimate[float], float] | None:
    name = next((name for name in _GUESSING if name in model.default), None)
    return None if name is None else (model.default[name], _GUESSING[name])


def _of_guessing(analysis: Analysis) -> Iterator[str]:
    first = analysis.subject
    if (own := _against_guessing(first)) is None:
        return
    if np.isnan(own[0].value):
        yield f"These rows cannot show whether {quote(first.name)} beats guessing: its {own[0].metric} is undefined."
        return
    yield f"{quote(first.name)} is {verdict(*own)} than guessing: {_figure(own[0])}, where chance is {own[1]:g}."
    others: dict[str, list[str]] = {}
    for model in analysis.models:
        if model is not first and (found := _against_guessing(model)) and not np.isnan(found[0].value):
            others.setdefault(verdict(*found), []).append(quote(model.name))
    for degree, names in others.items():
        also = " too" * (degree == verdict(*own))
        yield f"{joined(names)} {'is' if len(names) == 1 else 'are'} {degree} than guessing{also}."
    if verdict(*own) == "clearly better" and "accuracy" in first.default:
        accuracy, baseline = first.default["accuracy"], first.default["baseline_accuracy"].value
        if (degree := verdict(accuracy, baseline)) != "clearly better":
            yield (
                f"But the accuracy of {quote(first.name)}, {cell(accuracy.value)}, is {degree} than the "
                f"{cell(baseline)} of always naming the commonest class."
            )


def _calibration_faults(model: ModelReport) -> list[str]:
    faults = []
    for name, estimate in (model.calibration or {}).items():
        ideal, below, above = _CALIBRATION[str(name)]
        if name == "calibration_slope" and estimate.high < 0:
            faults.append("point the wrong way")
        elif estimate.high < ideal or estimate.low > ideal:
            faults.append(below if estimate.high < ideal else above)
    return faults


def _of_calibration(analysis: Analysis) -> Iterator[str]:
    """Of the subject, or else of the first model that has probabilities."""
    if not (models := [model for model in dict.fromkeys([analysis.subject, *analysis.models]) if model.calibration]):
        return
    first, report = models[0], models[0].calibration
    assert report is not None
    subject = f"The probabilities of {quote(first.name)}{' for its top class' * (report.labels is not None)}"
    figures = ", ".join(_figure(estimate) for estimate in report.values() if not np.isnan(estimate.value))
    if faults := _calibration_faults(first):
        yield f"{subject} are not calibrated. They {' and '.join(faults)}: {figures}."
    elif any(np.isnan(estimate.low) for estimate in report.values()):
        yield f"These rows cannot show whether the probabilities of {quote(first.name)} are calibrated."
    else:
        yield f"{subject}{', other than exact 0 and 1,' * bool(report.notes)} show no clear miscalibration: {figures}."
    if names := [quote(model.name) for model in models[1:] if _calibration_faults(model)]:
        yield f"Those of {joined(names)} are not calibrated{' either' * bool(faults)}."


def _of_classes(analysis: Analysis) -> Iterator[str]:
    report = analysis.subject.default
    if report.class_entries is None or "sensitivity" not in report.per_class:
        return
    recalls = report.per_class["sensitivity"]
    if not np.isnan(recalls.value).all():
        worst = int(np.nanargmin(recalls.value))
        model, label = quote(analysis.subject.name), quote(report.labels[worst])
        yield f"The class that {model} misses most often in these rows is {label}: {_figure(recalls.at(worst))}."


def _of_groups(analysis: Analysis) -> Iterator[str]:
    metric, report = analysis.headline, analysis.subject.by_group
    if metric is None or report is None or len(report.groups) < 2 or metric.definition.scales_with_n:
        return
    values, tests = report[metric].value, analysis.group_contrasts
    order = [i for i in np.argsort(analysis.direction * values, kind="stable") if not np.isnan(values[i])]
    subject, count = quote(analysis.subject.name), counted(len(order), "group")
    if len(order) > 1 and tests is None:
        yield f"By {metric}, the weakest groups of {subject} are {_groups(analysis, metric, order[:_MOST_NAMED])}."
        yield "With no intervals, that may be chance."
    elif len(order) > 1 and tests is not None:
        is_weak = (tests.p_adjusted < 1 - tests.confidence_level) & (analysis.direction * tests.difference < 0)
        if weak := [i for i in order if is_weak[i]]:
            yield (
                f"By {metric}, {subject} is clearly weaker in {len(weak):,} of {count} than in the others: "
                f"{_groups(analysis, metric, weak)}."
            )
        else:
            yield f"By {metric}, none of the {count} is clearly weaker than the others for {subject}."
            yield f"The worst estimate is in {_groups(analysis, metric, order[:1])}."
    if undefined := len(values) - len(order):
        yield f"In {undefined:,} of {len(values):,} groups, {metric} is undefined."


def _groups(analysis: Analysis, metric: Metric, places: list[int]) -> str:
    report = analysis.subject.by_group
    assert report is not None
    each = ((report.groups[i], report[metric].at(i)) for i in places[:_MOST_NAMED])
    named = [f"{quote(group_name(group))} at {with_interval(one.value, one.low, one.high)}" for group, one in each]
    return joined(named + [""] * (len(places) - len(named)), _MOST_NAMED)
