"""The difference between two models whose rows are too many for one place, from paired replicates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.engines.base import Engine, Query
from rocsweep.inference.design import require_two_clusters
from rocsweep.inference.estimation import query_for_intervals
from rocsweep.inference.intervals.classical import BOOTSTRAP_METHODS
from rocsweep.inference.paired import differences
from rocsweep.inference.paired.differences import Test
from rocsweep.inference.paired.margins import Measured, least_defined
from rocsweep.inference.paired.models import PairedModels, TestMethod
from rocsweep.inference.resampling.replicates import replicates_in_ranges
from rocsweep.inference.settings import Settings
from rocsweep.metrics.measurement import measure, needs_by_view, warn_undefined
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.sums import ignore_float_errors


def paired_in_partitions(engines: Sequence[Engine], metric: Metric, is_tested: bool) -> PairedModels:
    """With one warning if it is undefined."""
    models: list[Any] = []
    for engine in engines:
        query = Query(needs_by_view([metric], engine.plan, per_class=False))
        summaries = engine.summarize(query_for_intervals(query, engine, [metric], True) if is_tested else query)
        models.append(Measured(engine, measure([metric], engine.plan, summaries, False)[0].overall))  # type: ignore[arg-type]
    warn_undefined([least_defined(models)])
    return PairedModels([one.engine for one in models], [one.estimand for one in models], np.array([[0, 1]]))


@ignore_float_errors()
def difference_in_partitions(paired: PairedModels, method: TestMethod, settings: Settings, nulls: Floats) -> Test:
    first = paired.engines[0]
    if method in ("delong", "permutation", "mcnemar"):
        first.require_rows(f"method={method!r}")
    if first.is_clustered:
        require_two_clusters(first.cluster_count(), first.plan.schema.has_positions)
    settings = replace(settings, method=method if method in BOOTSTRAP_METHODS else "auto")  # type: ignore[arg-type]
    drawn = np.concatenate([replicates_in_ranges(engine, [paired.metric], settings) for engine in paired.engines])
    if settings.method == "auto":
        return paired.of_replicates(drawn, settings, nulls)
    each = zip(drawn[0] - drawn[1], paired.differences, strict=True)
    return Test.concatenate([differences.of_replicates(settings, *one, nulls) for one in each])
