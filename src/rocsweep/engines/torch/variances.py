"""The variances behind the analytic intervals: what `inference.influence` and `Sample.variance` give on the host."""

import torch
from torch import Tensor

from rocsweep.engines.torch.gather import term_of
from rocsweep.engines.torch.ranking import POSITIVE, SLOTS, View
from rocsweep.engines.torch.sums import running_sums, sums_by
from rocsweep.problems.measuring import Measurement

SUPPORTED = ("roc_auc", "gini", "average_precision", "brier", "log_loss")


def _running(masses: Tensor) -> Tensor:
    return running_sums(masses[None], whole=False)[0]


def _from_the_end(masses: Tensor) -> Tensor:
    return _running(masses.flip(0)).flip(0)


def _auc_slopes(view: View, auc: float) -> Tensor:
    """By slot and step, how far a unit of mass moves the value. These are DeLong's placements."""
    positive, tied, ahead = view.step_masses
    tp, fp = _running(positive), _running(tied + ahead)
    of_positives = (1 - (fp - tied / 2) / fp[-1] - auc) / tp[-1]
    return torch.stack([of_positives, *(((tp - share * positive) / tp[-1] - auc) / fp[-1] for share in (0.5, 1))])


def _precision_slopes(view: View, value: float) -> Tensor:
    """A row moves the precision of every positive at or below it."""
    positive, tied, ahead = view.step_masses
    tp = _running(positive)
    flagged = tp + _running(tied + ahead)
    precision, reach = tp / flagged, positive / flagged
    lowered = -_from_the_end(reach * precision)
    return torch.stack([precision - value + _from_the_end(reach * (1 - precision)), lowered, lowered]) / tp[-1]


def variance_of(view: View, measured: Measurement) -> float:
    """For a metric among `SUPPORTED`, whose value is defined."""
    name, value = measured.metric.name, float(measured.value[0])
    weights, counts, masses = view.weighting
    squares = masses if weights is None or masses is None else masses * weights
    observations = view.positive.new_ones((), dtype=torch.float64) if counts is None else counts
    sizes = torch.stack([(members * observations).sum() for members in (view.positive, ~view.positive)])
    if measured.metric.definition.kind == "probability":
        (need,) = measured.metric.needs
        slopes = (term_of(need, view.scores, view.positive, view.spec) - value) / float(measured.summaries[0].total[0])
        return _corrected((slopes.square_() if squares is None else slopes.square_() * squares).sum(), sizes.sum())
    by_step = view.step_masses
    if weights is not None and squares is not None:
        by_step = sums_by(view.row_slots, squares, by_step.numel(), whole=False).view(len(SLOTS), -1)
    if name == "average_precision":
        return _corrected((_precision_slopes(view, value).square_() * by_step).sum(), sizes.sum())
    auc, scale = ((value + 1) / 2, 2) if name == "gini" else (value, 1)
    by_slot = (_auc_slopes(view, auc).square_() * by_step).sum(1) * scale**2
    return _corrected(by_slot[POSITIVE], sizes[0]) + _corrected(by_slot[POSITIVE + 1 :].sum(), sizes[1])


def _corrected(squares: Tensor, observations: Tensor) -> float:
    n = float(observations)
    return float(squares) * n / (n - 1) if n > 1 else float("nan")
