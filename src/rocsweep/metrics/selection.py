"""Which metrics a call computes: those asked for, or the default ones."""

from collections.abc import Iterable
from typing import TypeAlias

from rocsweep.data.plan import Plan
from rocsweep.metrics.metric import Metric, MetricLike, as_metrics, metric, require_support

MetricsLike: TypeAlias = MetricLike | Iterable[MetricLike] | None

ROC_AUC, AVERAGE_PRECISION = metric("roc_auc"), metric("average_precision")
NET_BENEFIT = metric("net_benefit")
DEFAULT_METRICS = as_metrics(
    [
        *("roc_auc", "average_precision", "tp", "fp", "fn", "tn", "accuracy", "baseline_accuracy"),
        *("balanced_accuracy", "sensitivity", "specificity", "precision", "npv", "f1", "kappa", "mcc"),
        *("brier", "log_loss"),
    ]
)
DEFAULT_COLUMNS = as_metrics(
    ["tp", "fp", "fn", "tn", "flagged", "sensitivity", "specificity", "precision", "npv", "accuracy", "f1", "mcc"]
)
DIAGNOSTIC_METRICS = as_metrics(
    [
        *("prevalence", "accuracy", "sensitivity", "specificity", "precision", "npv"),
        *("lr_plus", "lr_minus", "diagnostic_odds_ratio"),
    ]
)


def choose_metrics(metrics: MetricsLike, plan: Plan) -> list[Metric]:
    """The metrics asked for, checked against the scores; or else the default ones that the scores support."""
    if metrics is not None:
        chosen = as_metrics(metrics)
        require_support(chosen, plan.spec, multiclass=plan.is_multiclass)
        for one in chosen if plan.multilabel else ():
            if one.definition.one_class_a_row:
                raise ValueError(f"{one} is for rows with one true class. For several labels, use recall_at_k.")
        return chosen
    if plan.spec.caveat == "ambiguous":  # leaving out the metrics that depend on the reading would hide the question
        plan.spec.require("The default report", "order")
    return [one for one in DEFAULT_METRICS if not one.unsupported(plan.spec)]
