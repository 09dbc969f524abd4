"""The saved findings as Markdown."""

import numpy as np

from bench.coverage.limits import Verdict, verdicts

_COUNTS = ("Figures", "Too sure", "Too cautious")


def _table(header, rows):
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *rows])


def _figures(values, *summaries, scale=100, digits=1):
    values = scale * np.array([x for x in values if not np.isnan(x)])
    return ", ".join(f"{summary(values):.{digits}f}" for summary in summaries) if len(values) else ""


def summary(studies):
    intervals, tests = [], []
    for study in studies:
        found = [verdict for findings in study.load().values() for verdict in verdicts(findings)]
        title = f"[{study.name}](../bench/coverage/results/{study.path.name}): {study.about}"
        if some := [one for one in found if not np.isnan(one.default.coverage)]:
            coverage = _figures([one.default.coverage for one in some], np.median, np.min)
            sides = _figures([max(one.default.too_low, one.default.too_high) for one in some], np.median, np.max)
            widths = _figures([one.width_ratio for one in some], np.median, np.max, scale=1, digits=2)
            intervals.append([title, *_missing(some), coverage, sides, widths])
        if some := [one for one in found if np.isnan(one.default.coverage)]:
            rejections = _figures([one.default.false_rejections for one in some], np.median, np.max)
            tests.append(
                [title, *_missing(some), rejections, _figures([x.power_lost for x in some], np.median, np.max)]
            )
    header = ["Intervals", *_COUNTS, "Coverage: median, least", "Worse side: median, most", "Width: median, most"]
    tables = [_table(header, intervals)] * bool(intervals)
    header = ["Tests", *_COUNTS, "False rejections: median, most", "Power lost: median, most"]
    tables += [_table(header, tests)] * bool(tests)
    lacking = ", ".join(study.name for study in studies if len(study.load()) < len(study.cells))
    return "\n\n".join(tables + [f"Not yet run in every cell: {lacking}."] * bool(lacking))


def _missing(found):
    """How many figures there are, and how many of them are too sure, and too cautious."""
    counts = [sum(any(missed(one)) for one in found) for missed in (Verdict.too_sure, Verdict.too_cautious)]
    return [*map(str, [len(found), *counts])]


def _misses(studies, phrases):
    rows = []
    for study in studies:
        for cell, findings in study.load().items():
            missed = [(one.default.quantity, ", ".join(phrases(one))) for one in verdicts(findings)]
            if text := "; ".join(f"`{quantity}` {how}" for quantity, how in missed if how):
                rows.append([study.name, cell, text])
    return _table(["Study", "Cell", "Misses"], rows) if rows else "No cell misses these limits."


def too_sure(studies):
    return _misses(studies, Verdict.too_sure)


def too_cautious(studies):
    return _misses(studies, Verdict.too_cautious)


TABLES = (summary, too_sure, too_cautious)  # each fills the page's marker of its name
