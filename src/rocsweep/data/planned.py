"""From a batch and its plan to a dataset."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.batch import Batch
from rocsweep.data.column import Column
from rocsweep.data.dataset import BinaryDataset, Dataset
from rocsweep.data.factorize import look_up
from rocsweep.data.keys import KeyColumn
from rocsweep.data.labels import Encoded, read_binary_labels
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.data.multilabel import MultilabelDataset
from rocsweep.data.numbers import read_numbers
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.rows import rows_of
from rocsweep.data.schema import LabelSet, Schema, converted, stored_dtype
from rocsweep.data.score_spec import dtype_name


def apply_plan(batch: Batch, plan: Plan) -> Dataset:
    """`plan` may have been made for more data than this batch, which is not empty."""
    groups = None
    if batch.by is not None and plan.groups is not None:
        groups = Encoded(_codes_among(batch.by, plan.groups), plan.groups)
    shared: dict[str, Any] = {"plan": plan, "weighting": batch.weighting, "groups": groups}
    shared |= {
        "clusters": batch.cluster and batch.cluster.encoded,
        "folds": batch.folds and batch.folds.encoded,
        "dropped": batch.dropped,
        "ignored": batch.ignored,
    }
    if (layout := batch.layout) is not None and layout.counts_by_sample:
        shared["counts_repeat_clusters"] = batch.cluster is None or batch.clusters_are_samples
    if plan.classes is None or plan.multilabel:
        labels = read_binary_labels(batch.truth.column, plan.pos_label)
        rows = rows_of(labels, _binary_scores(batch, plan), batch.weighting)
        if layout is None or layout.label_starts is None:
            return BinaryDataset(rows=rows, **shared)
        members = [slice(*ends) for ends in pairwise(layout.label_starts.tolist())]
        return MultilabelDataset(rows=rows, label_rows=members, positions=batch.positions, **shared)
    if plan.schema.width == 1:
        scores = Column(batch.scores.name, _codes_among(KeyColumn(batch.scores), plan.classes))
    else:
        scores = _numbers(batch.scores, plan)
    return MulticlassDataset(truth=_codes_among(batch.truth, plan.classes), scores=scores, **shared)


def dataset_of(batch: Batch, options: ReadOptions) -> Dataset:
    """For a batch that is all the data."""
    return apply_plan(batch, resolve(Schema.of(batch, options), options, batch.scores.name))


def _codes_among(keys: KeyColumn, classes: Array) -> Array:
    codes, own = keys.encoded
    if own is classes:
        return codes
    places = LabelSet(classes).places_of(own)
    if (places == len(classes)).any():
        raise ValueError(f"{keys.column.name} must be the same each time that it is read, but has changed.")
    return look_up(places.astype(np.int32), codes)


def _numbers(scores: Column, plan: Plan) -> Column:
    """In the dtype of all the data."""
    numbers, dtype = read_numbers(scores, scores.name), plan.schema.dtype
    if dtype_name(numbers) == dtype:
        return numbers
    return Column(
        scores.name, converted(numbers.values, stored_dtype(dtype)), half=dtype if "float16" in dtype else None
    )


def _binary_scores(batch: Batch, plan: Plan) -> Column:
    if plan.positive_predictions is not None:
        codes, predictions = KeyColumn(batch.scores).encoded
        marks = np.array([label in plan.positive_predictions for label in predictions.tolist()])
        return Column(batch.scores.name, look_up(marks, codes))
    scores, chosen = _numbers(batch.scores, plan), plan.positive_column
    if chosen is None:
        return scores
    if plan.spec.score_type != "logit":
        return replace(scores, values=np.ascontiguousarray(scores.values[:, chosen]))
    with np.errstate(invalid="ignore"):  # a pair of logits means its difference
        return Column(scores.name, scores.values[:, chosen].astype(np.float64) - scores.values[:, 1 - chosen])
