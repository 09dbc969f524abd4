"""`reclassification`: whose risk a new model moves, and whether it moves the right way."""

from decimal import Decimal

import numpy as np

from rocsweep.arrays import Array, Data, Floats, Mask
from rocsweep.data import options
from rocsweep.data.labels import PosLabel
from rocsweep.data.score_spec import ScoreType, read_cuts, read_thresholds
from rocsweep.inference.differences import wald
from rocsweep.inference.intervals import Interval
from rocsweep.inference.pairing import Paired
from rocsweep.inference.rules import DELTA
from rocsweep.inference.sampling import Sample, require_clusters
from rocsweep.inference.scored import Scored, Spread
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.problems.arguments import Missing, read_problems, require_binary
from rocsweep.problems.outcome import point_estimate
from rocsweep.problems.problem import BinaryProblem
from rocsweep.results.comparison import Reclassification
from rocsweep.results.estimate import Estimate
from rocsweep.undefined import warn

MAX_CUTOFFS = 1000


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
    if others := [one.spec.score_type for one in (new, old) if not one.spec.has_probabilities]:
        raise ValueError(
            f'score_type must be "probability" or "logit", since risks are compared, but is {others[0]!r}.'
        )
    sample = Sample(new, new.view)
    rise = new.spec.probabilities(new.rows.scores) - old.spec.probabilities(old.rows.whole().scores)
    table = edges = None
    if cutoffs is None:  # the scores themselves, since the risks of large logits round to the same number
        up, down = new.rows.scores > old.rows.scores, new.rows.scores < old.rows.scores
        moves = (up * 1.0 - down) * (1 if new.spec.higher_is_positive else -1)
    else:
        (edges, after), (_, before) = _categories(new, cutoffs), _categories(old, cutoffs)
        moves, size = np.sign(after - before).astype(float), len(edges) + 1
        table = np.bincount((sample.positive * size + before) * size + after, sample.masses, 2 * size * size)
        table = table.reshape(2, size, size).astype(np.int64 if sample.weights is None else np.float64)
    if sample.units.min() < 2:
        lacking = "events" if sample.units[1] < 2 else "non-events"
        warn(f"Some figures are undefined, and so NaN, because there are under two independent {lacking}.")
    nri, of_events, of_nonevents = _nris(sample, moves, level)
    return Reclassification(_idi(sample, rise, level), nri, of_events, of_nonevents, edges, table)


def _categories(problem: BinaryProblem, cutoffs: Data) -> tuple[Floats, Array]:
    spec, scores = problem.spec, problem.rows.scores
    column = read_cuts(cutoffs, "cutoffs")
    edges = column.values.astype(np.float64)
    if len(edges) > MAX_CUTOFFS or (np.diff(edges) <= 0).any() or edges[0] <= 0 or edges[-1] >= 1:
        raise ValueError(
            f"cutoffs must be at most {MAX_CUTOFFS:,} rising risks between 0 and 1, such as [0.05, 0.2], "
            f"but is {np.array2string(edges, threshold=8)}."
        )
    if spec.score_type == "logit":
        return edges, edges.searchsorted(spec.probabilities(scores), "right")
    # Probabilities meet a cutoff as they would a threshold: in their own units and precision.
    if spec.higher_is_positive:
        return edges, read_thresholds(cutoffs, spec).searchsorted(scores, "right")
    mirrored = [float(1 - Decimal(str(edge))) for edge in column.values[::-1]]  # in floats, 1 - 0.8 is under 0.2
    return edges, len(edges) - read_thresholds(mirrored, spec).searchsorted(scores, "left")


def _mean(sample: Sample, values: Floats, outcome: int) -> tuple[float, Floats]:
    """The mean of `values` within one class, and the rows' influences on it."""
    with ignore_float_errors():
        share = sample.class_shares[outcome]
        mean = (
            sample.by_class(values if sample.masses is None else values * sample.masses)[outcome] / sample.total / share
        )
        return float(mean), np.where(sample.positive == outcome, (values - mean) / share, 0.0)


def _idi(sample: Sample, rise: Floats, level: float) -> Estimate[float]:
    (of_events, a), (of_others, b) = _mean(sample, rise, 1), _mean(sample, rise, 0)
    error, freedom = np.sqrt(sample.variance(a, b, two_samples=True)), max(sample.effective_units[:2].min() - 1, 1)
    low, high = np.clip(wald(of_events - of_others, error, freedom, level, "t")[:2], -2, 2)
    return Interval(low, high, error, "t").around(point_estimate(sample.problem, of_events - of_others, "idi"), level)


def _nris(sample: Sample, moves: Floats, level: float) -> list[Estimate[float]]:
    """Each is a difference of shares. The variances are Pencina's, with no correction by n - 1."""

    def share(moved: Mask, outcome: int) -> tuple[Spread, Floats]:
        value, influence = _mean(sample, moved.astype(float), outcome)
        units, observations = (max(n[outcome], 1) for n in (sample.effective_units, sample.effective_observations))
        variance = sample.squares(influence).sum()
        return Scored(value, variance, (0.0, 1.0), DELTA, units, unit_size=observations / units), influence

    def difference(a: tuple[Spread, Floats], b: tuple[Spread, Floats]) -> tuple[Spread, Floats]:
        return Paired(a[0], b[0], sample.squares(a[1], b[1]).sum(), DELTA), a[1] - b[1]

    events, up, down = difference(share(moves > 0, 1), share(moves < 0, 1)), share(moves > 0, 0), share(moves < 0, 0)
    spreads = {
        "nri": difference(events, difference(up, down)),
        "nri_events": events,
        "nri_nonevents": difference(down, up),
    }
    return [
        Interval.of(one, level).around(point_estimate(sample.problem, one.value, name), level)
        for name, (one, _) in spreads.items()
    ]
