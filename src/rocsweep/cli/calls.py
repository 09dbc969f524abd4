"""A request and its table as calls of the library's public functions, which make every statistical decision."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import rocsweep as rs
from rocsweep.cli.classes import TrueLabels
from rocsweep.cli.reading.predictions import Predictions
from rocsweep.cli.request import Request
from rocsweep.cli.wording import in_options, quote
from rocsweep.metrics.selection import MetricsLike
from rocsweep.results.contrasts import Contrasts
from rocsweep.results.display import cell, counted
from rocsweep.results.report import Report

Answer = TypeVar("Answer")

_KEYWORD_OF = {"weight": "sample_weight", "counts": "counts", "cluster": "cluster", "fold": "folds"}


class Calls:
    """`notes` gathers what the calls warn of, in the command line's terms, with the subject of each."""

    def __init__(self, request: Request, table: Predictions) -> None:
        self.request, self.table = request, table
        self.notes: dict[str, list[str]] = {}
        self.labels = labels = TrueLabels(table.columns["truth"], table.place)
        if not request.positive:
            labels.refuse_scores()
        columns = dict(table.columns)
        for role in request.score_columns if request.score_type == "label" else ():
            columns[role] = labels.checked_predictions(columns[role], bool(request.positive))
        # Under default names, so that only --class-score says which column is which class.
        keys = {role: f"column_{i}" for i, role in enumerate(request.score_columns)}
        data = {keys.get(role, role): replace(one, name=f"Column {one.name!r}") for role, one in columns.items()}
        self._scores = dict(zip(request.models, keys.values() if request.scores else [[*keys.values()]], strict=True))
        self.by = {name: role for role, name in request.key_columns.items()}
        classes = [self._class(text) for text, _ in request.class_scores]
        self.keywords: dict[str, Any] = {
            "data": data,
            "pos_label": {labels.present("--positive", text) for text in request.positive} or None,
            "ignore_label": set(map(labels.present_or_not, request.ignore)) - {None} or None,
            "higher_is_positive": not request.lower_is_positive,
            "score_type": request.score_type,
            "threshold": request.threshold,
            "average": request.average,
            "undefined": "skip" if request.skip_undefined else "nan",
            "confidence_level": request.confidence_level,
            "rng": request.seed,
            "progress": False,
            **{keyword: role for role, keyword in _KEYWORD_OF.items() if role in columns},
        }
        if request.class_scores:
            self.keywords |= {"task": "multiclass", "labels": classes}
        # With labels=, a weighted kappa would take their sorted order for that of a scale.
        elif request.score_type == "label" and not request.positive and "weights=" not in "".join(request.metrics):
            self.keywords["labels"] = labels.with_predicted([columns[role] for role in request.score_columns])

    def _class(self, text: str) -> Any:
        label = self.labels.present_or_not(text)
        return self.labels.present("--class-score", text) if label is None else label

    def scores(self, models: Sequence[str]) -> dict[str, Any]:
        return {model: self._scores[model] for model in models}

    def evaluate(
        self, model: str, metrics: MetricsLike = None, *, is_noted: bool = True, **changes: Any
    ) -> Report[Any]:
        subject = f"{quote(model)}{' by group' * ('by' in changes)}" if is_noted else None
        report = self._call(subject, rs.evaluate, self._scores[model], metrics, **self.keywords | changes)
        self.note(subject, *report.notes, *(remark for one in report.values() for remark in one.remarks()))
        return report

    def evaluate_groups(self, model: str, metrics: MetricsLike) -> Report[Any]:
        level = None if self.request.no_group_intervals else self.request.confidence_level
        return self.evaluate(model, metrics, by=self.by, confidence_level=level)

    def compare_models(self, models: Sequence[str], metrics: MetricsLike, **more: Any) -> Contrasts:
        return self._call("Comparison", rs.compare_models, self.scores(models), metrics, **self.keywords | more)

    def compare_groups(self, model: str, metrics: MetricsLike) -> Contrasts:
        return self._call(None, rs.compare_groups, self._scores[model], self.by, metrics, **self.keywords)

    def reclassify(self, new: str, old: str) -> Any:
        shared = "data", "pos_label", "higher_is_positive", "score_type", "confidence_level", "cluster"
        keywords = {name: self.keywords[name] for name in (*shared, "sample_weight", "counts") if name in self.keywords}
        return self._call("Comparison", rs.reclassification, self._scores[new], self._scores[old], **keywords)

    def _call(self, subject: str | None, function: Callable[..., Answer], *arguments: Any, **keywords: Any) -> Answer:
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                answer = function("truth", *arguments, **keywords)
        except (ValueError, TypeError) as error:
            raise ValueError(self._explained(str(error))) from None
        self.note(subject, *(str(warning.message) for warning in caught))
        return answer

    def _explained(self, message: str) -> str:
        rarest = self.labels.about_rarest() if re.search("must hold two classes|must include every", message) else ""
        # The library counts rows from 0 across all the files.
        message = re.sub(r"(?:(?<=first at )|(?<=but ))row (\d+)", lambda row: self.table.place(int(row[1])), message)
        message = re.sub(r"(?<!Column ')\by_true\b", lambda _: f"column {self.request.truth!r}", in_options(message))
        return re.sub("^column ", "Column ", message) + rarest

    def note(self, subject: str | None, *texts: str) -> None:
        """With no `subject`, they are about figures that are not shown, or repeat those of another call."""
        if subject is None:
            return
        for text in texts:
            subjects = self.notes.setdefault(cell(in_options(text)), [])
            subjects += [subject] * (subject not in subjects)

    def remarks(self) -> list[str]:
        """Each note once, however many models it is about."""
        return [f"{', '.join(subjects)}: {text}" for text, subjects in self.notes.items()]

    def statements(self, reports: dict[str, Report[Any]]) -> list[str]:
        """What was read, and how. `reports` are by model, and over all the rows."""
        request, table = self.request, self.table
        source = table.sheets[0].name if len(table.sheets) == 1 else f"{len(table.sheets):,} files"
        details = [f"{counted(len(table.columns['truth']), 'row')} from {source}"]
        for column, phrase in [
            (request.weight, "weighted by {}"),
            (request.counts, "each standing for {} observations"),
            (request.cluster, "in clusters of {}"),
            (request.fold, "in folds of {}"),
        ]:
            details += [] if column is None else [phrase.format(quote(column))]
        if request.ignore:
            details.append(f"ignoring {counted(table.ignored, 'row')} of {' or '.join(map(quote, request.ignore))}")
        readings: dict[str, list[str]] = {}
        for model, report in reports.items():
            description = replace(report, pos_label=None, dropped=table.dropped).description()
            readings.setdefault(description, []).append(quote(model))
        lines = [
            f"{', '.join(details)}.",
            self.labels.statement(self.keywords["pos_label"], next(iter(reports.values())).labels),
            *(f"{', '.join(models)}: {description}" for description, models in readings.items()),
            *table.notes,
        ]
        return list(map(cell, lines))
