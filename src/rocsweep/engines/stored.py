"""The engine for summaries that exist already, such as a stream's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rocsweep.data.dataset import View
from rocsweep.data.plan import Plan
from rocsweep.engines.base import Engine, Query
from rocsweep.summaries.axes import LABEL
from rocsweep.summaries.gather import summarize_weighted_tally
from rocsweep.summaries.needs import Needs, RowTerm
from rocsweep.summaries.summary import Summary


@dataclass(frozen=True, eq=False)
class StoredEngine(Engine):
    """What a summary lacks is worked out from its tally. The summaries have moments."""

    plan: Plan
    summaries: Mapping[View, Summary]
    dropped: int = 0
    no_rows: str = "which a stream does not keep. Pass the rows to rocsweep.evaluate."

    def why_no_rows(self) -> str:
        return self.no_rows

    def summarize(self, query: Query) -> dict[View, Summary]:
        return {view: self._completed(self._held(view), needs, query) for view, needs in query.needs.items()}

    def _held(self, view: View) -> Summary:
        if view == "micro" and view not in self.summaries:
            classes, averaged = self.summaries["classes"], self.plan.averaged
            return classes.pooled(LABEL) if averaged is None else classes.regrouped(LABEL, averaged - 1, None)
        if view not in self.summaries:
            raise ValueError(f"These metrics need the rows themselves, {self.why_no_rows()}")
        return self.summaries[view]

    def _completed(self, held: Summary, needs: Needs, query: Query) -> Summary:
        lacking = needs - held.needs
        if lacking and (held.tally is None or any(isinstance(need, RowTerm) for need in lacking)):
            raise ValueError(f"These metrics need the rows themselves, {self.why_no_rows()}")
        if held.tally is None or not (lacking := (needs | query.extras) - held.needs):
            return held
        found = summarize_weighted_tally(held.tally, held.spec, lacking, query.with_moments)
        kept = {"confusion": held.confusion or found.confusion, "terms": {**held.terms, **found.terms}}
        if found.ranks is None:
            kept |= {"ranks": held.ranks, "rank_influences": held.rank_influences}
        return replace(found, axes=held.axes, matrix=held.matrix, curve=found.curve or held.curve, **kept)  # type: ignore[arg-type]
