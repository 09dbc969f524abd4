"""What a `ScoreAccumulator` keeps of its rows, and in how much memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocsweep.data.dataset import View
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.metrics.measurement import needs_by_view
from rocsweep.metrics.metric import Metric, every_term
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.needs import ORDERED, Needs, RowTerm, terms_among

LEAST_BYTES = 256
_SEGMENT_BYTES = 1024  # for the sums and the Python objects of each label in each group


class StoragePolicy(NamedTuple):
    plan: Plan
    needs: Mapping[View, Needs]  # the micro view is never among them, since it is the classes pooled
    budget: int | None  # in bytes, for the arrays that grow

    @classmethod
    def of(
        cls, schema: Schema, options: ReadOptions, metrics: Sequence[Metric] | None, max_bytes: int | None
    ) -> "StoragePolicy":
        plan = _storing_plan(schema, options)
        needs = _everything(plan) if metrics is None else _needs_of(metrics, plan)
        return cls(plan, needs, max_bytes and _budget(max_bytes, plan))

    def axes(self, view: View = "classes") -> Axes:
        return Axes.of(label=self.plan.classes if view == "classes" else None, group=self.plan.groups)

    def is_tallied(self, view: View = "classes") -> bool:
        return bool(self.needs[view] & ORDERED)

    def sums(self, view: View, *, coarsened: bool) -> Needs:
        """What to sum as rows arrive, since the scores that are kept could not give it."""
        needs = self.needs[view] - ORDERED
        if not self.is_tallied(view) or (coarsened and view == "classes"):
            return needs
        return frozenset(n for n in needs if isinstance(n, RowTerm) or (n == "cells" and self.plan.is_multiclass))

    @property
    def reads_each_column(self) -> bool:
        """If not, a row of several classes comes down to its prediction and a score in each other view."""
        return not self.plan.is_multiclass or bool(self.needs["classes"] - {"cells"})


def _storing_plan(schema: Schema, options: ReadOptions) -> Plan:
    """The score type "auto" is decided at the end, so this keeps what any outcome would need."""
    if options.score_type in ("auto", "label"):
        is_probability = schema.within_unit and schema.normalized and (schema.width == 1 or options.higher_is_positive)
        options = replace(options, score_type="probability" if is_probability else "score")
    if schema.width > 1 and options.labels is None:  # only to check the options
        pos_label = options.pos_label if schema.width > 2 else None
        options = replace(options, labels=np.arange(schema.width), pos_label=pos_label)
        schema = replace(schema, classes=LabelSet(), headers=None)
    return resolve(replace(schema, predictions=None), options)


def _everything(plan: Plan) -> dict[View, Needs]:
    spec, tally = plan.spec, ORDERED - {"pairs", "precision"}
    terms = [term for term in every_term().values() if plan.is_multiclass or not isinstance(term, RowTerm)]
    needs: dict[View, Needs] = {"classes": tally.union(terms * spec.has_probabilities)}
    if spec.threshold is not None:
        needs["classes"] |= {"cells"}
    if plan.is_multiclass:
        needs |= {"true_rank": tally, "top_label": tally} if spec.has_probabilities else {"true_rank": tally}
    return needs


def _needs_of(metrics: Sequence[Metric], plan: Plan) -> dict[View, Needs]:
    """For any average of the classes, and for that of the samples if the plan has it."""
    usable = [metric for metric in metrics if not metric.unsupported(plan.spec)]
    needs = needs_by_view(usable, plan if plan.average == "samples" else replace(plan, average="macro"))
    if plan.spec.has_probabilities and (terms_among(needs["classes"]) or "tally" in needs["classes"]):
        for definition in (metric.definition for metric in usable):
            needs["classes"] |= {*definition.interval.terms, *(definition.note.terms if definition.note else ())}
    return needs


def _budget(max_bytes: int, plan: Plan) -> int:
    """The rest of `max_bytes` is for sums, Python's objects, or the header of a file."""
    groups, labels = (1 if keys is None else len(keys) for keys in (plan.groups, plan.classes))
    # Half of the least is for the confusion matrices.
    least = 2 * labels * (32 * labels + LEAST_BYTES) * groups if plan.is_multiclass else LEAST_BYTES
    more_segments = labels * groups - (labels if plan.is_multiclass else 1)
    if max_bytes < (least := least + 2 * _SEGMENT_BYTES * more_segments):
        parts = [f"{labels:,} {'labels' if plan.multilabel else 'classes'}"] * (labels > 1)
        what = " in ".join(parts + [f"{groups:,} groups"] * (groups > 1))
        raise ValueError(f"max_bytes must be at least {least:,} for {what}, but is {max_bytes:,}.")
    return max_bytes - min(max_bytes // 8, 32768 + 2048 * plan.schema.width) - _SEGMENT_BYTES * more_segments
