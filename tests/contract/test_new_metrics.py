"""A new metric is one definition and one row of the catalogue. With no other edit, it keeps the whole contract."""

from fractions import Fraction

import numpy as np
import pytest

import rocsweep as rs
from rocsweep.metrics import losses, ranking
from rocsweep.metrics.catalogue import BOTH, UNIT
from rocsweep.metrics.definition import MetricDef
from rocsweep.summaries.needs import Term
from tests.contract import checks, routes
from tests.naive import ranking as naive

ABSOLUTE_ERROR = Term("absolute_error", lambda scores, positive, spec: np.abs(spec.probabilities(scores) - positive))


def false_omission(c):
    return c.fn / (c.fn + c.tn)


def misordered(s):
    return 1 - ranking.roc_auc(s)


def absolute_error(s):
    return losses.mean_of(s, ABSOLUTE_ERROR)


NEW = [
    (MetricDef("false_omission", "threshold", false_omission, UNIT, "lower", ""), lambda a, b, c, d: c / (c + d)),
    (
        MetricDef("misordered", "ranking", misordered, UNIT, "lower", "", ("pairs",), divides_by=BOTH),
        lambda rows: 1 - naive.roc_auc(rows),
    ),
    (
        MetricDef("absolute_error", "probability", absolute_error, UNIT, "lower", "", (ABSOLUTE_ERROR,)),
        lambda rows: sum(w * abs(Fraction(s) - p) for p, s, w in rows) / sum(naive.totals(rows)),
    ),
]


@pytest.fixture
def metrics():
    with checks.registered(*NEW[0]) as one, checks.registered(*NEW[1]) as two, checks.registered(*NEW[2]) as three:
        yield [one, two, three]


@pytest.mark.parametrize("weighting", checks.WEIGHTINGS)
@pytest.mark.parametrize("task", checks.TASKS)
@pytest.mark.parametrize("route", routes.ROUTES)
def test_on_every_route(metrics, route, task, weighting):
    checks.check_values(route, metrics, task, weighting)
    checks.check_intervals(route, metrics, task, weighting)


@pytest.mark.parametrize("task", checks.TASKS)
def test_in_replicates(metrics, task):
    checks.check_replicates(metrics, task, "weighted")


def test_a_file_from_before_a_new_term_loads_and_refuses_only_that():
    accumulator = rs.ScoreAccumulator(512)
    accumulator.update(*checks.sample("binary", "plain")[:2])
    saved = accumulator.to_bytes()
    with checks.registered(*NEW[2]) as metric:
        assert rs.load(saved).evaluate("brier") == accumulator.evaluate("brier")
        with pytest.raises(ValueError, match="neither exact nor bounded"):
            rs.load(saved).evaluate(metric)
