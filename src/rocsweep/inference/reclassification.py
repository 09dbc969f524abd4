"""`reclassification`: whose risk a new model moves, and whether it moves the right way."""

import numpy as np

from rocsweep.arrays import Array, Data, Floats
from rocsweep.inference.intervals import Interval
from rocsweep.inference.sampling import Sample, require_clusters
from rocsweep.inference.scored import Scored
from rocsweep.inference.spreads import DELTA
from rocsweep.inputs import options
from rocsweep.inputs.labels import PosLabel
from rocsweep.inputs.reading import ScoreType, read_thresholds
from rocsweep.metrics.counts import quietly
from rocsweep.problems.arguments import Missing, read_problems, require_binary
from rocsweep.problems.problem import BinaryProblem
from rocsweep.results.comparison import Reclassification
from rocsweep.results.estimate import Estimate
from rocsweep.undefined import warn

MAX_CUTOFFS = 1000
_EVENTS, _NONEVENTS, _BOTH = (0, 1), (-1, 0), (-1, 1)  # the signs of the two classes' mean moves


def reclassification(
    y_true: Data,
    new_score: Data,
    old_score: Data,
    *,
    cutoffs: Data = None,
    confidence_level: float = 0.95,
    cluster: Data = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data = None,
    counts: Data = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
) -> Reclassification:
    """The integrated discrimination improvement and the net reclassification improvement of a new model.

    The IDI is the events' mean rise in risk less the non-events'. The NRI is the events' net share that moves up
    plus the non-events' net share that moves down. Any change is a move, unless `cutoffs` cut the risks into
    categories; a risk equal to a cutoff is in the higher one. The scores must be probabilities or logits.

    >>> moved = reclassification([0, 0, 1, 1], [0.1, 0.5, 0.7, 0.9], [0.3, 0.4, 0.5, 0.6])
    >>> round(moved.idi.value, 3), moved.nri.value
    (0.3, 1.0)
    """
    level = options.confidence_level(confidence_level)
    problems = read_problems(
        y_true,
        {"new_score": new_score, "old_score": old_score},
        cluster=cluster,
        pos_label=pos_label,
        higher_is_positive=higher_is_positive,
        sample_weight=sample_weight,
        counts=counts,
        missing=missing,
        score_type="probability" if score_type == "auto" else score_type,
    )
    new, old = (require_binary(problem, "reclassification") for problem in problems)
    return reclassify_problems(new, old, cutoffs, level)


def reclassify_problems(
    new: BinaryProblem, old: BinaryProblem, cutoffs: Data = None, level: float = 0.95
) -> Reclassification:
    """For two problems from one call of `read_problems`."""
    require_clusters(new)
    if others := [one.reading.score_type for one in (new, old) if not one.reading.has_probabilities]:
        raise ValueError(
            f'score_type must be "probability" or "logit", since risks are compared, but is {others[0]!r}.'
        )
    sample = Sample(new, new.view)
    rise = new.reading.probabilities(new.rows.scores) - old.reading.probabilities(old.rows.whole().scores)
    table = edges = None
    if cutoffs is None:  # the scores themselves, since the risks of large logits round to the same number
        up, down = new.rows.scores > old.rows.scores, new.rows.scores < old.rows.scores
        moves = (up * 1.0 - down) * (1 if new.reading.higher_is_positive else -1)
    else:
        (edges, after), (_, before) = _categories(new, cutoffs), _categories(old, cutoffs)
        moves, size = np.sign(after - before).astype(float), len(edges) + 1
        table = np.bincount((sample.positive * size + before) * size + after, sample.masses, 2 * size * size)
        table = table.reshape(2, size, size).astype(np.int64 if sample.weights is None else np.float64)
    if sample.units.min() < 2:
        lacking = "events" if sample.units[1] < 2 else "non-events"
        warn(f"Some figures are undefined, and so NaN, because there are no {lacking}, or only one or one cluster.")
    return Reclassification(
        _net_move(sample, rise, _BOTH, "idi", level),
        _net_move(sample, moves, _BOTH, "nri", level),
        _net_move(sample, moves, _EVENTS, "nri_events", level),
        _net_move(sample, moves, _NONEVENTS, "nri_nonevents", level),
        edges,
        table,
    )


def _categories(problem: BinaryProblem, cutoffs: Data) -> tuple[Floats, Array]:
    reading, scores = problem.reading, problem.rows.scores
    edges = read_thresholds(cutoffs, reading)
    if len(edges) > MAX_CUTOFFS or (np.diff(edges) <= 0).any() or edges[0] <= 0 or edges[-1] >= 1:
        raise ValueError(
            f"cutoffs must be at most {MAX_CUTOFFS:,} rising risks between 0 and 1, such as [0.05, 0.2], "
            f"but is {np.array2string(edges, threshold=8)}."
        )
    return edges, edges.searchsorted(reading.probabilities(scores), "right")


def _net_move(sample: Sample, moves: Floats, signs: tuple[int, int], name: str, level: float) -> Estimate[float]:
    """The signed sum of the classes' mean moves. The variances are Pencina's, with n - 1 for the IDI only."""
    classes, counted = sample.positive.view(np.uint8), np.array(signs) != 0
    with quietly():
        means = (
            sample.by_class(moves if sample.masses is None else moves * sample.masses)[:2]
            / sample.by_class(sample.masses)[:2]
        )
        influence = (moves - means[classes]) * (signs / sample.class_shares[:2])[classes]
        variance = sample.variance(influence, two_samples=True) if name == "idi" else sample.squares(influence).sum()
    value, size = float((means * signs)[counted].sum()), sample.effective_units[:2][counted].min()
    point = Estimate.point(value, int(sample.problem.sample_sizes[0]), name)
    if sample.units[:2][counted].min() < 2:
        return Interval(np.nan, np.nan, np.nan, DELTA).around(point, level)
    reach = float(counted.sum())
    spread = Scored.on_units(value, variance, (-reach, reach), size, DELTA, span=0.0 if name == "idi" else 2.0)
    return Interval.of(spread, level).around(point, level)
