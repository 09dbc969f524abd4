"""`evaluate`: every metric from at most one sort."""

from collections.abc import Mapping
from typing import Any, Unpack, overload

from rocsweep.api.inputs import ByModel, Keys, PartOptions, Scores, Table, open_models
from rocsweep.api.reporting import report_of_models
from rocsweep.arrays import Data, Floats
from rocsweep.data import lazy_tables
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, Missing, Undefined
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.inference.settings import Method, Seed, settings_if_wanted
from rocsweep.metrics.metric import as_metrics
from rocsweep.metrics.selection import MetricsLike
from rocsweep.results.report import Report


class _EvaluateOptions(PartOptions, total=False):
    threshold: ByModel[float] | None
    task: Task | None
    undefined: Undefined
    average: Average
    confidence_level: float | None
    method: Method
    n_resamples: int
    folds: Data | None
    max_bytes: int | None
    rng: Seed
    progress: bool | None


@overload
def evaluate(  # type: ignore[overload-overlap]
    y_true: Data,
    y_score: Mapping[Any, Data],
    metrics: MetricsLike = None,
    *,
    by: Keys | None = None,
    **options: Unpack[_EvaluateOptions],
) -> Report[Floats]: ...
@overload
def evaluate(
    y_true: Data, y_score: Data, metrics: MetricsLike = None, *, by: None = None, **options: Unpack[_EvaluateOptions]
) -> Report[float]: ...
@overload
def evaluate(
    y_true: Data, y_score: Data, metrics: MetricsLike = None, *, by: Keys, **options: Unpack[_EvaluateOptions]
) -> Report[Floats]: ...
def evaluate(
    y_true: Data,
    y_score: Scores,
    metrics: MetricsLike = None,
    *,
    threshold: ByModel[float] | None = None,
    data: Table | None = None,
    max_bytes: int | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    undefined: Undefined = "nan",
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    by: Keys | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
    labels: Data | None = None,
    average: Average = "macro",
    confidence_level: float | None = None,
    method: Method = "auto",
    n_resamples: int = 2000,
    stratified: bool = False,
    cluster: Data | None = None,
    folds: Data | None = None,
    rng: Seed = None,
    progress: bool | None = None,
) -> Report[Any]:
    """Compute any set of metrics from at most one sort, for one model or several, overall or by group.

    Tied scores count half in the AUC, and move together at a threshold. What is undefined is NaN, with one warning.

    Parameters
    ----------
    y_true : array-like
        The true labels. With `task`, an array of any shape whose first axis runs over the samples.
    y_score : array-like, or a mapping of them
        A score for each row, or a column of scores for each class. A mapping holds several models by name.
    metrics : str, Metric or a list of them, optional
        Names from `list_metrics`. By default, the usual ones that the scores support.
    threshold : float or a mapping by model, optional
        A row is predicted positive when its score is at least this. It is 0.5 for probabilities and 0 for logits.
    data : table, optional
        A data frame or a lazy table. The arguments that hold data may then be names of its columns.
    max_bytes : int, optional
        The most memory in which to summarize a Polars lazy frame, a DuckDB relation or an Arrow data set or reader.
        Scores that do not fit are coarsened, and ranking metrics then have `bounds`. Other data is always exact.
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
    by : array-like, or a mapping or data frame of them, optional
        Keys that split the rows into groups. Several are crossed.
    missing : {"raise", "drop"}
        What to do with rows that have a missing value.
    score_type : {"auto", "probability", "logit", "score", "label"} or a mapping by model
        What the scores are. `"auto"` takes floats within [0, 1] as probabilities, and never assumes logits.
    labels : array-like, optional
        The class of each column of `y_score`, or the names of multilabel data.
    average : {"macro", "weighted", "micro", "samples"}
        Over classes or labels: equally, by their size, on the pooled rows, or within each multilabel row.
    confidence_level : float, optional
        The level of the intervals, such as 0.95. Without it there are none.
    method : {"auto", "percentile", "bca", "basic", "normal", "delong", "wilson", "clopper_pearson"}
        The kind of interval. `"auto"` chooses for each metric, and each estimate's `method` says what it chose.
    n_resamples : int
        The number of bootstrap replicates.
    stratified : bool
        Whether the study fixed the size of each class.
    cluster : array-like, optional
        Keys of rows that vary together, such as a patient's. Intervals take the clusters as independent.
    folds : array-like, optional
        The fold of each out-of-fold prediction. Metrics that rank the rows are averaged over the folds.
    rng : int or numpy.random.Generator, optional
        The seed of the bootstrap.
    progress : bool, optional
        Whether a long bootstrap shows its progress. By default it does in a terminal or a notebook.

    Returns
    -------
    Report
        An `Estimate` for each metric. Its arrays run over the models and then the groups, if there are any.

    Examples
    --------
    >>> report = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.55, 0.8])
    >>> report["roc_auc"].value, report["recall"].value, report["fp"].value
    (0.75, 1.0, 1)
    """
    settings = settings_if_wanted(confidence_level, method, n_resamples, stratified, rng, progress)
    if data is None or lazy_tables.kind_of(data) in (None, "spark"):
        return report_of_models(open_models(locals()), metrics, settings)
    from rocsweep.streaming.tables import open_lazy_table

    chosen = None if metrics is None else as_metrics(metrics)
    return report_of_models(open_lazy_table(locals(), chosen), chosen, settings)
