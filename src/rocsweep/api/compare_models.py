"""`compare_models`: which of several models differ?"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, get_args

import numpy as np

from rocsweep.api.compare import comparable_rows
from rocsweep.api.contrasts import Family, find_baseline, objects
from rocsweep.api.inputs import ByModel, Keys, Models, Table, open_models
from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.column import plain
from rocsweep.data.dataset import Dataset
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, Missing, Undefined
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.paired.differences import Test
from rocsweep.inference.paired.models import PairedModels, TestMethod
from rocsweep.inference.paired.multiplicity import Adjustment, models_all_equal
from rocsweep.inference.settings import Seed, Settings, read_settings
from rocsweep.metrics.metric import MetricLike, as_metrics
from rocsweep.results.contrasts import Contrasts

MAX_MODELS = 200  # the covariances of all the pairs are worked out


def compare_models(
    y_true: Data,
    y_score: Mapping[Any, Data] | Sequence[str],
    metrics: MetricLike | Iterable[MetricLike] = "roc_auc",
    *,
    baseline: Any = None,
    margin: float | None = None,
    adjust: Adjustment = "holm",
    method: TestMethod = "auto",
    confidence_level: float = 0.95,
    by: Keys | None = None,
    cluster: Data | None = None,
    folds: Data | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    undefined: Undefined = "nan",
    threshold: ByModel[float] | None = None,
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
    labels: Data | None = None,
    average: Average = "macro",
    n_resamples: int = 2000,
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
) -> Contrasts:
    """Each model less a baseline, or all the pairs, on the same rows. Each contrast is what `compare` gives.

    Parameters
    ----------
    y_true : array-like
        The true classes.
    y_score : mapping
        Each model's scores, by name; or with `data`, a list of column names.
    metrics : str, Metric or a list of them
        Any in the catalogue.
    baseline : optional
        The name of the model that is `b` in every contrast. Without it, each model is `a` against every later one.
    margin : float, optional
        Adds the one-sided tests that a is worse than b by less than this, and by more, in each metric's own units.
    adjust : {"holm", "fdr_bh", None}
        Over all the contrasts of the call. Holm's bounds the chance of any false finding, and Benjamini and
        Hochberg's the expected share of them.
    method : str
        As in `compare`. `"delong"` gives DeLong's tests, of each pair and of all the AUCs together.
    confidence_level : float
        Of each interval.
    by : array-like or mapping, optional
        The models are compared over all the rows, and in each group.
    cluster, folds : array-like, optional
        Rows with one key are not independent; or come from one fit of a cross-validation. See `evaluate`.
    data, task, ignore_label, undefined, threshold, pos_label, higher_is_positive, sample_weight, counts
        How the data is read, as in `evaluate`.
    missing, score_type, labels, average
        The same.
    n_resamples, stratified, rng, progress
        How it is resampled, as in `bootstrap`.

    Returns
    -------
    Contrasts

    Examples
    --------
    >>> models = {"old": [1, 5, 4, 3, 2, 6], "new": [1, 2, 4, 3, 5, 6], "newer": [2, 1, 5, 3, 4, 6]}
    >>> found = compare_models([0, 0, 0, 1, 1, 1], models, baseline="old")
    >>> found.a.tolist(), found.difference.round(3)
    (['new', 'newer'], array([0.333, 0.222]))
    """
    options.one_of("method", method, get_args(TestMethod))
    settings = read_settings(confidence_level, "auto", n_resamples, stratified, rng, progress)
    family = Family.checked(as_metrics(metrics), method, margin, adjust)
    return contrasts_of_models(open_models(locals(), paired=True), family, settings, baseline, method)


def contrasts_of_models(
    models: Models, family: Family, settings: Settings, baseline: Any = None, method: TestMethod = "auto"
) -> Contrasts:
    if models.names is None or not 2 <= len(models.names) <= MAX_MODELS:
        raise ValueError(
            f"y_score must map the names of 2 to {MAX_MODELS} models to their scores, as in "
            f"{{'old': old, 'new': new}}, but holds {len(models.engines):,}."
        )
    names, engines = models.names, comparable_rows(models.engines, list(family.hypotheses), settings)
    base, dataset = find_baseline(baseline, names.tolist(), "models"), engines[0].dataset
    every = np.array([(b, a) if a == base else (a, b) for a, b in combinations(range(len(names)), 2)])
    asked = np.flatnonzero(every[:, 1] == base) if base is not None else np.arange(len(every))
    whole = engines if dataset.groups is None else [MemoryEngine(engine.dataset.ungrouped()) for engine in engines]
    parts, all_equal = [], {}

    def add(paired: PairedModels, test: Test, rows: Dataset) -> None:
        keys = [None] if rows.groups is None else plain(rows.groups.classes)
        a, b = paired.pairs.T.repeat(len(keys), axis=1)
        more = {"a": names[a], "b": names[b], "n": np.resize(rows.sizes, len(a))}
        more |= {} if dataset.groups is None else {"groups": np.resize(objects(keys), len(a))}
        parts.append(family.columns(paired.metric, paired.values[paired.pairs.T].reshape(2, -1), test, **more))

    for paired in PairedModels.each(whole, list(family.hypotheses), every):
        nulls, own = family.nulls(paired.metric), paired._replace(pairs=every[asked])
        is_shared = method in ("auto", "delong", "bootstrap")  # whose tests of all the pairs cost little more
        of_every = paired.test(method if is_shared else "auto", settings, nulls)
        all_equal[paired.metric] = models_all_equal(paired.values[:, 0], every, of_every)
        add(own, of_every.take(asked) if is_shared else own.test(method, settings, nulls), whole[0].dataset)
    if dataset.groups is not None:
        for paired in PairedModels.each(engines, list(family.hypotheses), every[asked]):
            add(paired, paired.test(method, settings, family.nulls(paired.metric)), dataset)
    return family.table(parts, all_equal, settings.level, dataset.plan.schema.key_names)
