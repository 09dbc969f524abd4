"""A plain sentence on what each figure means for this data."""

from typing import Any

from rocsweep.api.evaluate import evaluate
from rocsweep.cli.analysis import Analysis, ModelReport
from rocsweep.cli.findings import verdict
from rocsweep.metrics.metric import Metric, as_metric
from rocsweep.plot.style import percent
from rocsweep.results.display import cell
from rocsweep.results.estimate import Estimate

_SHARES = {
    "sensitivity": "It flags {} of the positives, and misses the other {}.",
    "specificity": "It leaves {} of the negatives alone, and wrongly flags the other {}.",
    "precision": "Of the cases it flags, {} are positive and {} are false alarms.",
    "npv": "Of the cases it does not flag, {} are negative and {} are missed positives.",
}
# These count moves in one direction, which a worse model can win, so they never call a model better.
_MOVES = {
    "nri_events": "The share of positives whose risk rose, less the share whose risk fell. Raising every risk would "
    "score 1 here, so read it beside nri_nonevents.",
    "nri_nonevents": "The share of negatives whose risk fell, less the share whose risk rose. Lowering every risk "
    "would score 1 here, so read it beside nri_events.",
    "nri": "The sum of nri_events and nri_nonevents {}. It counts every move alike, however small.",
}
_CONTRASTED = {
    "roc_auc": "At ranking positives ahead of negatives",
    "accuracy": "At classifying cases",
    "idi": "At setting the mean probability of the positives apart from that of the negatives",
}
_AGAINST_CHANCE = {
    "kappa": "Its agreement with the truth, where chance is 0 and perfect is 1,",
    "mcc": "The correlation between its flags and the truth, where chance is 0 and perfect is 1,",
}


def _without_a_model(name: str, prevalence: float) -> float:
    """The metric when every case is given the prevalence as its probability, and is flagged."""
    weights = [1 - prevalence, prevalence]
    return evaluate([0, 1], [float(prevalence)] * 2, name, sample_weight=weights, threshold=0)[name].value


def explain(metric: Metric, model: ModelReport, analysis: Analysis) -> str:
    """For several classes, or a metric with parameters, it is the metric's definition."""
    estimate, name = model.shown[metric], metric.name
    value = estimate.value
    if value != value:
        return "Undefined for these rows: see the notes."
    if model.report.labels is not None or metric.parameters:
        return metric.definition.meaning
    prevalence = analysis.prevalence
    if name in _SHARES:
        return _SHARES[name].format(percent(value), percent(1 - value))
    if name in _AGAINST_CHANCE:
        return f"{_AGAINST_CHANCE[name]} is {verdict(estimate, 0)} than chance."
    if name in ("brier", "log_loss"):
        constant = _without_a_model(name, prevalence)
        what = "squared error of its probabilities" if name == "brier" else "loss, which punishes confident mistakes,"
        return (
            f"The mean {what} is {verdict(estimate, constant, 'lower')} than the "
            f"{cell(constant)} of giving every case the same {percent(prevalence)}."
        )
    match name:
        case "roc_auc":
            return (
                f"It ranks a random positive ahead of a random negative {percent(value)} of the time, a tie counting "
                "as half. That is "
                f"{verdict(estimate, 0.5)} than tossing a coin."
            )
        case "average_precision":
            return (
                f"On average, {percent(value)} of the cases ranked with or above a positive are positive. "
                f"That is {verdict(estimate, prevalence)} than the {percent(prevalence)} of picking at random."
            )
        case "accuracy":
            baseline = model.default["baseline_accuracy"].value
            return (
                f"{percent(value)} accuracy is {verdict(estimate, baseline)} than always guessing the larger class, "
                f"which gets {percent(baseline)} right."
            )
        case "baseline_accuracy":
            return f"Calling every case {'positive' if prevalence > 0.5 else 'negative'} gets {percent(value)} right."
        case "balanced_accuracy":
            return (
                f"With both classes counting equally it gets {percent(value)} right, which is "
                f"{verdict(estimate, 0.5)} than the 50% of guessing."
            )
        case "f1":
            everyone = _without_a_model(name, prevalence)
            return (
                f"This blend of precision and sensitivity is {verdict(estimate, everyone)} than the {cell(everyone)} "
                "of flagging every case."
            )
    return metric.definition.meaning


def explain_contrast(estimate: Estimate[Any], new: str, old: str) -> str:
    """For `new` less `old`, going by the interval of that one difference."""
    if estimate.value != estimate.value:
        return "Undefined for these rows: see the notes."
    if estimate.metric in _MOVES:
        leaning = {"clearly better": f"clearly favours {new}", "clearly worse": f"clearly favours {old}"}
        return _MOVES[estimate.metric].format(leaning.get(verdict(estimate, 0), "favours neither model clearly"))
    if estimate.metric in _CONTRASTED:
        return f"{_CONTRASTED[estimate.metric]}, {new} is {verdict(estimate, 0)} than {old}."
    if (better := as_metric(estimate.metric).definition.better) == "neither":
        return "Neither a higher nor a lower value is better in itself."
    return f"By this metric, {new} is {verdict(estimate, 0, better)} than {old}."
