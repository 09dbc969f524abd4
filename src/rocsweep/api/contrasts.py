"""What `compare_models` and `compare_groups` share: their options, and the table that they return."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsweep.api.compare import read_hypothesis, warn_untested
from rocsweep.arrays import Array, Floats
from rocsweep.data import options
from rocsweep.data.column import listed, plain
from rocsweep.inference.paired.differences import Test
from rocsweep.inference.paired.multiplicity import Adjustment, adjusted
from rocsweep.metrics.metric import Metric
from rocsweep.results.comparison import Hypothesis
from rocsweep.results.contrasts import Contrasts, OmnibusTest


def objects(values: Sequence[Any]) -> Array:
    """Names and keys as they are, tuples included."""
    return np.fromiter(values, object, len(values))


def find_baseline(baseline: Any, names: list[Any], noun: str) -> int | None:
    if baseline is None:
        return None
    if isinstance(baseline, np.datetime64 | np.timedelta64):
        (baseline,) = plain(np.array([baseline]))
    if not isinstance(baseline, Hashable) or baseline not in names:
        raise ValueError(f"baseline must be one of the {noun} {listed(objects(names))}, but is {baseline!r}.")
    return names.index(baseline)


class Family(NamedTuple):
    """The tests of one call, which are adjusted together."""

    hypotheses: dict[Metric, Hypothesis]
    margin: float | None
    adjust: Adjustment

    @classmethod
    def checked(cls, metrics: Sequence[Metric], method: str, margin: float | None, adjust: Adjustment) -> "Family":
        options.one_of("adjust", adjust, ("holm", "fdr_bh", None))
        hypotheses = {metric: read_hypothesis(metric, method, margin=margin) for metric in metrics}
        return cls(hypotheses, hypotheses[metrics[0]].margin, adjust)

    def nulls(self, metric: Metric) -> Floats:
        return np.array([[0.0]] if self.margin is None else [[0.0], [self.hypotheses[metric].null]])

    def columns(self, metric: Metric, values: Floats, test: Test, **more: Array) -> dict[str, Array]:
        """Of some of the contrasts. `values` are a's and b's."""
        warn_untested(test, values[0], values[1], str(metric))
        with np.errstate(invalid="ignore"):
            difference = values[0] - values[1]
        found = {"low": test.low, "high": test.high, "std_error": test.std_error}
        found["p_value"] = Hypothesis().p_value(test.tails[:, 0])
        if self.margin is not None:
            tails = test.tails[:, 1] if self.hypotheses[metric].alternative == "greater" else test.tails[::-1, 1]
            found["p_worse"], found["p_noninferior"] = tails
        found = {name: np.where(np.isnan(difference), np.nan, column) for name, column in found.items()}
        texts = {"metric": str(metric), "method": test.method}
        found |= {name: np.full(len(difference), text, object) for name, text in texts.items()}
        return found | {"value_a": values[0], "value_b": values[1], "difference": difference, **more}

    def table(
        self, parts: Sequence[dict[str, Array]], all_equal: dict[Metric, OmnibusTest], level: float, key_names: Any
    ) -> Contrasts:
        columns: dict[str, Any] = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        columns["p_adjusted"] = adjusted(columns["p_value"], self.adjust)
        if self.margin is not None:
            columns["p_worse"] = adjusted(columns["p_worse"], self.adjust)
        columns |= {"adjust": self.adjust, "margin": self.margin, "key_names": key_names}
        return Contrasts(**columns, omnibus_tests=all_equal, confidence_level=level)
