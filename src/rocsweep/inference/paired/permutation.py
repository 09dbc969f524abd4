"""Tests that swap the two models' predictions, row by row or cluster by cluster."""

from dataclasses import replace

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.column import Column
from rocsweep.data.dataset import BinaryDataset, Dataset
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.data.rows import marked_rows
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.intervals.proportions import require_plain_rows
from rocsweep.inference.paired.swapped_pairs import swap_effects
from rocsweep.inference.resampling import draws
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.resampling.units import Units
from rocsweep.inference.settings import Settings
from rocsweep.metrics.catalogue import CATALOGUE
from rocsweep.metrics.measurement import recipes
from rocsweep.metrics.metric import Metric
from rocsweep.sorting.ordering import Ordering


def discordant(rows: MemoryEngine, b: Dataset, metric: Metric) -> Floats:
    """For McNemar's test: by group, the observations that raise the difference, and those that lower it."""
    a, classes = rows.dataset, metric.definition.mcnemar
    if not classes or (isinstance(a, MulticlassDataset) and len(classes) == 1):
        names = ", ".join(definition.name for definition in CATALOGUE if definition.mcnemar)
        raise ValueError(
            f'method="mcnemar" compares which rows two models get right, so it is for {names} '
            f'(only accuracy with several classes), but the metric is {metric}. Pass metric="accuracy", or '
            'method="auto".'
        )
    require_plain_rows(rows, a.weighting.weights is not None, "mcnemar")
    sign, truth, counts = 1 if metric.definition.better == "higher" else -1, a.class_codes(), a.weighting.counts
    lead = sign * ((_predicted(a) == truth).view(np.int8) - (_predicted(b) == truth).view(np.int8))
    if len(classes) == 1:
        lead *= truth == classes[0]
    places = (lead + 1).astype(np.intp) * a.group_count + (0 if a.groups is None else a.groups.codes.astype(np.intp))
    return np.bincount(places, counts, 3 * a.group_count).reshape(3, -1)[::-2].astype(np.float64)


def _predicted(dataset: Dataset) -> Array:
    return dataset.predicted if isinstance(dataset, MulticlassDataset) else dataset.is_predicted_positive(0)


def permuted_differences(a: MemoryEngine, b: MemoryEngine, metric: Metric, settings: Settings) -> tuple[float, Floats]:
    """The difference as it is, and under permutations. Both models' rows are sorted once, together."""
    dataset = a.dataset
    weights, counts, total_weights = dataset.weighting
    if dataset.clusters is not None:
        if dataset.counts_repeat_clusters:
            raise ValueError('method="permutation" cannot swap the samples that counts repeats. Pass method="auto".')
        units = Units(2 * len(dataset.clusters.classes), total_weights, dataset.clusters.codes.astype(np.int64))
    else:
        units = Units(2 * len(dataset), weights, counts=None if counts is None else np.tile(counts.astype(np.int64), 2))
    units = replace(units, poisson=units.counts is None and units.size >= 2 * tuning.POISSON_UNITS)
    if units.poisson and (effects := swap_effects(a, b, metric)) is not None:  # the second copy need not be read
        resampler = Resampler(units, settings)
        statistic = resampler.sums(np.zeros(len(dataset), np.uint8), 1, effects)
    else:
        resampler = Resampler(_with_second_copy(units), settings)
        statistic = resampler.statistic(MemoryEngine(_joined(a, b, metric)), [metric])

    def difference(draw: draws.Draw) -> Floats:
        values = statistic(draw)[0]
        return np.asarray(values[::2] - values[1::2])

    unswapped = np.ones(units.size // 2, np.uint8) if units.counts is None else units.counts[: units.size // 2]
    observed = difference(draws.mirrored(unswapped[:, None], 0 * unswapped[:, None]))
    return float(observed[0]), resampler.replicates(difference, draws.swapped)


def _with_second_copy(units: Units) -> Units:
    weights, clusters = units.row_weights, units.clusters
    return replace(
        units,
        row_weights=None if weights is None else np.tile(weights, 2),
        clusters=None if clusters is None else np.concatenate([clusters, clusters + units.size // 2]),
    )


def _joined(a: MemoryEngine, b: MemoryEngine, metric: Metric) -> Dataset:
    """The rows twice over, with the two models' scores on a scale that they share."""
    both, kind = a.dataset.take(np.tile(np.arange(len(a.dataset)), 2)), metric.definition.kind
    spec, datasets = replace(a.plan.spec, dtype="float64"), (a.dataset, b.dataset)
    if kind == "threshold":
        scores = np.concatenate([_predicted(dataset) for dataset in datasets])
        scores = scores if isinstance(both, MulticlassDataset) else np.where(scores, spec.nobody, -spec.nobody)
    elif kind != "probability":
        scores = np.vstack([_depths(engine, metric) for engine in (a, b)])
        spec = replace(spec, score_type="score", higher_is_positive=False)
    elif spec.score_type == b.plan.spec.score_type:  # as they are, since logits would lose their tails as risks
        scores = np.concatenate([_scores(dataset) for dataset in datasets], dtype=np.float64)
    else:
        each = ([dataset.spec.probabilities(rows.scores) for rows in dataset.columns()] for dataset in datasets)
        scores, spec = (
            np.vstack([*map(np.column_stack, each)]),
            replace(spec, score_type="probability", higher_is_positive=True),
        )
    plan = replace(a.plan, spec=spec)
    if isinstance(both, MulticlassDataset):
        return replace(both, scores=Column("y_score", scores), plan=plan)
    assert isinstance(both, BinaryDataset)
    return replace(both, rows=marked_rows(both.positive, Column("y_score", scores.ravel()), both.weighting), plan=plan)


def _scores(dataset: Dataset) -> Array:
    return dataset.scores.values if isinstance(dataset, MulticlassDataset) else dataset.columns()[0].scores


def _depths(engine: MemoryEngine, metric: Metric) -> Floats:
    """By row and column, how far down the list each score is. Ranking metrics see nothing else."""
    view = recipes(metric, engine.plan)[0].view
    depths = np.array([_depth(engine.ordering(view, k)) for k in range(len(engine.dataset.columns(view)))])
    return depths.reshape(-1, len(engine.dataset)).T


def _depth(order: Ordering) -> Floats:
    return order.by_row(order.tally.depths)
