"""`evaluate`: every metric from at most one sort."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack, overload

from rocsweep.api.inputs import ByModel, Keys, Scores, Table, open_models
from rocsweep.api.reporting import report_of_models
from rocsweep.arrays import Data, Floats
from rocsweep.data.batch import Missing
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, Undefined
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.inference.settings import Method, Seed, settings_if_wanted
from rocsweep.metrics.selection import MetricsLike
from rocsweep.results.report import Report


class _Options(TypedDict, total=False):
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
    confidence_level: float | None
    method: Method
    n_resamples: int
    stratified: bool
    cluster: Data | None
    folds: Data | None
    rng: Seed
    progress: bool | None


@overload
def evaluate(  # type: ignore[overload-overlap]
    y_true: Data,
    y_score: Mapping[Any, Data],
    metrics: MetricsLike = None,
    *,
    by: Keys | None = None,
    **options: Unpack[_Options],
) -> Report[Floats]: ...
@overload
def evaluate(
    y_true: Data, y_score: Data, metrics: MetricsLike = None, *, by: None = None, **options: Unpack[_Options]
) -> Report[float]: ...
@overload
def evaluate(
    y_true: Data, y_score: Data, metrics: MetricsLike = None, *, by: Keys, **options: Unpack[_Options]
) -> Report[Floats]: ...
def evaluate(
    y_true: Data,
    y_score: Scores,
    metrics: MetricsLike = None,
    *,
    threshold: ByModel[float] | None = None,
    data: Table | None = None,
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
    """A report of `metrics`, or of the default ones that this type of score supports.

    A row is flagged when `y_score >= threshold`, or `<=` with `higher_is_positive=False`. `sample_weight`
    weighs each observation, while `counts` says how many observations a row stands for. A `y_score` with a
    column for each class gives the `average` over classes, and `per_class`. With `by`, each figure is an array
    over the sorted groups. `confidence_level` adds intervals. What is undefined is NaN, with one warning.
    `folds` gives each out-of-fold prediction's fold: what ranks the rows is then averaged over the folds.

    >>> report = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.55, 0.8])
    >>> report["roc_auc"].value, report["recall"].value, report["fp"].value
    (0.75, 1.0, 1)
    """
    settings = settings_if_wanted(confidence_level, method, n_resamples, stratified, rng, progress)
    return report_of_models(open_models(locals()), metrics, settings)
