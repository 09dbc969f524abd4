"""Many models, many groups, margins, and out-of-fold predictions."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

import rocsweep as rs
from bench.coverage.cells import Cell
from bench.coverage.study import DEFAULT, Study, interval, rejections

_METRICS = ["roc_auc", "sensitivity", "log_loss"]


def _value(model, metric, threshold):
    y, scores, weights = model.population()
    return rs.evaluate(y, scores, metric, threshold=threshold, sample_weight=weights)[metric].value


def _methods(metric):
    return [(DEFAULT, "auto"), *[("DeLong", "delong")] * (metric == "roc_auc")]


def _of_family(metric, name, equal, different):
    """From the `Contrasts` of each sample, where nothing differs and where one model or group does."""
    for quantity, p_value in (
        ("any adjusted test", lambda found: np.fmin.reduce(found.p_adjusted)),
        ("all equal", lambda found: found.all_equal[metric].p_value),
    ):
        yield rejections(f"{metric}, {quantity}", name, [*map(p_value, equal)], [*map(p_value, different)])


def _of_models(cell, samples, rng):
    """Four equal models, and then three with a worse one. The margin is as much as that one is worse by."""
    worse, threshold = cell.other_model(auc=round(cell.auc - 0.06, 2)), cell.model.threshold
    drawn = [*cell.draw(samples, rng, others=[cell.model] * 3 + [worse]).each()]
    for metric in _METRICS:
        margin = abs(_value(cell.model, metric, threshold) - _value(worse, metric, threshold))
        for name, method in _methods(metric):
            run = partial(rs.compare_models, metrics=metric, margin=margin, method=method, threshold=threshold)
            equal, different = (
                [run(one.y, {i: one.scores[i] for i in numbers}, **one.options) for one in drawn]
                for numbers in ([3, 0, 1, 2], [4, 0, 1, 2])
            )
            yield from _of_family(metric, name, equal, different)
            at_margin, within = ([found.p_noninferior[0] for found in own] for own in (different, equal))
            yield rejections(f"{metric}, non-inferiority", name, at_margin, within)


def _of_groups(cell, samples, rng, groups=20):
    """Equal groups of the cell's size, and then with the first one worse."""
    worse, threshold = cell.other_model(auc=round(cell.auc - 0.15, 2)), cell.model.threshold
    drawn = cell.draw(samples * groups, rng, others=[worse])
    parts = [drawn.part(groups * i, groups * (i + 1)) for i in range(samples)]
    for metric in _METRICS:
        own, others = _value(worse, metric, threshold), _value(cell.model, metric, threshold)
        for name, method in _methods(metric):
            run = partial(rs.compare_groups, metrics=metric, method=method, threshold=threshold)
            equal = [run(one.y, one.scores[0], one.by, **one.options) for one in parts]
            different = [run(one.y, np.where(one.by > one.by[0], *one.scores), one.by, **one.options) for one in parts]
            yield from _of_family(metric, name, equal, different)
            ends = np.transpose([[found.difference[0], found.low[0], found.high[0]] for found in different])
            yield interval(f"{metric}, difference", name, *ends, own - others)
            if different[0].ratio is not None:
                ends = np.transpose([[found.ratio[0], found.ratio_low[0], found.ratio_high[0]] for found in different])
                yield interval(f"{metric}, ratio", name, *ends, own / others)


def _of_models_by_group(cell, samples, rng, groups=20):
    """Two equal models in groups of the cell's size, and then with one of them worse in the first group."""
    worse = cell.other_model(auc=round(cell.auc - 0.15, 2))
    drawn = cell.draw(samples * groups, rng, others=[cell.model, worse])
    parts = [drawn.part(groups * i, groups * (i + 1)) for i in range(samples)]
    for metric in _METRICS:
        for name, method in _methods(metric):
            found = [], []
            for y, (a, equal, different), by, options in parts:
                for own, b in zip(found, (equal, np.where(by > by[0], equal, different)), strict=True):
                    shared = {"by": by, "method": method, "threshold": cell.model.threshold, **options}
                    own.append(np.fmin.reduce(rs.compare_models(y, {"a": a, "b": b}, metric, **shared).p_adjusted))
            yield rejections(f"{metric}, any adjusted test", name, *found)


def _of_shared_subjects(cell, samples, rng):
    """Each subject is in all of four groups."""
    worse, threshold = cell.other_model(auc=round(cell.auc - 0.07, 2)), cell.model.threshold
    drawn = [*cell.draw(samples, rng, others=[cell.model] * 3 + [worse]).each()]
    by, subjects = np.divmod(np.arange(4 * cell.rows), cell.rows)
    for metric in _METRICS:
        run = partial(rs.compare_groups, by=by, metrics=metric, cluster=subjects, threshold=threshold)
        equal, different = (
            [run(one.y[subjects], np.concatenate([one.scores[i] for i in numbers])) for one in drawn]
            for numbers in ([0, 1, 2, 3], [0, 1, 2, 4])
        )
        yield from _of_family(metric, DEFAULT, equal, different)


class CrossValidation(NamedTuple):
    """Normal features whose mean differs by class, and a model that is fitted as the difference of the means."""

    rows: int
    features: int
    folds: int
    repeats: int
    gap: float = 1.2

    def __str__(self):
        return f"{self.rows} rows; {self.features} features; {self.repeats} x {self.folds} folds; gap {self.gap}"

    def draw(self, rng):
        """Out-of-fold rows with their folds and subjects, and the mean over the fits of their AUC on new rows."""
        y, shift = rng.permutation(self.rows) < 0.3 * self.rows, np.full(self.features, self.gap / self.features**0.5)
        x, scores, folds, aucs = rng.normal(size=(self.rows, self.features)) + np.outer(y, shift), [], [], []
        for repeat in range(self.repeats):
            fold = np.argsort(np.lexsort([rng.random(self.rows), y])) % self.folds
            fits = np.array([x[y & (fold != k)].mean(0) - x[~y & (fold != k)].mean(0) for k in range(self.folds)])
            scores.append(expit((x * fits[fold]).sum(axis=1)))
            folds.append(fold + repeat * self.folds)
            aucs.append(ndtr(fits @ shift / np.sqrt(2 * (fits**2).sum(axis=1))))
        subjects = np.tile(np.arange(self.rows), self.repeats)
        return y[subjects], np.concatenate(scores), np.concatenate(folds), subjects, np.mean(aucs)


def _of_folds(cell, samples, rng):
    found, truths = {DEFAULT: [], "t over folds": []}, []
    for y, scores, folds, subjects, truth in (cell.draw(rng) for _ in range(samples)):
        run = partial(rs.evaluate, y, scores, "roc_auc", confidence_level=0.95)
        reports = run(folds=folds, cluster=subjects if cell.repeats > 1 else None), run(by=folds).mean("uniform")
        for own, report in zip(found.values(), reports, strict=True):
            own.append([report["roc_auc"].value, report["roc_auc"].low, report["roc_auc"].high])
        truths.append(truth)
    for name, ends in found.items():
        yield interval("roc_auc", name, *np.transpose(ends), np.array(truths))


STUDIES = [
    Study(
        "models",
        "`compare_models`, of four",
        _of_models,
        [Cell(100, 0.3, 0.9, "gumbel"), Cell(500, 0.3, 0.8, "logistic"), Cell(400, 0.3, 0.85, "t(4)", "clusters of 5")],
        1000,
    ),
    Study(
        "models-by-group",
        "`compare_models`, in each of 20 groups",
        _of_models_by_group,
        [Cell(50, 0.3, 0.9, "gumbel"), Cell(200, 0.1, 0.85, "logistic")],
        600,
    ),
    Study(
        "groups",
        "`compare_groups`, of 20",
        _of_groups,
        [
            Cell(50, 0.3, 0.9, "logistic"),
            Cell(250, 0.3, 0.8, "mixture"),
            Cell(200, 0.3, 0.85, "gumbel", "lognormal(1) weights"),
            Cell(150, 0.3, 0.85, "t(4)", "clusters of 5"),
        ],
        1000,
    ),
    Study(
        "shared-subjects",
        "`compare_groups`, where clusters span the groups",
        _of_shared_subjects,
        [Cell(60, 0.4, 0.85, "gumbel"), Cell(300, 0.3, 0.8, "logistic")],
        1000,
    ),
    Study(
        "folds",
        "`folds`: the mean AUC of the fitted models",
        _of_folds,
        [
            CrossValidation(300, 5, 5, 1),
            CrossValidation(300, 5, 5, 10),
            CrossValidation(100, 3, 10, 1, gap=2),
            CrossValidation(300, 50, 5, 10),
        ],
        1000,
    ),
]
