"""The paired comparison of two columns of scores, and the reclassification between them."""

from typing import Any, NamedTuple

from rocsweep.api.compare import compare_engines
from rocsweep.api.reclassification import reclassify
from rocsweep.cli.wording import noting_warnings
from rocsweep.data.dataset import require_binary
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.settings import Settings
from rocsweep.metrics.metric import as_metrics
from rocsweep.results.display import Table, cell
from rocsweep.results.estimate import Estimate

COMPARED = as_metrics(["roc_auc", "accuracy"])


class Contrast(NamedTuple):
    new: str
    old: str
    figures: list[tuple[Estimate[Any], float | None]]  # each with its p-value, if it is a test
    notes: list[str]

    @property
    def name(self) -> str:
        return f"{self.new} - {self.old}"

    @property
    def title(self) -> str:
        return f"{self.new!r} against {self.old!r}"

    @property
    def description(self) -> str:
        return f"Paired differences over all the rows. Above zero favours {self.new!r}, and below zero {self.old!r}."

    def table(self) -> Table:
        rows = [[one.metric, *one.texts(), _p_text(p_value)] for one, p_value in self.figures]
        return Table(["metric", "difference", *self.figures[0][0].header()[1:], "p"], rows)


def _p_text(p_value: float | None) -> str:
    return "" if p_value is None else "< 0.0001" if p_value < 1e-4 else cell(p_value)


def contrast(new: str, old: str, engines: tuple[MemoryEngine, MemoryEngine], settings: Settings) -> Contrast:
    """Whatever the types of the two columns allow."""
    figures: list[tuple[Estimate[Any], float | None]] = []
    specs = [engine.plan.spec for engine in engines]
    with noting_warnings() as notes:
        for metric in COMPARED:
            if not any(map(metric.unsupported, specs)):
                c = compare_engines(engines, metric, settings)
                uncertainty = c.low, c.high, c.std_error, c.method
                figures.append((Estimate(c.difference, *uncertainty, c.n, 0, c.metric, settings.level), c.p_value))
        if all(spec.has_probabilities for spec in specs):
            datasets = [require_binary(engine.dataset, "rocsweep report") for engine in engines]
            figures += [(one, None) for one in reclassify(datasets[0], datasets[1], None, settings.level).estimates]
        else:
            notes.append("There is no reclassification, which needs probabilities or logits in both columns.")
    if not figures:
        raise ValueError(
            f"{new!r} and {old!r} cannot be compared: one holds hard predictions and the other has no threshold. "
            "Pass --score-type score to rank both, or --threshold."
        )
    return Contrast(new, old, figures, notes)
