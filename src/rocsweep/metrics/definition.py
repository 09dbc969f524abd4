"""All that is known of a metric. No code outside this folder looks at a metric's name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rocsweep.arrays import Floats
from rocsweep.data.dataset import View
from rocsweep.metrics.pool import Pool
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.needs import Need, Term
from rocsweep.summaries.summary import Extremes, Summary

Kind = Literal["ranking", "operating point", "top of the list", "threshold", "probability"]
OwnModel = Literal[
    "operating point", "best threshold", "poisson", "class means", "logistic intercept", "logistic slope"
]
Proportion = Callable[[ConfusionCounts], tuple[Floats, Floats]]  # its successes and failures


@dataclass(frozen=True)
class Multiclass:
    """How a metric is defined for several classes, if it is not an average over them."""

    formula: Callable[..., Floats] | None = None  # of a `Summary`, a `Pool` and parameters; or None for its own
    needs: tuple[Need, ...] | None = None  # if they differ
    range: tuple[float, float] | None = None  # if it differs
    view: View = "classes"
    per_class: bool = True  # each class against the rest has a value too
    proportion: Proportion | None = None  # each class's part of one
    # For a formula that reads the whole matrix, and so has no slopes in each class's cells: a row's influence, from
    # the summary and the row's true class, predicted class and segment.
    influence: Callable[..., Floats] | None = None
    specialized: Callable[..., "Multiclass"] | None = None  # of the plan and parameters, if all this depends on them


class Tail(NamedTuple):
    """The part of one class that lies beyond the threshold at which a metric is read."""

    label: int  # 0 for the negatives at the top of the list, 1 for the positives at the bottom
    share: Any
    interpolate: bool = False


@dataclass(frozen=True)
class IntervalFacts:
    """What its default interval allows for. Each function of a summary or a value also takes the parameters."""

    model: OwnModel | None = None  # for two classes, in place of the score interval
    two_sample: bool = False  # the class sizes are taken as given, as in DeLong's variance
    attainable: Callable[..., tuple[Any, Any]] | None = None  # of a summary: its range in this sample, if narrower
    typical_error: Callable[[Summary, Pool], Any] | None = None  # a bad row's term, if the range has no end; else 1
    error_costs: Callable[..., tuple[float, float]] | None = None  # what it multiplies the fnr and the fpr by
    depth: Callable[..., float | None] | None = None  # the weight at the top of the list that it rests on
    tail: Callable[..., Tail] | None = None  # of a summary; if no row need lie in it, the lower end opens
    bias: Callable[..., Floats] | None = None  # of the value and the observations that it rests on
    class_bias: Callable[[Tally, Floats], Floats] | None = None  # the same, closely, given the weight of a positive
    noise: Callable[..., Floats] | None = None  # of a summary and its units: what chance alone adds to it
    terms: tuple[Term, ...] = ()  # that `noise` reads
    smooth: bool = False  # it sums over the list, with no maximum or kink, so its replicates are about normal
    of_all_rows: bool = False  # it needs both classes, but is no rate within either
    dimensions: Callable[..., int] | None = None  # of the parameters: it is a distance in so many fitted coefficients
    least_variance: Callable[[Summary], Floats] | None = None  # a floor under that of its replicates
    precision_like: bool = False  # a negative counts against the positives by its weight, not by its class's share
    mirrored: bool = True  # a low value rests on few events, as a high one does on few errors
    mean_of: str | None = None  # for several classes, it is the plain mean of this metric
    rises_with: tuple[Proportion, Callable[[Floats], Floats]] | None = None  # it is this function of that proportion
    folds: str | None = None  # it is the larger of this metric and its complement
    ratio: bool = False  # it grows without bound as a count that it divides by vanishes


@dataclass(frozen=True)
class Note:
    """What a report should say beside the metric."""

    text: Callable[[Floats, Summary, bool], str | None]  # of the values, the classes' summary, and if it is multiclass
    terms: tuple[Term, ...] = ()  # it is left out where these cannot be gathered


@dataclass(frozen=True, eq=False)
class MetricDef:
    """A metric with one need other than the tally has an analytic variance, from the slopes of its formula.

    A formula of AUC or average precision must be monotone in it, so that a bounded stream can bound it.
    """

    name: str
    kind: Kind
    formula: Callable[..., Floats]  # of `ConfusionCounts` for the threshold kind, else of a `Summary`; then parameters
    range: tuple[float, float]
    better: Literal["higher", "lower", "neither"]
    meaning: str
    needs: tuple[Need, ...] = ("cells",)
    aliases: tuple[str, ...] = ()
    checks: Mapping[str, Callable[[str, Any], Any]] = field(default_factory=dict)  # by parameter
    check_together: Callable[..., None] | None = None  # of the parameters that were given
    divides_by: tuple[str, ...] = ()  # the counts that leave it undefined when they are zero
    otherwise_undefined: str | Callable[..., str] = (
        ""  # why else it may be, perhaps of a summary, segment and parameters
    )
    zero_division: bool = False  # scikit-learn gives 0 where the predictions leave it undefined
    symmetric: bool = False  # it is the same whichever of two classes is positive
    scales_with_n: bool = False  # it grows with the sample, as a count does
    is_count: bool = False  # it is whole, unless there are weights
    is_cell: bool = False  # it is a cell of the confusion matrix
    one_class_a_row: bool = False  # it has no meaning for multilabel data
    is_test_statistic: bool = False  # it is read against a null distribution, which sampling weights would change
    uses_risk: bool = False  # its formula also takes the odds of the threshold
    proportion: Proportion | None = None  # if it is a plain one
    mcnemar: tuple[int, ...] = ()  # the classes of which it is the share that is right, or wrong
    multiclass: Multiclass | None = None
    interval: IntervalFacts = IntervalFacts()
    note: Note | None = None
    # If it reads the tally: its rule in `metrics.bounds`. Without one, coarsened scores refuse it.
    bounds: Callable[[Callable[[Summary], Floats], Extremes], tuple[Floats, Floats]] | None = None

    def range_for(self, multiclass: bool) -> tuple[float, float]:
        return (multiclass and self.multiclass and self.multiclass.range) or self.range
