"""Every metric by name. A row here gives a metric groups, intervals, streaming, docs and the law tests."""

from functools import partial
from math import inf
from operator import attrgetter
from typing import Any

from rocsweep.data import options
from rocsweep.metrics import (
    bounds,
    calibration_bins,
    counts,
    interval_facts,
    losses,
    multiclass,
    notes,
    ordinal,
    probability,
    ranking,
    sample_means,
    smooth_calibration,
)
from rocsweep.metrics.definition import MetricDef as D
from rocsweep.metrics.definition import Multiclass

UNIT, SIGNED, POSITIVE, ANY = (0.0, 1.0), (-1.0, 1.0), (0.0, inf), (-inf, inf)
POSITIVES, NEGATIVES, BOTH = ("positives",), ("negatives",), ("positives", "negatives")
MAX_BINS = 1_000_000

_rate = partial(options.number, low=0, high=1)
_inner_rate = partial(options.number, low=0, high=1, ends="()")
_above_zero = partial(options.number, low=0, ends="()")
_not_negative = partial(options.number, low=0, ends="[)")
_BINNING: dict[str, Any] = {
    "bins": partial(calibration_bins.read_bins, most=MAX_BINS),
    "strategy": partial(options.one_of, choices=("uniform", "quantile")),
}


def _span(name: str, value: Any) -> tuple[float, float]:
    if not hasattr(value, "__len__") or len(value) != 2 or _rate(name, value[0]) >= _rate(name, value[1]):
        raise ValueError(f"{name} must be a pair (a, b) with 0 <= a < b <= 1, but is {value!r}.")
    return float(value[0]), float(value[1])


def _one_span(fpr: Any = None, tpr: Any = None, **_: Any) -> None:
    if (fpr is None) == (tpr is None):
        raise ValueError("partial_auc needs one of fpr and tpr, as in rocsweep.metric('partial_auc', fpr=(0, 0.1)).")


def _count(name: str, better: Any, meaning: str, is_cell: bool = True) -> D:
    facts: dict[str, Any] = {"scales_with_n": True, "is_count": True, "is_cell": is_cell}
    return D(name, "threshold", attrgetter(name), POSITIVE, better, meaning, **facts)


def _smooth(name: str, meaning: str) -> D:
    facts: dict[str, Any] = {
        "checks": {"knots": smooth_calibration.read_knots},
        "divides_by": BOTH,
        "otherwise_undefined": smooth_calibration.why_undefined,
        "interval": interval_facts.SPLINE_GAP,
    }
    return D(name, "probability", getattr(smooth_calibration, name), UNIT, "lower", meaning, ("tally",), **facts)


def _whole(formula: Any, **facts: Any) -> Multiclass:
    return Multiclass(multiclass.of_cells(formula), **facts)


# fmt: off
CATALOGUE = (
    D("roc_auc", "ranking", ranking.roc_auc, UNIT, "higher",
      "The chance that a random positive outranks a random negative, with ties counting half.",
      ("pairs",), aliases=("c_statistic", "auroc"), divides_by=BOTH,
      symmetric=True, interval=interval_facts.TWO_SAMPLE, note=notes.DIRECTION),
    D("gini", "ranking", ranking.gini, SIGNED, "higher",
      "Twice the AUC less one (Somers' D), so that chance is 0.", ("pairs",), divides_by=BOTH,
      symmetric=True, interval=interval_facts.TWO_SAMPLE),
    D("mann_whitney_u", "ranking", ranking.mann_whitney_u, POSITIVE, "higher",
      "The number of positive-negative pairs in the right order, with ties counting half.",
      ("pairs",), divides_by=BOTH, scales_with_n=True, symmetric=True, interval=interval_facts.PAIR_COUNT),
    D("partial_auc", "ranking", ranking.partial_auc, (-inf, 1.0), "higher",
      "The ROC area over a span of fpr or of tpr; standardized, chance is 0.5 and perfect is 1 (McClish).",
      ("tally",), checks={"fpr": _span, "tpr": _span, "standardized": options.flag}, divides_by=BOTH,
      interval=interval_facts.PARTIAL_AREA, check_together=_one_span, bounds=bounds.monotone),
    D("average_precision", "ranking", ranking.average_precision, UNIT, "higher",
      "The mean, over the positives, of the precision at their score.", ("precision",), divides_by=POSITIVES,
      aliases=("auprc",), interval=interval_facts.PRECISION_AREA),
    D("pr_auc_trapezoid", "ranking", ranking.pr_auc_trapezoid, UNIT, "higher",
      "The trapezoid area under the precision-recall curve from (0, 1); it flatters tied scores.",
      ("tally",), divides_by=POSITIVES, interval=interval_facts.PRECISION_TRAPEZOIDS,
      bounds=bounds.precision_trapezoids),
    D("ks", "ranking", ranking.ks, UNIT, "higher",
      "The widest gap, in either direction, between the two classes' cumulative shares (Kolmogorov-Smirnov).",
      ("tally",), divides_by=BOTH, symmetric=True, interval=interval_facts.WIDEST_GAP, bounds=bounds.widest_gap),
    D("eer", "ranking", ranking.eer, UNIT, "lower",
      "The error rate at the point of the ROC curve where both kinds of error are equally likely.",
      ("tally",), divides_by=BOTH, symmetric=True, interval=interval_facts.SMOOTH, bounds=bounds.monotone),

    D("sensitivity_at_specificity", "operating point", ranking.sensitivity_at_specificity, UNIT, "higher",
      "The best sensitivity with at least this specificity; interpolate reads between thresholds.",
      ("tally",), checks={"specificity": _rate, "interpolate": options.flag}, divides_by=BOTH,
      interval=interval_facts.AT_SPECIFICITY, bounds=bounds.monotone),
    D("specificity_at_sensitivity", "operating point", ranking.specificity_at_sensitivity, UNIT, "higher",
      "The best specificity with at least this sensitivity; interpolate reads between thresholds.",
      ("tally",), checks={"sensitivity": _rate, "interpolate": options.flag}, divides_by=BOTH,
      interval=interval_facts.AT_SENSITIVITY, bounds=bounds.monotone),
    D("precision_at_recall", "operating point", ranking.precision_at_recall, UNIT, "higher",
      "The best precision with at least this recall.", ("tally",), checks={"recall": _rate}, divides_by=POSITIVES,
      interval=interval_facts.AT_RECALL, bounds=bounds.monotone),
    D("recall_at_precision", "operating point", ranking.recall_at_precision, UNIT, "higher",
      "The best recall with at least this precision, or 0 if no threshold is that precise.",
      ("tally",), checks={"precision": _rate}, divides_by=POSITIVES, interval=interval_facts.AT_PRECISION,
      bounds=bounds.monotone),
    D("tpr_at_fpr", "operating point", ranking.tpr_at_fpr, UNIT, "higher",
      "The best true positive rate with at most this false positive rate.",
      ("tally",), checks={"fpr": _rate}, divides_by=BOTH, interval=interval_facts.AT_FPR, bounds=bounds.monotone),
    D("max_f1", "operating point", ranking.max_f1, UNIT, "higher", "The highest F1 at any threshold.",
      ("tally",), divides_by=POSITIVES, interval=interval_facts.BEST_F1, bounds=bounds.monotone),
    D("min_dcf", "operating point", ranking.min_dcf, UNIT, "lower",
      "The least detection cost at any threshold, over that of the better constant decision.",
      ("tally",), checks={"p_target": _inner_rate, "c_miss": _above_zero, "c_fa": _above_zero}, divides_by=BOTH,
      interval=interval_facts.LEAST_COST, bounds=bounds.monotone),

    D("precision_at_k", "top of the list", ranking.precision_at_k, UNIT, "higher",
      "The positives among the first k, divided by k even in a shorter list.",
      ("tally",), checks={"k": _above_zero}, interval=interval_facts.TOP_K, bounds=bounds.monotone),
    D("recall_at_k", "top of the list", ranking.recall_at_k, UNIT, "higher",
      "The share of the positives that are among the first k.",
      ("tally",), checks={"k": _above_zero}, divides_by=POSITIVES, interval=interval_facts.SMOOTH,
      bounds=bounds.monotone),
    D("ndcg", "top of the list", ranking.ndcg, UNIT, "higher",
      "The sum of 1 / log2(rank + 1) over the positives in the first k, as a share of the most possible.",
      ("tally",), checks={"k": _above_zero}, divides_by=POSITIVES, interval=interval_facts.TOP_K_GAIN,
      bounds=bounds.monotone),
    D("reciprocal_rank", "top of the list", ranking.reciprocal_rank, UNIT, "higher",
      "One over the rank of the first positive.", ("tally",), divides_by=POSITIVES, bounds=bounds.monotone),
    D("lift", "top of the list", ranking.lift, POSITIVE, "higher",
      "The precision in this top fraction of the list, over the prevalence.",
      ("tally",), checks={"fraction": partial(_rate, ends="(]")}, divides_by=POSITIVES, interval=interval_facts.SMOOTH,
      bounds=bounds.monotone),

    _count("tp", "higher", "Positives that are flagged."),
    _count("fp", "lower", "Negatives that are flagged."),
    _count("fn", "lower", "Positives that are missed."),
    _count("tn", "higher", "Negatives that are not flagged."),
    D("accuracy", "threshold", counts.accuracy, UNIT, "higher", "The share classified correctly.",
      proportion=lambda c: (c.tp + c.tn, c.fp + c.fn),
      multiclass=_whole(multiclass.accuracy, proportion=lambda c: (c.tp, c.fn)), symmetric=True, mcnemar=(0, 1)),
    D("top_k_accuracy", "threshold", sample_means.top_k_of_two, UNIT, "higher",
      "The share whose true class is among the k highest scores, with ties averaged.",
      checks={"k": options.whole_number}, multiclass=Multiclass(specialized=sample_means.top_k_of_several),
      symmetric=True, one_class_a_row=True),
    D("baseline_accuracy", "threshold", counts.baseline_accuracy, UNIT, "neither",
      "The accuracy of always guessing the larger class.",
      multiclass=_whole(multiclass.baseline_accuracy), symmetric=True, interval=interval_facts.LARGER_CLASS),
    D("balanced_accuracy", "threshold", counts.balanced_accuracy, UNIT, "higher",
      "The mean of the classes' recalls, so that a small class counts as much as a large one.",
      divides_by=BOTH, multiclass=_whole(multiclass.balanced_accuracy), symmetric=True,
      interval=interval_facts.MEAN_RECALL),
    D("sensitivity", "threshold", counts.sensitivity, UNIT, "higher", "The share of the positives that are flagged.",
      aliases=("recall", "tpr"), divides_by=POSITIVES, proportion=lambda c: (c.tp, c.fn),
      zero_division=True, mcnemar=(1,)),
    D("specificity", "threshold", counts.specificity, UNIT, "higher",
      "The share of the negatives that are not flagged.", divides_by=NEGATIVES, proportion=lambda c: (c.tn, c.fp),
      mcnemar=(0,)),
    D("precision", "threshold", counts.precision, UNIT, "higher",
      "The share of the flagged that are positive; prevalence restates it for another population.",
      aliases=("ppv",), checks={"prevalence": _inner_rate}, divides_by=("flagged", *BOTH),
      proportion=lambda c: (c.tp, c.fp), zero_division=True),
    D("npv", "threshold", counts.npv, UNIT, "higher",
      "The share of the unflagged that are negative; prevalence restates it for another population.",
      checks={"prevalence": _inner_rate}, divides_by=("unflagged", *BOTH), proportion=lambda c: (c.tn, c.fn)),
    D("fpr", "threshold", counts.fpr, UNIT, "lower", "The share of the negatives that are flagged.",
      divides_by=NEGATIVES, proportion=lambda c: (c.fp, c.tn), mcnemar=(0,)),
    D("fnr", "threshold", counts.fnr, UNIT, "lower", "The share of the positives that are missed.",
      divides_by=POSITIVES, proportion=lambda c: (c.fn, c.tp), mcnemar=(1,)),
    D("f1", "threshold", counts.f1, UNIT, "higher", "The harmonic mean of precision and recall.", aliases=("dice",),
      divides_by=("positives", "flagged"), zero_division=True, interval=interval_facts.RISES_WITH_JACCARD),
    D("fbeta", "threshold", counts.fbeta, UNIT, "higher",
      "The harmonic mean of precision and recall, with recall counting beta times as much.",
      checks={"beta": partial(options.number, low=0)}, divides_by=("positives", "flagged"), zero_division=True),
    D("kappa", "threshold", ordinal.kappa_of_two, SIGNED, "higher",
      "Agreement beyond chance, as a share of the most possible (Cohen); weights is linear or quadratic in distance.",
      checks={"weights": partial(options.one_of, choices=ordinal.POWERS)},
      divides_by=BOTH, multiclass=Multiclass(specialized=ordinal.kappa_of_several), symmetric=True),
    D("mcc", "threshold", counts.mcc, SIGNED, "higher",
      "The correlation between the truth and the prediction (Matthews).",
      divides_by=(*BOTH, "flagged", "unflagged"), multiclass=_whole(counts.mcc), symmetric=True, zero_division=True),
    D("jaccard", "threshold", counts.jaccard, UNIT, "higher",
      "The true positives as a share of all that are positive or flagged.", aliases=("iou",),
      divides_by=("positives", "flagged"), proportion=lambda c: (c.tp, c.fp + c.fn), zero_division=True),
    D("youden", "threshold", counts.youden, SIGNED, "higher", "Sensitivity plus specificity less one.",
      divides_by=BOTH, symmetric=True),
    D("topleft_distance", "threshold", counts.topleft_distance, (0.0, 2**0.5), "lower",
      "The distance from the ROC point to the perfect corner.", divides_by=BOTH, symmetric=True),
    D("lr_plus", "threshold", counts.lr_plus, POSITIVE, "higher",
      "The factor by which a flag raises the odds of being positive.", divides_by=(*BOTH, "fp"),
      interval=interval_facts.RATIO),
    D("lr_minus", "threshold", counts.lr_minus, POSITIVE, "lower",
      "The factor by which no flag changes the odds of being positive.", divides_by=(*BOTH, "tn"),
      interval=interval_facts.RATIO),
    D("diagnostic_odds_ratio", "threshold", counts.diagnostic_odds_ratio, POSITIVE, "higher",
      "The odds of a flag among positives, over its odds among negatives.", divides_by=("fp", "fn"),
      interval=interval_facts.RATIO),
    D("prevalence", "threshold", counts.prevalence, UNIT, "neither", "The share that is positive.",
      proportion=lambda c: (c.positives, c.negatives)),
    _count("flagged", "neither", "How many are flagged.", is_cell=False),
    D("flagged_rate", "threshold", counts.flagged_rate, UNIT, "neither", "The share that is flagged.",
      proportion=lambda c: (c.flagged, c.unflagged)),
    D("cost", "threshold", counts.cost, POSITIVE, "lower",
      "The total cost, given the cost of one false positive and of one false negative.",
      checks={"fp": _not_negative, "fn": _not_negative}, scales_with_n=True),
    D("net_benefit", "threshold", counts.net_benefit, (-inf, 1.0), "higher",
      "True positives less false positives weighed by the threshold's odds, per observation (Vickers).",
      uses_risk=True, otherwise_undefined="the threshold is not a risk below 1"),
    D("net_benefit_all", "threshold", counts.net_benefit_all, (-inf, 1.0), "neither",
      "The net benefit of flagging everyone.",
      uses_risk=True, otherwise_undefined="the threshold is not a risk below 1"),
    D("standardized_net_benefit", "threshold", counts.standardized_net_benefit, (-inf, 1.0), "higher",
      "The net benefit as a share of the most possible, which is the prevalence.",
      uses_risk=True, divides_by=POSITIVES, otherwise_undefined="the threshold is not a risk below 1"),

    D("brier", "probability", losses.brier, UNIT, "lower",
      "The mean squared error of the probabilities; summed over three classes or more, it reaches 2.",
      (losses.SQUARED_ERROR,), multiclass=Multiclass(multiclass.brier, (losses.ROW_SQUARED_ERROR,), (0.0, 2.0)),
      symmetric=True),
    D("scaled_brier", "probability", losses.scaled_brier, (-inf, 1.0), "higher",
      "One less the Brier score over that of always predicting the prevalence; above 0 beats it.",
      (losses.SQUARED_ERROR,), aliases=("ipa",), divides_by=BOTH, symmetric=True,
      interval=interval_facts.RELATIVE_BRIER,
      multiclass=Multiclass(multiclass.scaled_brier, (losses.ROW_SQUARED_ERROR,))),
    D("log_loss", "probability", losses.log_loss, POSITIVE, "lower",
      "The mean negative natural log of the probability given to the true class.",
      (losses.LOG_LOSS,), multiclass=Multiclass(multiclass.log_loss),
      symmetric=True, interval=interval_facts.LOG_LOSS, note=notes.CERTAIN_AND_WRONG),
    D("normalized_entropy", "probability", losses.normalized_entropy, POSITIVE, "lower",
      "Log loss over that of always predicting the prevalence; under 1 beats it.",
      (losses.LOG_LOSS,), divides_by=BOTH, multiclass=Multiclass(multiclass.normalized_entropy),
      symmetric=True, interval=interval_facts.RELATIVE_LOG_LOSS, note=notes.CERTAIN_AND_WRONG),
    D("ece", "probability", probability.ece, UNIT, "lower",
      "The mean gap between predicted and observed rates over bins; for several classes, of the top label.",
      ("tally",), checks=_BINNING, check_together=calibration_bins.require_one_rule, interval=interval_facts.BINNED,
      multiclass=Multiclass(view="top_label", per_class=False)),
    D("classwise_ece", "probability", probability.ece, UNIT, "lower",
      "The mean, over the classes, of the ece of each class's probabilities against the rest.",
      ("tally",), checks=_BINNING, check_together=calibration_bins.require_one_rule, interval=interval_facts.BINNED),
    _smooth("ici", "The mean gap between the probabilities and a smooth calibration curve (Austin and Steyerberg)."),
    _smooth("e50", "The median of the gaps to a smooth calibration curve."),
    _smooth("e90", "The 90th percentile of the gaps to a smooth calibration curve."),
    _smooth("emax", "The largest of the gaps to a smooth calibration curve."),
    D("calibration_intercept", "probability", probability.calibration_intercept, ANY, "neither",
      "The shift of the logits that fits best; 0 is ideal, and above 0 the probabilities are too low.",
      ("tally",), divides_by=BOTH, otherwise_undefined="the fit does not settle", note=notes.NO_LOGIT,
      interval=interval_facts.FITTED_INTERCEPT),
    D("calibration_slope", "probability", probability.calibration_slope, ANY, "neither",
      "The slope of a logistic fit on the logits; 1 is ideal, and under 1 the probabilities are too extreme.",
      ("tally",), divides_by=BOTH, otherwise_undefined="the scores of the two classes do not overlap",
      note=notes.NO_LOGIT, interval=interval_facts.FITTED_SLOPE),
    D("spiegelhalter_z", "probability", probability.spiegelhalter_z, ANY, "neither",
      "The Brier score less what calibrated probabilities would give, in standard errors; 0 is ideal.",
      ("tally",), scales_with_n=True, symmetric=True, interval=interval_facts.Z_SCORE,
      otherwise_undefined="every probability is 0, 0.5 or 1", is_test_statistic=True),
    D("observed_expected", "probability", losses.observed_expected, POSITIVE, "neither",
      "The positives over the sum of the probabilities; 1 is ideal.",
      (losses.PROBABILITY,), otherwise_undefined="the probabilities sum to zero", interval=interval_facts.EVENT_COUNT),
    D("discrimination_slope", "probability", losses.discrimination_slope, SIGNED, "higher",
      "The mean probability of the positives less that of the negatives.", (losses.PROBABILITY,), divides_by=BOTH,
      interval=interval_facts.CLASS_MEANS),
    D("miscalibration", "probability", probability.miscalibration, UNIT, "lower",
      "The part of the Brier score that isotonic recalibration would remove.", (losses.SQUARED_ERROR, "tally"),
      symmetric=True, interval=interval_facts.ISOTONIC),
)
# fmt: on

BY_NAME = {name: definition for definition in CATALOGUE for name in (definition.name, *definition.aliases)}
