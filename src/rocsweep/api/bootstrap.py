"""`bootstrap`: one metric's interval, with its replicates."""

from typing import Any, TypedDict, Unpack, overload

from rocsweep.api.inputs import ByModel, Keys, Scores, Table, open_models
from rocsweep.arrays import Data, Floats
from rocsweep.data.batch import Missing
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, Undefined
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.base import Engine
from rocsweep.inference.custom import MetricFunction, bootstrap_function, require_scores_as_given
from rocsweep.inference.estimation import estimate
from rocsweep.inference.settings import Method, Seed, read_settings
from rocsweep.metrics.measurement import warn_undefined
from rocsweep.metrics.metric import MetricLike, as_metric
from rocsweep.metrics.selection import choose_metrics
from rocsweep.results.estimate import Estimate

AnyMetric = MetricLike | MetricFunction


class _Options(TypedDict, total=False):
    n_resamples: int
    confidence_level: float
    method: Method
    stratified: bool
    cluster: Data | None
    threshold: ByModel[float] | None
    data: Table | None
    task: Task | None
    ignore_label: PosLabel
    undefined: Undefined
    pos_label: PosLabel
    higher_is_positive: ByModel[bool]
    sample_weight: Data | None
    counts: Data | None
    missing: Missing
    score_type: ByModel[ScoreType]
    labels: Data | None
    average: Average
    rng: Seed
    progress: bool | None


@overload
def bootstrap(
    y_true: Data, y_score: Data, metric: AnyMetric = "roc_auc", *, by: None = None, **options: Unpack[_Options]
) -> Estimate[float]: ...
@overload
def bootstrap(
    y_true: Data, y_score: Data, metric: AnyMetric = "roc_auc", *, by: Keys, **options: Unpack[_Options]
) -> Estimate[Floats]: ...
def bootstrap(
    y_true: Data,
    y_score: Scores,
    metric: AnyMetric = "roc_auc",
    *,
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    method: Method = "auto",
    stratified: bool = False,
    cluster: Data | None = None,
    by: Keys | None = None,
    threshold: ByModel[float] | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    undefined: Undefined = "nan",
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
    labels: Data | None = None,
    average: Average = "macro",
    rng: Seed = None,
    progress: bool | None = None,
) -> Estimate[Any]:
    """A metric with its bootstrap interval and `replicates`. The rows are sorted once, and then only reweighted.

    It draws rows, whole clusters, or with `stratified` each class apart. From 10,000 of them up, Poisson weights
    stand in for the multinomial ones. `"auto"` is a score interval on the replicates' variance, except that a
    threshold metric with a small cell is profiled; `.method` says which. Replicates with no value are NaN, are left
    out of the interval, and are counted in `n_undefined`.

    `metric` may be a function `f(y_true, y_score, sample_weight=...)`, which gets two classes as 0 and 1, and the
    scores as given, so `threshold` and `higher_is_positive=False` are refused. `"auto"` then means `"percentile"`.

    >>> estimate = bootstrap([0, 0, 1, 1] * 10, [1, 3, 2, 4] * 10, rng=0)
    >>> estimate.value, estimate.low < 0.75 < estimate.high, estimate.replicates.shape
    (0.75, True, (2000,))
    """
    settings = read_settings(confidence_level, method, n_resamples, stratified, rng, progress)
    models = open_models(locals())

    def of_model(engine: Engine) -> Estimate[Any]:
        if callable(metric):
            require_scores_as_given(higher_is_positive is True, threshold)
            return bootstrap_function(engine.require_rows("A metric that is a function").dataset, metric, settings)
        chosen = choose_metrics(as_metric(metric), engine.plan)
        if chosen[0].needs != {"cells"} and engine.plan.classes is not None:
            engine.require_rows("The bootstrap of several classes or labels")
        found = estimate(engine, chosen, settings, with_replicates=True, per_class=False)
        warn_undefined(found.measured)
        return found.estimates[0][0]

    return models.estimate(of_model)
