"""What is kept of a stream's rows: tallies of their scores for as long as those fit, and then sketches."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocsweep.cached import cached_property
from rocsweep.data.dataset import View
from rocsweep.data.plan import Plan
from rocsweep.data.schema import converted, stored_dtype
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.metrics.metric import every_term
from rocsweep.streaming import saved
from rocsweep.streaming.saved import Saved
from rocsweep.streaming.sketch import NODE_BYTES, Sketch
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.gather import summarize_weighted_tally
from rocsweep.summaries.needs import Need, Needs, RowTerm, Term
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally

# A tally of up to this many scores is merged with the next at once, so that 16-bit scores are each stored once.
_SHORT_TALLY = 1 << 16

# Each is several times longer than the next, so that a score is merged a logarithmic number of times.
Tallies = tuple[WeightedTally, ...]


@dataclass(frozen=True, eq=False)
class Store:
    """Its `summary` of the classes holds what no tally could give back, and once coarsened all that a sketch cannot."""

    summary: Summary
    tallies: Mapping[View, Tallies] = field(default_factory=dict)
    sketches: tuple[Sketch, ...] = ()  # one for each class

    @classmethod
    def empty(cls, plan: Plan) -> "Store":
        axes = Axes.of(label=plan.classes)
        summary = Summary(plan.spec, WeightSums.zeros((2, axes.size)))
        if plan.classes is not None:
            matrix = ConfusionEntries(axes.size, 1, np.empty(0, np.int64), WeightSums.zeros((0,)))
            nothing = TermSums(np.zeros((2, axes.size)), np.zeros((3, 2, axes.size)))
            terms = {need: nothing for need in _sums(plan, coarsened=False) if isinstance(need, Term)}
            summary = replace(Summary.of_matrix(plan.spec, matrix, axes), terms=terms)
        sizes = {view: axes.size if view == "classes" else 1 for view in _views(plan)}
        return cls(summary, {view: (WeightedTally.empty(size),) for view, size in sizes.items()})

    def of_more_rows(self, rows: MemoryEngine) -> "Store":
        """A store of other rows, with what it takes to merge into this one."""
        needs = _sums(rows.plan, coarsened=bool(self.sketches))
        summary = rows.summarize(Query({"classes": needs}, with_moments=True))["classes"]
        views = [view for view in _views(rows.plan) if view == "classes" or view in self.tallies]
        return Store(summary, {view: (rows.tally(view),) for view in views})

    @cached_property
    def nbytes(self) -> int:
        tallies = sum(tally.nbytes for tallies in self.tallies.values() for tally in tallies)
        return tallies + sum(sketch.nbytes for sketch in self.sketches) + self._matrix_bytes

    @property
    def _matrix_bytes(self) -> int:
        matrix = self.summary.matrix
        return 0 if matrix is None else matrix.cells.nbytes + matrix.sums.nbytes

    def tally(self, view: View = "classes") -> WeightedTally:
        return functools.reduce(WeightedTally.merge, reversed(self.tallies[view]))

    def compacted(self) -> "Store":
        """With each score stored once."""
        return replace(self, tallies={view: (self.tally(view),) for view in self.tallies})

    def merge(self, other: "Store", plan: Plan, budget: int | None) -> "Store":
        """The rows of both in at most `budget` bytes. Sketches take two thirds, to leave some for rows that wait."""
        if not self.sketches and not other.sketches:
            views = [view for view in self.tallies if view in other.tallies]
            tallies = {view: functools.reduce(_with_tally, other.tallies[view], self.tallies[view]) for view in views}
            both = Store(self.summary.merge(other.summary), tallies)
            if budget is None or both.nbytes <= budget or (both := both.compacted()).nbytes <= budget:
                return both
            return both.coarsened(plan)._within(budget)
        if budget is None:
            raise ValueError(
                "other has been coarsened, so merging it would make this exact accumulator inexact. "
                "Merge into an accumulator that has max_bytes."
            )
        first, second = (self, other) if self.sketches else (other, self)
        if not second.nbytes:
            return first._within(budget)
        second = second.coarsened(plan, first.sketches[0].keyed_as)
        both = replace(first, summary=first.summary.merge(second.summary))
        pairs, most = zip(first.sketches, second.sketches, strict=True), both._most_nodes(budget)
        return replace(both, sketches=tuple(mine.merged(theirs, most) for mine, theirs in pairs))

    def _most_nodes(self, budget: int) -> int:
        return 2 * (budget - self._matrix_bytes) // (3 * NODE_BYTES * len(self.sketches))

    def _within(self, budget: int) -> "Store":
        most = self._most_nodes(budget)
        return replace(
            self, sketches=tuple(one if len(one.lows) <= most else one.within(most) for one in self.sketches)
        )

    def coarsened(self, plan: Plan, keyed_as: str | None = None) -> "Store":
        """With sketches that have lost nothing yet, and the sums that must outlive the scores."""
        if self.sketches:
            return self
        tally, summary = self.tally(), self.summary
        needs = _sums(plan, coarsened=True) - summary.needs
        if needs := frozenset(need for need in needs if not isinstance(need, RowTerm)):
            found = summarize_weighted_tally(tally, plan.spec, needs, True)
            terms = {**summary.terms, **found.terms}
            summary = replace(summary, confusion=summary.confusion or found.confusion, terms=terms)
        return Store(summary, {}, tuple(Sketch.of_tally(tally, keyed_as)))

    def widened(self, spec: ScoreSpec) -> "Store":
        """Ready for such scores, if none that it holds is rounded by their dtype."""
        dtype = stored_dtype(spec.dtype)
        for sketch in self.sketches[:1]:
            sketch.require_keys_for(dtype)

        def wider(tally: WeightedTally) -> WeightedTally:
            return tally._replace(scores=converted(tally.scores, dtype))

        return replace(self, tallies={view: tuple(map(wider, tallies)) for view, tallies in self.tallies.items()})

    def saved(self) -> Saved:
        """By view, its axes and its parts."""
        summary = self.summary
        views: Saved = {str(view): {"axes": {}, "tally": saved.saved(self.tally(view))} for view in self.tallies}
        parts = {name: saved.saved(getattr(summary, name)) for name in ("classes", "confusion", "matrix")}
        parts["terms"] = {term.name: saved.saved(sums) for term, sums in summary.terms.items()}
        parts |= {"axes": dict(summary.axes.keys), "sketches": [*map(saved.saved, self.sketches)]}
        return views | {"classes": views.get("classes", {}) | parts}

    @classmethod
    def restored(cls, views: Saved, plan: Plan) -> "Store":
        """A term that no metric has any longer is left out."""
        parts, axes, known = views["classes"], Axes.of(label=plan.classes), every_term()
        summary = Summary(
            plan.spec,
            saved.restored_sums(parts["classes"], (2, axes.size)),
            axes,
            parts["confusion"] and saved.restored_sums(parts["confusion"], (4, axes.size)),
            None if plan.classes is None else saved.restored_matrix(parts["matrix"], axes.size),
            {known[name]: saved.restored_term(one, axes.size) for name, one in parts["terms"].items() if name in known},
        )
        tallies: dict[Any, Tallies] = {
            view: (saved.restored_tally(own["tally"], axes.size if view == "classes" else 1),)
            for view, own in views.items()
            if "tally" in own
        }
        saved.require(len(parts["sketches"]) == (0 if "classes" in tallies else axes.size), "the sketches")
        return cls(summary, tallies, tuple(map(Sketch.restored, parts["sketches"])))


def _views(plan: Plan) -> list[View]:
    """Those that have tallies. The micro view is the classes pooled."""
    return ["classes", "top_label"] if plan.classes is not None and plan.spec.has_probabilities else ["classes"]


def _sums(plan: Plan, *, coarsened: bool) -> Needs:
    """What to sum as rows arrive, since the scores that are kept could not give it."""
    several = plan.classes is not None
    needs: list[Need] = ["cells"] if (several or coarsened) and plan.spec.threshold is not None else []
    if plan.spec.has_probabilities:
        needs += [term for term in every_term().values() if (several if isinstance(term, RowTerm) else coarsened)]
    return frozenset(needs)


def _with_tally(tallies: Tallies, tally: WeightedTally) -> Tallies:
    longer = list(tallies)
    while longer and len(longer[-1].scores) <= max(3 * len(tally.scores), _SHORT_TALLY * tally.segments):
        tally = longer.pop().merge(tally)
    return (*longer, tally)
