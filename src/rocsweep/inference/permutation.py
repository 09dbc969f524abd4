"""Tests that swap the two models' predictions, row by row or cluster by cluster."""

from dataclasses import replace

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.column import Column
from rocsweep.data.rows import marked_rows
from rocsweep.inference import draws
from rocsweep.inference.engine import Engine
from rocsweep.inference.influence import by_row
from rocsweep.inference.proportions import require_plain_rows
from rocsweep.inference.settings import Settings
from rocsweep.inference.units import Units
from rocsweep.metrics.definition import Kind
from rocsweep.metrics.metric import Metric
from rocsweep.problems.problem import BinaryProblem, MulticlassProblem, Problem, View

# The metrics whose difference rests on who got which rows right: the classes counted, and the sign.
_MCNEMAR = {
    "accuracy": ([0, 1], 1),
    "sensitivity": ([1], 1),
    "specificity": ([0], 1),
    "fnr": ([1], -1),
    "fpr": ([0], -1),
}


def discordant(a: Problem, b: Problem, metric: Metric) -> tuple[int, int]:
    """For McNemar's test: the observations that raise the difference, and those that lower it."""
    if metric.name not in _MCNEMAR or (isinstance(a, MulticlassProblem) and metric.name != "accuracy"):
        raise ValueError(
            f'method="mcnemar" compares which rows two models get right, so it is for {", ".join(_MCNEMAR)} '
            f'(only accuracy with several classes), but the metric is {metric}. Pass metric="accuracy", or '
            'method="auto".'
        )
    require_plain_rows(a, "mcnemar")
    (classes, sign), truth, counts = _MCNEMAR[metric.name], a.class_codes(), a.weighting.counts
    lead = sign * ((_predicted(a) == truth).view(np.int8) - (_predicted(b) == truth).view(np.int8))
    if len(classes) == 1:
        lead *= truth == classes[0]
    up, down = (int(np.count_nonzero(rows) if counts is None else counts[rows].sum()) for rows in (lead > 0, lead < 0))
    return up, down


def _predicted(problem: Problem) -> Array:
    if isinstance(problem, MulticlassProblem):
        return problem.predicted
    return problem.spec.flagged(problem.views("threshold")[0].rows.scores)


def permuted_differences(a: Problem, b: Problem, metric: Metric, settings: Settings) -> tuple[float, Floats]:
    """The difference as it is, and under permutations. Both models' rows are sorted once, together."""
    both = _joined(a, b, metric)
    weights, counts, masses = both.weighting
    if a.clusters is not None:
        size, codes = len(a.clusters.classes), a.clusters.codes.astype(np.int64)
        units = Units(2 * size, masses, clusters=np.concatenate([codes, codes + size]))
    else:
        units = Units(len(both), weights, counts=None if counts is None else counts.astype(np.int64))
    units = replace(units, poisson=units.counts is None and units.size >= 2 * tuning.POISSON_UNITS)
    engine = Engine(units, settings)
    statistic = engine.statistic(both, [metric])

    def difference(draw: draws.Draw) -> Floats:
        mirrored = replace(draw, offsets=lambda unit: draw.offsets((unit + units.size // 2) % units.size))
        return np.asarray(statistic(draw)[0, 0] - statistic(mirrored)[0, 0])

    unswapped = np.repeat([1, 0], units.size // 2) * (1 if units.counts is None else units.counts)
    observed = difference(draws.Draw.of_matrix(unswapped[:, None], sized=True))
    return float(observed[0]), engine.replicates(difference, draws.swapped)


def _joined(a: Problem, b: Problem, metric: Metric) -> Problem:
    """The rows twice over, with the two models' scores on a scale that they share."""
    both, kind = a.take(np.tile(np.arange(len(a)), 2)), metric.definition.kind
    spec = replace(a.spec, dtype="float64")
    if kind == "threshold" and isinstance(both, MulticlassProblem):
        return replace(both, scores=Column("y_score", np.concatenate([_predicted(a), _predicted(b)])))
    if kind == "threshold":
        scores = np.where(np.concatenate([_predicted(a), _predicted(b)]), spec.nobody, -spec.nobody)
    elif kind == "probability" and (a.spec == b.spec or spec.score_type == b.spec.score_type == "logit"):
        # As they are: turned into float64 probabilities, their log loss would be clipped at another place.
        scores, spec = np.concatenate([_scores(a), _scores(b)]), a.spec
    elif kind == "probability":
        scores = np.vstack([_probabilities(p, clipped="log_loss" in metric.needs) for p in (a, b)])
        spec = replace(spec, score_type="probability", higher_is_positive=True)
    else:
        scores = np.vstack([_depths(p, kind) for p in (a, b)])
        spec = replace(spec, score_type="score", higher_is_positive=False)
    if isinstance(both, BinaryProblem):
        rows = marked_rows(both.positive, Column("y_score", scores.ravel()), both.weighting)
        return replace(both, rows=rows, spec=spec)
    assert isinstance(both, MulticlassProblem)
    return replace(both, scores=Column("y_score", scores), spec=spec)


def _scores(problem: Problem) -> Floats:
    values = (
        problem.scores.values if isinstance(problem, MulticlassProblem) else problem.views("probability")[0].rows.scores
    )
    return np.asarray(values, np.float64)


def _probabilities(problem: Problem, *, clipped: bool) -> Floats:
    """By row and view. The log loss clips each model's by its own dtype."""
    values = np.column_stack([view.spec.probabilities(view.rows.scores) for view in problem.views("probability")])
    return np.clip(values, problem.spec.epsilon, 1 - problem.spec.epsilon) if clipped else values


def _depths(problem: Problem, kind: Kind) -> Floats:
    """By row and view, how far down the list each score is. Ranking metrics see nothing else."""
    pooled = problem.pooled_view(kind)
    depths = np.array([_depth(view) for view in ([pooled] if pooled else problem.views(kind))])
    return depths.reshape(-1, len(problem)).T


def _depth(view: View) -> Floats:
    masses = view.ordering.tally.positive + view.ordering.tally.negative
    return by_row(view.ordering, np.cumsum(masses) - masses / 2)
