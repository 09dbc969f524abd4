"""Everything that a report says, computed once for the terminal, the records and the page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rocsweep.api.reporting import make_report
from rocsweep.cached import cached_property
from rocsweep.cli.classes import Classes, checked_predictions, settle_classes
from rocsweep.cli.contrasts import Contrast, contrast
from rocsweep.cli.reading.predictions import Predictions
from rocsweep.cli.request import ReportRequest
from rocsweep.cli.wording import in_options, noting_warnings
from rocsweep.data.dataset import BinaryDataset, read_datasets, require_binary
from rocsweep.data.read_options import ReadOptions
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.settings import Settings, read_settings
from rocsweep.results.display import Table, cell
from rocsweep.results.report import Report

Chapter = tuple[str, list[str | Table]]

N_RESAMPLES = 2000


def shown(report: Report[Any]) -> list[str | Table]:
    """The tables for people leave out the four counts, which the confusion matrix and the records give."""
    return replace(report, entries={m: e for m, e in report.entries.items() if not m.definition.is_cell}).sections()


class ModelReport(NamedTuple):
    """One column of scores."""

    name: str
    engine: MemoryEngine
    report: Report[float]
    by_group: Report[Any] | None

    @property
    def title(self) -> str:
        return f"Score {self.name!r}"


@dataclass(frozen=True)
class Analysis:
    request: ReportRequest
    settings: Settings
    sources: list[str]
    classes: Classes
    reading_notes: list[str]
    models: list[ModelReport]
    contrasts: list[Contrast]

    @cached_property
    def prevalence(self) -> float:
        dataset = self.models[0].engine.dataset
        anywhere = MemoryEngine(replace(dataset, plan=dataset.plan.at_threshold(0)))
        return float(make_report(anywhere, "prevalence")["prevalence"])

    def statements(self) -> list[str]:
        """What was read, and how."""
        request, dataset = self.request, self.models[0].engine.dataset
        source = self.sources[0] if len(self.sources) == 1 else f"{len(self.sources):,} files"
        details = [f"{len(dataset):,} row{'s' * (len(dataset) != 1)} from {source}"]
        if request.weight is not None:
            details.append(f"weighted by {request.weight!r}")
        if request.counts is not None:
            details.append(f"each standing for {request.counts!r} observations")
        if dataset.clusters is not None:
            details.append(f"in {len(dataset.clusters.classes):,} clusters of {request.cluster!r}")
        return [cell(line) for line in (f"{', '.join(details)}.", self.classes.statement(), *self.reading_notes)]

    def chapters(self) -> Iterator[Chapter]:
        for model in self.models:
            yield model.title, shown(model.report)
        for one in self.contrasts:
            yield one.title, [one.description, one.table(), *one.notes]
        yield from self.group_chapters()

    def group_chapters(self) -> Iterator[Chapter]:
        for model in self.models:
            if model.by_group is not None:
                yield f"{model.title} by {self.request.by!r}", shown(model.by_group)

    def remarks(self) -> Iterator[str]:
        """All that is said in words, for the formats that hold only figures."""
        yield from self.statements()
        for title, parts in self.chapters():
            yield from (f"{title}: {part}" for part in parts if isinstance(part, str))


def analyse(request: ReportRequest, table: Predictions, announce: Callable[[str], None]) -> Analysis:
    for role in request.score_roles if request.score_type == "label" else ():
        table.columns[role] = checked_predictions(table.columns[role], table.columns["truth"])
    classes = settle_classes(table.columns["truth"], request.positive, table.place)
    settings = read_settings(request.confidence_level, "auto", N_RESAMPLES, False, request.seed, False)
    models = []
    for name, dataset in zip(request.scores, _datasets(request, table, classes), strict=True):
        announce(f"Measuring {name}")
        whole, by_group = MemoryEngine(replace(dataset.ungrouped(), dropped=table.dropped)), None
        report = _report(whole, settings)
        if whole.plan.spec.threshold is None:
            note = "With no threshold there is no accuracy or recall. Pass --threshold, or --score-type logit."
            report = replace(report, notes=(*report.notes, note))
        if dataset.groups is not None:
            announce(f"Measuring {name} in {len(dataset.groups.classes):,} groups")
            by_group = _report(MemoryEngine(dataset), None if request.no_group_intervals else settings)
        models.append(ModelReport(name, whole, report, by_group))
    announce("Comparing")
    new = models[0]
    contrasts = [contrast(new.name, old.name, (new.engine, old.engine), settings) for old in models[1:]]
    return Analysis(request, settings, [sheet.name for sheet in table.sheets], classes, table.notes, models, contrasts)


def _datasets(request: ReportRequest, table: Predictions, classes: Classes) -> list[BinaryDataset]:
    columns = {role: replace(column, name=f"Column {column.name!r}") for role, column in table.columns.items()}
    how = ReadOptions.checked(
        threshold=request.threshold,
        pos_label=classes.pos_label,
        higher_is_positive=not request.lower_is_positive,
        score_type=request.score_type,
    )
    datasets = read_datasets(
        columns["truth"],
        {role: columns[role] for role in request.score_roles},
        how,
        sample_weight=columns.get("weight"),
        counts=columns.get("counts"),
        by=columns.get("by"),
        cluster=columns.get("cluster"),
    )
    return [require_binary(dataset, "rocsweep report") for dataset in datasets]


def _report(engine: MemoryEngine, settings: Settings | None) -> Report[Any]:
    """The default report, with its warnings among its notes. The classes are stated once, for all the scores."""
    with noting_warnings() as warned:
        report = make_report(engine, None, settings)
    return replace(report, pos_label=None, notes=(*map(in_options, report.notes), *warned))
