"""What a report says beside particular metrics."""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.metrics import losses
from rocsweep.metrics.definition import Note
from rocsweep.summaries.summary import Summary


def _reversed_scores(aucs: Floats, s: Summary, multiclass: bool) -> str | None:
    if not np.count_nonzero(aucs < 0.5):
        return None
    defined = ~np.isnan(aucs)
    n, positives, total = (sums.reshape(-1, len(aucs))[:, defined] for sums in (s.n, s.positives, s.total))
    sizes, share = n.max(axis=0), positives.sum() / total.sum()  # an average has a segment for each class
    auc, chance_error = np.average(aucs[defined], weights=sizes), max(12 * sizes.sum() * share * (1 - share), 1) ** -0.5
    if auc >= 0.5 - min(3 * chance_error, 0.2):
        return None
    fix = f"If they describe the other class, pass higher_is_positive={not s.spec.higher_is_positive}."
    if multiclass:
        fix = "Check the order of the columns, which labels= sets."
    return f"The AUC of {auc:.3f} is clearly under 0.5, so the scores rank the negatives first. {fix}"


def _amount(weight: float, s: Summary, noun: str) -> str:
    if s.weighted:
        return f"{noun.capitalize()}s with a total weight of {weight:.4g} were"
    return f"1 {noun} was" if weight == 1 else f"{weight:,.0f} {noun}s were"


def _certain_and_wrong(_values: Floats, s: Summary, multiclass: bool) -> str | None:
    sums = s.sums(losses.CERTAIN_AND_WRONG)
    if not (weight := float(sums[1].sum() if multiclass else sums.sum())):
        return None
    cost = "an infinite log loss" if s.spec.score_type == "logit" else "a log loss of 36.04, that of 2^-52"
    return f"{_amount(weight, s, 'observation')} certain and wrong. A probability of 0 for the true class has {cost}."


def _left_out(_values: Floats, s: Summary, _multiclass: bool) -> str | None:
    if not (weight := float(s.sums(losses.CERTAIN).sum())):
        return None
    return (
        f"{_amount(weight, s, 'prediction')} left out of the calibration fit, since a probability of exactly 0 or 1 "
        "has no logit."
    )


DIRECTION = Note(_reversed_scores)
CERTAIN_AND_WRONG = Note(_certain_and_wrong, (losses.CERTAIN_AND_WRONG,))
NO_LOGIT = Note(_left_out, (losses.CERTAIN,))
