"""Out-of-fold predictions as multilabel data, where each fold is a label with rows of its own.

A mean over the folds is then a macro average, with all that those have: variances, resampling and pairing.
"""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from rocsweep.data.column import plain
from rocsweep.data.dataset import Dataset, View
from rocsweep.data.labels import Encoded
from rocsweep.data.multilabel import MultilabelDataset
from rocsweep.data.rows import marked_rows

MAX_FOLDS = 10_000


def over_folds(dataset: Dataset) -> MultilabelDataset:
    """With several classes, a label is one class in one fold; or for a micro average, all the classes in one."""
    plan, folds = dataset.plan, dataset.folds
    assert folds is not None
    if len(folds.classes) > MAX_FOLDS:
        raise ValueError(
            f"folds must name at most {MAX_FOLDS:,} folds, each with enough rows to rank, but names "
            f"{len(folds.classes):,}. Ask only for metrics that pool the rows, such as brier."
        )
    if plan.classes is not None and plan.average == "weighted":
        raise ValueError('With folds, a ranking metric has no average="weighted". Pass "macro" or "micro".')
    view: View = "micro" if plan.classes is not None and plan.average == "micro" else "classes"
    columns, numbers = [rows.whole() for rows in dataset.columns(view)], np.arange(len(dataset))
    members = [numbers[dataset.members(view, k)] for k in range(len(columns))]
    labels = np.concatenate(
        [folds.codes[own].astype(np.intp) + k * len(folds.classes) for k, own in enumerate(members)]
    )
    order = np.argsort(labels, kind="stable")
    rows = np.concatenate(members)[order]
    positive = np.concatenate([column.positive for column in columns])[order]
    scores = replace(dataset.columns(view)[0].source, values=np.concatenate([one.scores for one in columns])[order])
    keys, averaged = plain(folds.classes), None
    if plan.classes is not None and view == "classes":
        keys = list(product(plain(plan.classes), keys))
        averaged = None if plan.averaged is None else plan.averaged.repeat(len(folds.classes))
    starts = np.append(0, np.bincount(labels, None, len(keys)).cumsum()).tolist()
    plan = replace(plan, classes=np.fromiter(keys, object, len(keys)), averaged=averaged, average="macro")
    weighting, clusters = dataset.weighting.take(rows), dataset.clusters
    positions = dataset.positions if isinstance(dataset, MultilabelDataset) else None

    def taken(own: Encoded | None) -> Encoded | None:
        return own and Encoded(own.codes[rows], own.classes)

    return MultilabelDataset(
        plan=replace(plan, multilabel=True, folds=len(folds.classes)),
        weighting=weighting,
        groups=taken(dataset.groups),
        clusters=taken(clusters),
        counts_repeat_clusters=dataset.counts_repeat_clusters or (clusters is None and weighting.counts is not None),
        rows=marked_rows(positive, scores, weighting),
        label_rows=[slice(*ends) for ends in pairwise(starts)],
        positions=rows if positions is None else positions[rows],
    )
