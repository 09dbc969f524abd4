"""Calibration"""

from functools import partial

import numpy as np
import statsmodels.api as sm
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

import rocsweep as rs
from bench import data
from bench.workload import Workload


def _spline(p):
    """Harrell's terms, with four knots."""
    x = logit(p)
    knots = np.quantile(x, [0.05, 0.35, 0.65, 0.95], method="inverted_cdf")
    past = np.maximum(x - knots[:, None], 0)
    *early, before, last = past * past * past
    terms = [
        cube - (before * (knots[3] - knot) - last * (knots[2] - knot)) / (knots[3] - knots[2])
        for cube, knot in zip(early, knots[:2], strict=True)
    ]
    return np.column_stack([x, *np.array(terms) / (knots[3] - knots[0]) ** 2])


def _sklearn_ici(y, p):
    """The default solver stops early, at a value that is a third too low."""
    terms = _spline(p)
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(terms, y)
    return np.abs(fit.predict_proba(terms)[:, 1] - p).mean()


def _statsmodels_ici(y, p):
    return np.abs(sm.Logit(y, sm.add_constant(_spline(p))).fit(disp=False).predict() - p).mean()


WORKLOADS = [
    Workload(
        "`ici`, 10^6",
        partial(data.probabilities, 10**6),
        lambda y, p: lambda: rs.evaluate(y, p, "ici")["ici"].value,
        {
            "scikit-learn": lambda y, p: partial(_sklearn_ici, y, p),
            "statsmodels": lambda y, p: partial(_statsmodels_ici, y, p),
        },
        10,
        tolerance=2e-6,
    ),
]
