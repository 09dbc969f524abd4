"""`reclassification`: whose risk a new model moves, and whether it moves the right way."""

from decimal import Decimal

import numpy as np

from rocsweep.api.inputs import Table, open_models
from rocsweep.arrays import Array, Data, Floats, Mask
from rocsweep.data import options
from rocsweep.data.dataset import BinaryDataset, require_binary
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreType, read_cuts, read_thresholds
from rocsweep.data.shapes import Task
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.design import Centring, require_clusters
from rocsweep.inference.estimation import point_estimate
from rocsweep.inference.intervals.interval import Interval
from rocsweep.inference.intervals.score import ScoreInterval
from rocsweep.inference.methods import DELTA
from rocsweep.inference.paired.joint import joint
from rocsweep.inference.paired.tabulated import TabulatedInterval
from rocsweep.inference.variance import Variances
from rocsweep.results.comparison import Reclassification
from rocsweep.results.estimate import Estimate
from rocsweep.results.means import SKEWED_T, Mean, skewness_of_sum
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

MAX_CUTOFFS = 1000


def reclassification(
    y_true: Data,
    new_score: Data,
    old_score: Data,
    *,
    cutoffs: Data | None = None,
    confidence_level: float = 0.95,
    cluster: Data | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
) -> Reclassification:
    """The integrated discrimination improvement and the net reclassification improvement of a new model.

    The IDI is the events' mean rise in risk less the non-events'. The NRI is the events' net share that moves up
    plus the non-events' net share that moves down.

    Parameters
    ----------
    y_true : array-like
        The outcomes, of two classes.
    new_score, old_score : array-like
        The two models' probabilities or logits for the same rows.
    cutoffs : array-like, optional
        Rising risks that cut the rows into categories. A risk equal to one is in the higher category. Without them,
        any change is a move.
    confidence_level : float
        Of the intervals.
    cluster : array-like, optional
        Rows with one key are not independent.
    data, task, ignore_label, pos_label, higher_is_positive, sample_weight, counts, missing, score_type
        How the data is read, as in `evaluate`. The only task is `"binary"`.

    Returns
    -------
    Reclassification

    References
    ----------
    Pencina, D'Agostino, D'Agostino and Vasan (2008), Evaluating the added predictive ability of a new marker.
    Statistics in Medicine 27:157-172.

    Examples
    --------
    >>> moved = reclassification([0, 0, 1, 1], [0.1, 0.5, 0.7, 0.9], [0.3, 0.4, 0.5, 0.6])
    >>> round(moved.idi.value, 3), moved.nri.value
    (0.3, 1.0)
    """
    level = options.confidence_level(confidence_level)
    engines = open_models(locals(), ("new_score", "old_score"), paired=True).engines
    new, old = (require_binary(one.require_rows("reclassification").dataset, "reclassification") for one in engines)
    return reclassify(new, old, cutoffs, level)


def reclassify(
    new: BinaryDataset, old: BinaryDataset, cutoffs: Data | None = None, level: float = 0.95
) -> Reclassification:
    """For two datasets of the same rows."""
    require_clusters(new)
    new.spec.require("Reclassifying by new_score", "probabilities")
    old.spec.require("Reclassifying by old_score", "probabilities")
    sample = _TwoClasses(new)
    rise = new.spec.probabilities(new.rows.scores) - old.spec.probabilities(old.rows.whole().scores)
    table = edges = None
    if cutoffs is None:  # the scores themselves, since the risks of large logits round to the same number
        up, down = new.rows.scores > old.rows.scores, new.rows.scores < old.rows.scores
        moves = (up * 1.0 - down) * (1 if new.spec.higher_is_positive else -1)
    else:
        (edges, after), (_, before) = _categories(new, cutoffs), _categories(old, cutoffs)
        moves, size = np.sign(after - before).astype(float), len(edges) + 1
        table = np.bincount((new.positive * size + before) * size + after, new.weighting.total_weights, 2 * size * size)
        table = table.reshape(2, size, size).astype(np.int64 if new.weighting.weights is None else np.float64)
    if sample.counts.min() < 2:
        lacking = "events" if sample.counts[1] < 2 else "non-events"
        warn(f"Some figures are undefined, and so NaN, because there are under two independent {lacking}.")
    nri, of_events, of_nonevents = _nris(sample, moves, level)
    return Reclassification(_idi(sample, rise, level), nri, of_events, of_nonevents, edges, table)


def _categories(dataset: BinaryDataset, cutoffs: Data) -> tuple[Floats, Array]:
    spec, scores = dataset.spec, dataset.rows.scores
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


class _TwoClasses:
    """Means within each class, and their variances."""

    def __init__(self, dataset: BinaryDataset) -> None:
        rows = MemoryEngine(dataset)
        summary, variances = (
            rows.summarize(Query({"classes": frozenset()}, with_moments=True))["classes"],
            Variances(rows),
        )
        self.dataset, self.design, self.classes, self.sizes = (
            dataset,
            variances.design,
            summary.classes,
            variances.sizes(summary),
        )
        self.counts = self.design.cluster_counts(dataset.positive)[:2] if variances.clustered else self.classes.counts

    @ignore_float_errors()
    def mean(self, values: Floats, outcome: int) -> tuple[Floats, Floats]:
        """With each row's influence on it."""
        members, weights, total = self.dataset.positive == outcome, self.design.weights, self.classes.weights[outcome]
        mean = (values if weights is None else values * weights).sum(where=members) / total
        return mean, np.where(members, (values - mean) / total, 0.0)

    def variance(self, influence: Floats, centring: Centring) -> Floats:
        return self.design.variance(influence, self.dataset.positive, self.classes, centring)

    def skewness(self, influence: Floats) -> Floats:
        weights, counts, total_weights = self.dataset.weighting
        if (clusters := self.dataset.clusters) is not None:
            terms = influence if total_weights is None else influence * total_weights
            return skewness_of_sum(np.bincount(clusters.codes.astype(np.intp), terms).astype(np.float64, copy=False))
        return skewness_of_sum(influence if weights is None else influence * weights, 1.0 if counts is None else counts)

    def estimate(self, value: Floats, interval: Interval, name: str, level: float) -> Estimate[float]:
        return interval.around(point_estimate(self.dataset, value.item(), name), level)


def _idi(sample: _TwoClasses, rise: Floats, level: float) -> Estimate[float]:
    (of_events, a), (of_others, b) = sample.mean(rise, 1), sample.mean(rise, 0)
    value, error = of_events - of_others, np.sqrt(sample.variance(a - b, Centring(two_sample=True)))
    df = np.maximum(sample.sizes.units[:2].min(axis=0) - 1, 1)
    low, high = np.clip(Mean(value, error, df, sample.skewness(a - b)).interval(level), -2, 2)
    if np.isnan(low) and not np.isnan(error):
        warn("The interval of the IDI is undefined, and so NaN, because every risk in a class moves by the same.")
    return sample.estimate(value, Interval(low, high, error, SKEWED_T), "idi", level)


Part = tuple[TabulatedInterval, Floats]  # with each row's influence


def _nris(sample: _TwoClasses, moves: Floats, level: float) -> list[Estimate[float]]:
    """Each is a difference of shares. The variances are Pencina's, with no correction by n - 1."""
    centring = Centring(corrected=False)

    def share(moved: Mask, outcome: int) -> Part:
        value, influence = sample.mean(moved.astype(float), outcome)
        units, observations = (np.maximum(sizes[outcome], 1) for sizes in sample.sizes)
        variance = sample.variance(influence, centring)
        model = ScoreInterval(value, variance, (0.0, 1.0), DELTA, units, unit_size=observations / units)
        return TabulatedInterval.of(model), influence

    def difference(a: Part, b: Part) -> Part:
        return joint(a[0], b[0], sample.variance(a[1] - b[1], centring)), a[1] - b[1]

    events, up, down = difference(share(moves > 0, 1), share(moves < 0, 1)), share(moves > 0, 0), share(moves < 0, 0)
    models = {
        "nri": difference(events, difference(up, down)),
        "nri_events": events,
        "nri_nonevents": difference(down, up),
    }
    return [sample.estimate(one.value, Interval.of(one, level), name, level) for name, (one, _) in models.items()]
