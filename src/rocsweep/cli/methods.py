"""The methods of a report, in words that can go into a paper."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rocsweep import __version__
from rocsweep.cli.analysis import Analysis
from rocsweep.cli.wording import joined, level_text, quote
from rocsweep.inference.methods import SENTENCES


def methods(analysis: Analysis) -> list[str]:
    used: list[tuple[str, Any]] = []
    for model in analysis.models:
        used += [(one.metric, one.method) for one in model.shown.values()]
        for report in filter(None, [model.report.per_class if model.report.class_entries else None, model.by_group]):
            used += [(one.metric, one.method) for metric, one in report.entries.items() if metric in model.shown]
    paragraphs = [_of_design(analysis), _by_method(used), _of_comparisons(analysis)]
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def _of_design(analysis: Analysis) -> Iterator[str]:
    request, first = analysis.request, analysis.models[0].report
    yield f"Performance was estimated on {first.n:,} observations with rocsweep {__version__}."
    if dropped := analysis.calls.table.dropped:
        yield f"Rows with a missing value ({dropped:,}) were excluded."
    if ignored := analysis.calls.table.ignored:
        yield f"Rows labelled {' or '.join(map(quote, request.ignore))} ({ignored:,}) were excluded."
    if request.weight is not None:
        yield f"Observations were weighted by {quote(request.weight)}."
    if first.labels is not None:
        yield f"Metrics of one class against the rest are {first.average} averages over {len(first.labels):,} classes."
    if request.fold is not None:
        yield (
            "Predictions were made out of fold. Ranking metrics were averaged equally over the folds (LeDell, Petersen "
            "and van der Laan 2015), and the other metrics pool the rows."
        )
    unit = "observations" if request.cluster is None else f"clusters of {quote(request.cluster)}"
    yield (
        f"Confidence intervals are two-sided at the {level_text(request.confidence_level)} level, treat the {unit} as "
        "independent and the models as fixed, and are not adjusted for multiplicity."
    )
    yield f"Any resampling used the seed {request.seed}."


def _by_method(used: Iterable[tuple[str, Any]]) -> Iterator[str]:
    """`used` pairs a metric with its method, or with an array of them."""
    metrics_of: dict[str, dict[str, None]] = {}
    for metric, own in used:
        for method in filter(None, dict.fromkeys(np.ravel(own).tolist())):
            metrics_of.setdefault(method, {})[metric] = None
    for method, metrics in metrics_of.items():
        yield f"For {joined(list(metrics), len(metrics))}: {SENTENCES[method][0].lower()}{SENTENCES[method][1:]}"


def _of_comparisons(analysis: Analysis) -> Iterator[str]:
    if analysis.differences:
        yield "Models were compared on the same observations, with two-sided tests."
        yield from _by_method((one.estimate.metric, one.estimate.method) for one in analysis.differences)
    if len(analysis.models) > 2:
        yield "For each metric, p-values were adjusted over all the pairs of models by Holm's (1979) method."
    if (contrasts := analysis.group_contrasts) is not None:
        yield (
            f"Each group's {analysis.headline} was compared with the size-weighted mean of the other groups' values, "
            "and the p-values were adjusted by Holm's (1979) method."
        )
        yield from (SENTENCES[method] for method in dict.fromkeys(contrasts.method))
