"""`bootstrap`: one metric's interval, with its replicates."""

from typing import Any, Unpack, overload

from rocsweep.api.inputs import ByModel, Keys, PartOptions, Scores, Table, open_models
from rocsweep.arrays import Data, Floats
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, Missing, Undefined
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


class _BootstrapOptions(PartOptions, total=False):
    n_resamples: int
    confidence_level: float
    method: Method
    threshold: ByModel[float] | None
    task: Task | None
    undefined: Undefined
    average: Average
    rng: Seed
    progress: bool | None


@overload
def bootstrap(
    y_true: Data, y_score: Data, metric: AnyMetric = "roc_auc", *, by: None = None, **options: Unpack[_BootstrapOptions]
) -> Estimate[float]: ...
@overload
def bootstrap(
    y_true: Data, y_score: Data, metric: AnyMetric = "roc_auc", *, by: Keys, **options: Unpack[_BootstrapOptions]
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
    """A metric with its bootstrap interval and replicates. The rows are sorted once, and then only reweighted.

    It draws rows, whole clusters, or with `stratified` each class apart. From 10,000 of them up, Poisson weights
    stand in for the multinomial ones. Replicates with no value are left out of the interval, and counted.

    Parameters
    ----------
    y_true : array-like
        The true labels. With `task`, an array of any shape whose first axis runs over the samples.
    y_score : array-like, or a mapping of them
        A score for each row, or a column of scores for each class. A mapping holds several models by name.
    metric : str, Metric or callable
        A name from `list_metrics`, or a function `f(y_true, y_score, sample_weight=...)`. That gets two classes as 0
        and 1 and the scores as given, so `threshold` and `higher_is_positive=False` are refused beside it, and its
        default interval is the percentile one.
    n_resamples : int
        The number of bootstrap replicates.
    confidence_level : float
        The level of the intervals, such as 0.95.
    method : {"auto", "percentile", "bca", "basic", "normal", "delong", "wilson", "clopper_pearson"}
        The kind of interval. `"auto"` chooses for each metric, and each estimate's `method` says what it chose.
    stratified : bool
        Whether the study fixed the size of each class.
    cluster : array-like, optional
        Keys of rows that vary together, such as a patient's. Intervals take the clusters as independent.
    by : array-like, or a mapping or data frame of them, optional
        Keys that split the rows into groups. Several are crossed.
    threshold : float or a mapping by model, optional
        A row is predicted positive when its score is at least this. It is 0.5 for probabilities and 0 for logits.
    data : table, optional
        A data frame or a lazy table. The arguments that hold data may then be names of its columns.
    task : {"binary", "multiclass", "multilabel"}, optional
        What a `y_true` of several dimensions means: each element is a row; `y_score` has the classes along its second
        axis; or both have the labels along it.
    ignore_label : label or a set of labels, optional
        Elements with this true label, such as -100 or 255, are left out.
    undefined : {"nan", "skip"}
        Whether a class with no value makes the average NaN, or is left out of it.
    pos_label : label or a set of labels, optional
        The positive class. It can be left out for 0 and 1, -1 and 1, or booleans.
    higher_is_positive : bool or a mapping by model
        False if the scores describe the negative class.
    sample_weight : array-like, optional
        Each observation's weight. Zero removes the row.
    counts : array-like, optional
        How many identical observations each row stands for.
    missing : {"raise", "drop"}
        What to do with rows that have a missing value.
    score_type : {"auto", "probability", "logit", "score", "label"} or a mapping by model
        What the scores are. `"auto"` takes floats within [0, 1] as probabilities, and never assumes logits.
    labels : array-like, optional
        The class of each column of `y_score`, or the names of multilabel data.
    average : {"macro", "weighted", "micro", "samples"}
        Over classes or labels: equally, by their size, on the pooled rows, or within each multilabel row.
    rng : int or numpy.random.Generator, optional
        The seed of the bootstrap.
    progress : bool, optional
        Whether a long bootstrap shows its progress. By default it does in a terminal or a notebook.

    Returns
    -------
    Estimate
        With `replicates`, unless there are groups.

    References
    ----------
    Efron and Tibshirani (1993), An Introduction to the Bootstrap. Chapman & Hall.

    Examples
    --------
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
