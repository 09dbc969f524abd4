"""What is kept of a stream's rows: sums, tallies of their scores for as long as those fit, and then sketches."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.cached import cached_property
from rocsweep.data.dataset import SampleView, View
from rocsweep.data.schema import LabelSet, converted, stored_dtype
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.metrics.metric import Metric, every_term
from rocsweep.streaming import saved, sketch
from rocsweep.streaming.policy import StoragePolicy
from rocsweep.streaming.saved import Saved
from rocsweep.streaming.sketch import NODE_BYTES, Sketch
from rocsweep.summaries.axes import GROUP
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.gather import summarize_weighted_tally
from rocsweep.summaries.needs import RowTerm, terms_among
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally

# A tally of up to this many scores a label is merged with the next at once, so 16-bit scores are each stored once.
_SHORT_TALLY = 1 << 16

# Each is several times longer than the next, so that a score is merged a logarithmic number of times.
Tallies = tuple[WeightedTally, ...]


@dataclass(frozen=True, eq=False)
class Store:
    """Its summaries hold what no tally could give back, and once coarsened all that a sketch cannot."""

    summaries: Mapping[View, Summary]
    tallies: Mapping[View, Tallies] = field(default_factory=dict)
    sketches: tuple[Sketch, ...] = ()  # one for each segment of the classes

    @classmethod
    def empty(cls, policy: StoragePolicy) -> "Store":
        summaries, tallies = {}, {}
        for view in policy.needs:
            axes, sums = policy.axes(view), policy.sums(view, coarsened=False)
            size, matrix = axes.size, None
            if "cells" in sums and policy.plan.is_multiclass:
                matrix = ConfusionEntries(axes.labels, size // axes.labels, np.empty(0, int), WeightSums.zeros((0,)))
            terms = dict.fromkeys(terms_among(sums), TermSums(np.zeros((2, size)), np.zeros((3, 2, size))))
            confusion = WeightSums.zeros((4, size)) if "cells" in sums else None
            summaries[view] = Summary(policy.plan.spec, WeightSums.zeros((2, size)), axes, confusion, matrix, terms)
            if policy.is_tallied(view):
                tallies[view] = (WeightedTally.empty(size),)
        return cls(summaries, tallies)

    def with_rows(self, rows: MemoryEngine, policy: StoragePolicy) -> "Store":
        summaries, tallies = {}, {}
        for view in policy.needs.keys() & self.summaries.keys():
            needs = policy.sums(view, coarsened=bool(self.sketches))
            if policy.is_tallied(view):
                tallies[view] = (rows.tally(view),)
            if needs or view not in tallies:
                summaries[view] = rows.summarize(Query({view: needs}, with_moments=True))[view]
            else:
                summaries[view] = Summary(policy.plan.spec, tallies[view][0].totals(), policy.axes(view))
        kept = {view: replace(summary, tally=None) for view, summary in summaries.items()}
        return self.merge(Store(kept, tallies), policy)

    @cached_property
    def nbytes(self) -> int:
        matrix = self.summaries["classes"].matrix
        parts: list[Any] = [*(tally for tallies in self.tallies.values() for tally in tallies), *self.sketches]
        return sum(part.nbytes for part in parts) + (matrix.cells.nbytes + matrix.sums.nbytes if matrix else 0)

    def tally(self, view: View = "classes") -> WeightedTally:
        return functools.reduce(WeightedTally.merge, reversed(self.tallies[view]))

    def compacted(self) -> "Store":
        """With each score stored once."""
        return replace(self, tallies={view: (self.tally(view),) for view in self.tallies})

    def regrouped(self, moved: Ints, groups: Array | None) -> "Store":
        """As `Summary.regrouped`, on the axis of groups."""
        summaries = {view: summary.regrouped(GROUP, moved, groups) for view, summary in self.summaries.items()}
        count = 1 if groups is None else len(groups)
        places = {v: (s.axes.places(GROUP, moved, count), summaries[v].axes.size) for v, s in self.summaries.items()}
        tallies = {view: tuple(one.regrouped(*places[view]) for one in own) for view, own in self.tallies.items()}
        return Store(summaries, tallies, self.sketches and sketch.regrouped(self.sketches, *places["classes"]))

    def over(self, groups: Array | None) -> "Store":
        """Those that it lacks are empty, and its others are left out."""
        own = self.summaries["classes"].axes.keys.get(GROUP)
        if groups is None or own is None or own is groups:
            return self
        places = LabelSet(groups).places_of(own)
        return self.regrouped(np.where(places < len(groups), places, -1), groups)

    def merge(self, other: "Store", policy: StoragePolicy) -> "Store":
        """The rows of both, within the budget. It keeps the parts that both have."""
        first, second, budget = self.over(policy.plan.groups), other.over(policy.plan.groups), policy.budget
        if not first.sketches and not second.sketches:
            both = first._joined(second)
            if budget is None or both.nbytes <= budget or (both := both.compacted()).nbytes <= budget:
                return both
            first, second = both, Store.empty(policy)
        elif budget is None:
            raise ValueError(
                "other has been coarsened, so merging it would make this exact accumulator inexact. "
                "Merge into an accumulator that has max_bytes."
            )
        first, second = (second, first) if second.sketches and not first.sketches else (first, second)
        first = first._coarsened(policy)
        second = second._coarsened(policy, first.sketches[0].keyed_as if first.sketches else None)
        both = first._joined(second).compacted()
        # The ranks of the true classes are few enough to keep, unless they tie in very many ways.
        kept = [view for view in both.tallies if view == "true_rank" and both.tally(view).nbytes <= budget // 4]
        summaries = {view: one for view, one in both.summaries.items() if view in kept or view not in both.tallies}
        both = Store(summaries, {view: both.tallies[view] for view in kept})
        pairs = list(zip(first.sketches, second.sketches, strict=True))
        # Sketches take two thirds, to leave some for rows that wait.
        most = _fair_share(
            [len(a.lows) + len(b.lows) for a, b in pairs], 2 * (budget - both.nbytes) // (3 * NODE_BYTES)
        )
        return replace(both, sketches=tuple(mine.merged(theirs, most) for mine, theirs in pairs))

    def _joined(self, other: "Store") -> "Store":
        summaries = {v: one.merge(other.summaries[v]) for v, one in self.summaries.items() if v in other.summaries}
        tallies = {}
        for view in self.tallies.keys() & other.tallies.keys():
            held, short = list(self.tallies[view]), _SHORT_TALLY * summaries[view].axes.labels
            for tally in other.tallies[view]:
                while held and len(held[-1].scores) <= max(3 * len(tally.scores), short):
                    tally = held.pop().merge(tally)
                held.append(tally)
            tallies[view] = tuple(held)
        return Store(summaries, {view: tallies[view] for view in summaries if view in tallies})

    def _coarsened(self, policy: StoragePolicy, keyed_as: str | None = None) -> "Store":
        """With sketches that have lost nothing yet, and the sums that must outlive the scores."""
        if "classes" not in self.tallies:
            return self
        tally, summary = self.tally(), self.summaries["classes"]
        needs = policy.sums("classes", coarsened=True) - summary.needs
        if needs := frozenset(need for need in needs if not isinstance(need, RowTerm)):
            found = summarize_weighted_tally(tally, policy.plan.spec, needs, True)
            terms = {**summary.terms, **found.terms}
            summary = replace(summary, confusion=summary.confusion or found.confusion, terms=terms)
        others: dict[View, Tallies] = {view: tallies for view, tallies in self.tallies.items() if view != "classes"}
        return Store({**self.summaries, "classes": summary}, others, tuple(Sketch.of_tally(tally, keyed_as)))

    def widened(self, dtype_name: str) -> "Store":
        """Ready for such scores, if none that it holds is rounded by their dtype."""
        dtype = stored_dtype(dtype_name)
        for one in self.sketches[:1]:
            one.require_keys_for(dtype)
        tallies = {
            view: tuple(one._replace(scores=converted(one.scores, dtype)) for one in own)
            if view != "true_rank"
            else own
            for view, own in self.tallies.items()
        }
        return replace(self, tallies=tallies)

    def saved(self) -> Saved:
        """By view, its parts."""
        views: Saved = {}
        for view, summary in self.summaries.items():
            parts = {name: saved.saved(getattr(summary, name)) for name in ("classes", "confusion", "matrix")}
            parts["terms"] = {term.name: saved.saved(sums) for term, sums in summary.terms.items()}
            views[_name_of(view)] = parts | {"tally": saved.saved(self.tally(view)) if view in self.tallies else None}
        views["classes"]["sketches"] = [*map(saved.saved, self.sketches)]
        return views

    @classmethod
    def restored(cls, views: Saved, policy: StoragePolicy) -> "Store":
        """A view or a term that is no longer needed is left out."""
        summaries, tallies = {}, {}
        for view, needs in policy.needs.items():
            if (parts := views.get(_name_of(view))) is None:
                continue
            axes, known = policy.axes(view), every_term() | {term.name: term for term in terms_among(needs)}
            size, terms = axes.size, {known[name]: one for name, one in parts["terms"].items() if name in known}
            summaries[view] = Summary(
                policy.plan.spec,
                saved.restored_sums(parts["classes"], (2, size)),
                axes,
                parts["confusion"] and saved.restored_sums(parts["confusion"], (4, size)),
                parts["matrix"] and saved.restored_matrix(parts["matrix"], axes.labels, size // axes.labels),
                {term: saved.restored_term(one, size) for term, one in terms.items()},
            )
            if parts["tally"] and policy.is_tallied(view):
                tallies[view] = (saved.restored_tally(parts["tally"], size),)
        sketches = views["classes"]["sketches"] * policy.is_tallied()
        saved.require(
            len(sketches) == policy.axes().size * (policy.is_tallied() and "classes" not in tallies), "a sketch"
        )
        return cls(summaries, tallies, tuple(map(Sketch.restored, sketches)))


def _name_of(view: View) -> str:
    if not isinstance(view, SampleView):
        return view
    assert isinstance(view.metric, Metric)
    return saved.saved_metric(Metric(view.metric.name, view.metric.parameters))


def _fair_share(sizes: list[int], total: int) -> int:
    """The most that any one may keep, if those that have less leave the rest to the others."""
    for left, size in zip(range(len(sizes), 0, -1), sorted(sizes), strict=True):
        if left == 1 or size * left > total:
            return total // left
        total -= size
    return total
