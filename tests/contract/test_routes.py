"""Every metric of the catalogue keeps the contract of `checks.py` on every route of `routes.py`."""

import pytest

from tests.contract import checks, routes
from tests.support.catalogue import EVERY_METRIC, TEST_STATISTICS

pytestmark = [pytest.mark.parametrize("weighting", checks.WEIGHTINGS), pytest.mark.parametrize("task", checks.TASKS)]
every_route = pytest.mark.parametrize("route", routes.ROUTES)


def skip_repeats_on_spark(route, weighting):
    if route is routes.spark and weighting != "weighted":
        pytest.skip("Spark's jobs are slow to start, and it shares all but the moving of data with Dask.")


def metrics_for(weighting):
    return EVERY_METRIC if weighting == "weighted" else EVERY_METRIC + TEST_STATISTICS


@every_route
def test_values_are_the_naive_ones(route, task, weighting):
    skip_repeats_on_spark(route, weighting)
    checks.check_values(route, metrics_for(weighting), task, weighting)
    if weighting == "weighted":
        checks.require_refused(route, checks.sample(task, weighting), TEST_STATISTICS)


@every_route
def test_intervals_are_those_in_memory(route, task, weighting):
    skip_repeats_on_spark(route, weighting)
    checks.check_intervals(route, metrics_for(weighting), task, weighting)


def test_replicates_are_the_values_of_the_rows_drawn(task, weighting):
    checks.check_replicates(metrics_for(weighting), task, weighting)
