"""Every metric of two classes, on random rows, with weights and in clusters."""

from functools import partial

import rocsweep as rs
from bench.coverage.cells import Cell
from bench.coverage.standards import beside_standards, catalogue
from bench.coverage.study import Study

_PROPORTIONS = ("accuracy", "sensitivity", "specificity", "precision", "npv", "fpr", "fnr", "jaccard", "prevalence")

CELLS = [
    Cell(40, 0.5, 0.9, "logistic"),
    Cell(200, 0.1, 0.8, "mixture"),
    Cell(200, 0.3, 0.97, "gumbel"),
    Cell(200, 0.3, 0.8, "ten ratings"),
    Cell(300, 0.5, 0.5, "logistic"),
    Cell(300, 0.4, 0.85, "t(4)", confidence=2),
    Cell(1000, 0.03, 0.75, "narrow positives"),
    Cell(1000, 0.5, 0.9, "logistic"),
    Cell(400, 0.3, 0.85, "gumbel", "lognormal(1) weights"),
    Cell(400, 0.4, 0.8, "logistic", "lognormal(2) weights"),
    Cell(300, 0.1, 0.9, "narrow positives", "two-phase"),
    Cell(300, 0.03, 0.85, "t(4)", "downsampled"),
    Cell(200, 0.3, 0.85, "logistic", "clusters of 5"),
    Cell(400, 0.3, 0.8, "mixture", "uneven clusters"),
]


def run(metrics, cell, samples, rng, *, bootstrap=True):
    drawn, methods = cell.draw(samples, rng), {"percentile": metrics} if bootstrap else {}
    if cell.design == "random" and (plain := [one for one in metrics if str(one) in _PROPORTIONS]):
        methods |= {"wilson": plain, "clopper_pearson": plain}
    truth = cell.model.truth(metrics, cell.rows)
    return beside_standards(drawn, truth, methods, threshold=cell.model.threshold, rng=rng)


# Where a sample holds few rows that bear on the metric, or none.
_EDGES = {
    Cell(600, 0.5, 0.9, "logistic"): [
        rs.metric("sensitivity_at_specificity", specificity=0.999),
        rs.metric("sensitivity_at_specificity", specificity=0.99),
        rs.metric("partial_auc", fpr=(0, 0.01)),
    ],
    Cell(1300, 0.23, 0.95, "narrow positives"): [rs.metric("sensitivity_at_specificity", specificity=1 - 1e-6)],
    Cell(300, 0.33, 0.9, "gumbel"): [
        rs.metric("specificity_at_sensitivity", sensitivity=0.99),
        rs.metric("partial_auc", fpr=(0, 0.01)),
        rs.metric("partial_auc", tpr=(0.95, 1)),
    ],
    Cell(1000, 0.5, 0.9, "gumbel"): [rs.metric("min_dcf", p_target=0.01)],
    Cell(300, 0.002, 0.75, "logistic"): [rs.metric("observed_expected"), rs.metric("prevalence")],
    Cell(60, 0.3, 0.99, "t(4)"): [rs.metric(name) for name in ("roc_auc", "average_precision", "mcc", "brier")],
}


def run_edges(cell, samples, rng):
    return run(_EDGES[cell], cell, samples, rng)


def _of_kinds(name, about, kinds, samples, **options):
    return Study(name, about, partial(run, catalogue(*kinds), **options), CELLS, samples)


STUDIES = [
    _of_kinds("ranking", "AUC, average precision, KS and their like", ["ranking"], 1000),
    _of_kinds("operating-points", "and the top of the list", ["operating point", "top of the list"], 500),
    _of_kinds("threshold", "metrics of the confusion counts", ["threshold"], 2000, bootstrap=False),
    _of_kinds("probability", "losses and calibration", ["probability"], 500),
    Study("edges", "extreme operating points, and few events or errors", run_edges, list(_EDGES), 1000),
]
