"""Merge the rows that the metrics cannot tell apart, so that a replicate costs a few binomial draws."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.column import Column
from rocsweep.data.rows import Weighting, marked_rows
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.problem import BinaryProblem, Problem
from rocsweep.summaries.summary import ORDERED


def collapsed(problem: Problem, measured: Sequence[Measurement]) -> Problem:
    """A problem with the same bootstrap distribution for these metrics, and far fewer rows if that is possible."""
    if not isinstance(problem, BinaryProblem) or problem.clusters or problem.weighting.weights is not None:
        return problem
    spec = problem.spec
    if all(one.metric.definition.kind == "threshold" for one in measured):
        cells = measured[0].summaries[0].cells
        scores = np.array([spec.nobody, -spec.nobody])  # flagged, and not
        masses = np.array([[cells.tp[0], cells.fn[0]], [cells.fp[0], cells.tn[0]]])
        spec = replace(spec, dtype="float64")
    elif any(one.metric.needs & ORDERED for one in measured):
        tally = problem.view.ordering.tally
        if 2 * len(tally.scores) > min(tuning.FEW_UNITS, len(problem) // tuning.MIN_REPEATS):
            return problem
        scores, masses = tally.scores, np.array([tally.positive, tally.negative])
    else:
        return problem
    return with_counts(replace(problem, spec=spec), scores, masses)


def with_counts(problem: BinaryProblem, scores: Array, masses: Floats) -> BinaryProblem:
    """With these rows instead: `masses` counts the positives at each score, and then the negatives."""
    negative, entries = masses.nonzero()
    counts = masses[negative, entries]
    weighting = Weighting(None, counts, counts)
    rows = marked_rows(negative == 0, Column("y_score", scores[entries]), weighting)
    return replace(problem, rows=rows, weighting=weighting)
