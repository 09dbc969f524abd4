"""Each row's influence on a metric: the slope of the value in that row's share of the mass.

The metrics here get their variance with no resampling. Any other metric gets it from the bootstrap.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.influence import count_pairs, place_rows, pull_precision
from rocsweep.metrics import multiclass
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.metrics.metric import Metric
from rocsweep.metrics.ranking import average_precision, roc_auc
from rocsweep.problems.measuring import Measurement, measure
from rocsweep.problems.problem import BinaryProblem, MulticlassProblem, Problem, View
from rocsweep.sorting.ordering import Ordering
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.summary import ConfusionCounts, Need, Summary
from rocsweep.summaries.terms import TERMS

STEP = 1e-5  # of a numerical slope, relative to the count that it moves


def measure_in_order(problem: Problem, metric: Metric) -> Measurement:
    """`measure`, leaving the order for `placements`. The plain AUC is spared the tally, which takes longer."""
    plain = problem.groups is None and problem.weighting.total_weights is None and len(problem) < 1 << 31
    if not (plain and metric.name in AREAS and isinstance(problem, BinaryProblem)):
        return measure(problem, [metric], keep_order=True)[0]
    hits, twice = count_pairs(problem.view.ordering.scores, problem.view.ordering.positive)
    positives, negatives, pairs, unused = np.array([[hits], [len(problem) - hits], [twice / 2], [np.nan]])
    ranks = RankSums(pairs, positives * negatives, unused)
    return Measurement(metric, [Summary(problem.spec, positives, negatives, ranks=ranks)])


def placement_lines(auc: float, positives: float, negatives: float) -> Floats:
    """For each class, from the other class's mass above a row to its placement value less the AUC."""
    return np.array([[1 / positives, -auc], [-1 / negatives, 1 - auc]])


def placements(view: View, summary: Summary, scale: float = 1.0) -> Floats:
    """On `scale` times the AUC: DeLong's placement values, centred and divided by their class's share."""
    positives, negatives = summary.positives[0], summary.negatives[0]
    lines = placement_lines(roc_auc(summary)[0], positives, negatives)
    lines *= scale * (summary.total[0] / np.array([[negatives], [positives]]))
    order, influence = view.ordering, np.empty(len(view.rows))
    place_rows(order.scores, order.positive, order.weights, order.rows, lines, influence)
    return influence


def _on_pairs(view: View, summary: Summary) -> Floats:
    """The class sizes are taken as given: a count of pairs means nothing without them."""
    return placements(view, summary, summary.positives[0] * summary.negatives[0])


def _on_average_precision(view: View, summary: Summary) -> Floats:
    order, influence = view.ordering, np.empty(len(view.rows))
    value = average_precision(summary)[0]
    pull_precision(
        order.scores, order.positive, order.rows, order.tally.positive, *order.tally.running, value, influence
    )
    return influence


def _of_terms(view: View, need: Need, finish: Callable[[Floats, Mask], Floats]) -> Floats:
    influence = np.empty(len(view.rows))

    def fill(block: slice) -> None:
        positive, scores, _ = view.rows.block(block)
        influence[block] = finish(TERMS[need](scores, positive, view.spec), positive)

    threads.run_blocks(fill, len(influence))
    return influence


def _on_mean(need: Need) -> Callable[[View, Summary], Floats]:
    def influence(view: View, summary: Summary) -> Floats:
        mean = (sum(summary.sums[need]) / summary.total)[0]
        return _of_terms(view, need, lambda terms, _: terms - mean)

    return influence


def _on_discrimination_slope(view: View, summary: Summary) -> Floats:
    masses = np.concatenate([summary.negatives, summary.positives])
    means, slopes = np.concatenate(summary.sums["probability"][::-1]) / masses, summary.total / masses * [-1, 1]
    return _of_terms(view, "probability", lambda p, marks: (p - means[marks * 1]) * slopes[marks * 1])


INFLUENCES: dict[str, Callable[[View, Summary], Floats]] = {
    "roc_auc": placements,
    "gini": lambda view, summary: placements(view, summary, 2.0),
    "mann_whitney_u": _on_pairs,
    "average_precision": _on_average_precision,
    "brier": _on_mean("squared_error"),
    "log_loss": _on_mean("log_loss"),
    "discrimination_slope": _on_discrimination_slope,
}
AREAS = ("roc_auc", "gini", "mann_whitney_u")  # the AUC in three units
TWO_SAMPLES = (*AREAS, "discrimination_slope")  # their influences sum to zero within each class


def cell_numbers(flagged: Mask, positive: Mask) -> Array:
    """Each row's place in `ConfusionCounts`."""
    return np.asarray(3 - 2 * flagged.view(np.uint8) - positive.view(np.uint8))


def by_row(order: Ordering, by_entry: Array) -> Array:
    """A value for each entry of the tally, as one for each row."""
    values = np.empty(len(order.rows), by_entry.dtype)
    values[order.rows] = by_entry[np.cumsum(np.append(False, order.scores[1:] != order.scores[:-1]))]
    return values


def on_all_classes(problem: MulticlassProblem, one: Measurement, by_class: Callable[[int], Floats]) -> Floats:
    """The influence on a multiclass value. `by_class(k)` is that on class k against the rest."""
    kind, classes = one.metric.definition.kind, range(len(one.summaries))
    if kind == "threshold":
        return _on_confusion(problem, one)
    if one.metric.name == "log_loss":  # only the true class's term counts
        terms = (_of_terms(view, "log_loss", np.multiply) for view in problem.views(kind))
        return np.asarray(sum(terms) - one.value[0])
    if one.metric.name == "brier":
        return np.asarray(sum(map(by_class, classes)))
    if one.pooled is not None and (pooled := problem.pooled_view(kind)):
        return np.asarray(INFLUENCES[one.metric.name](pooled, one.pooled).reshape(len(classes), -1).mean(axis=0))
    if one.average == "macro":
        return np.asarray(sum(map(by_class, classes)) / len(classes))
    shares = [summary.positives[0] / summary.total[0] for summary in one.summaries]
    within = sum(shares[k] * by_class(k) for k in classes if shares[k])
    return np.asarray(within + one.per_class[problem.truth, 0] - one.value[0])  # a row also weighs its class


def _on_confusion(problem: MulticlassProblem, one: Measurement) -> Floats:
    """A row is a true negative for every class but its own and the one predicted."""
    cells = np.array(multiclass.class_cells(one.summaries))[..., 0]
    total, slopes = cells[:, 0].sum(), np.zeros(cells.size)
    for part in threads.slices(cells.size, 256):
        moves = STEP * cells.ravel()[:, None] * np.eye(cells.size, part.stop - part.start, -part.start)
        up, down = (_value_of_cells(one, cells[..., None] + sign * moves.reshape(*cells.shape, -1)) for sign in (1, -1))
        with ignore_float_errors():
            slopes[part] = np.where(cells.ravel()[part] > 0, (up - down) / (2 * STEP) * total / cells.ravel()[part], 0)
    tp, fp, fn, tn = slopes.reshape(cells.shape)
    mean = (slopes * (cells.ravel() / total)).sum() - tn.sum()
    truth, predicted = problem.truth, problem.predicted
    return np.asarray(np.where(truth == predicted, (tp - tn)[truth], (fn - tn)[truth] + (fp - tn)[predicted]) - mean)


def _value_of_cells(one: Measurement, cells: Floats) -> Floats:
    by_class = [ConfusionCounts(*cells[:, k]) for k in range(cells.shape[1])]
    spec = one.summaries[0].spec
    return replace(one, summaries=[Summary(spec, c.positives, c.negatives, c) for c in by_class]).value
