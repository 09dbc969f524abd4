"""Turn what release 0.1.0 saved or pickled into the present form. docs/file-format.md lists what it lacks."""

from dataclasses import replace

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.data.score_spec import ScoreSpec, ScoreType, make_spec
from rocsweep.metrics.losses import LOG_LOSS, PROBABILITY, ROW_SQUARED_ERROR, SQUARED_ERROR
from rocsweep.streaming.saved import Saved, restored_sums, restored_tally, saved, saved_schema
from rocsweep.streaming.sketch import Sketch
from rocsweep.streaming.store import Store
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.gather import summarize_weighted_tally
from rocsweep.summaries.needs import Needs
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, ignore_float_errors
from rocsweep.summaries.weighted_tally import WeightedTally

_TERMS = SQUARED_ERROR, LOG_LOSS, PROBABILITY  # in the order that they were saved


def upgraded(old: Saved, options: ReadOptions) -> Saved:
    contents, totals = old["contents"], {name: old["totals"][name] for name in ("observations", "dropped")}
    if old["kind"] == "ConfusionCounter":
        schema = saved_schema(Schema(1, dtype="int64") if totals["observations"] else Schema())
        contents = {"schema": schema, "table": contents["table"], "classes": saved(LabelSet(contents["classes"]))}
    elif old["kind"] == "ThresholdCounter":
        contents = {"schema": saved_schema(_schema(contents["seen"], 1)), "table": contents["table"]}
    else:
        contents = _of_scores(contents, options)
    return {"totals": totals, "contents": contents}


def _schema(seen: Saved, width: int) -> Schema:
    if seen["dtype"] is None:
        return Schema()
    normalized = width == 1 or seen["within_unit"]
    return Schema(width, LabelSet(seen["classes"]), seen["dtype"], seen["within_unit"], normalized)


def _of_scores(old: Saved, options: ReadOptions) -> Saved:
    schema, views, waiting = _schema(old["seen"], old["width"]), None, old["waiting"]
    if waiting:
        waiting = dict(zip(("y_true", "y_score", "sample_weight", "counts"), waiting, strict=True))
    elif any("sketch" in one or len(one["scores"]) for one in old["stores"]):
        store = _store(old, schema, options)
        views, schema = store.saved(), _with_facts_of(store, schema, options)
    columns = {"classes": old["columns"], "assumed": False}
    return {"schema": saved_schema(schema), "columns": columns, "views": views, "waiting": waiting}


def _store(old: Saved, schema: Schema, options: ReadOptions) -> Store:
    """Several classes had a store each, and with logits a second for their log odds, which now rank them too."""
    several, is_logit = schema.width > 2, options.score_type == "logit"
    stores, dtype = old["stores"][-schema.width :], "float64" if is_logit and schema.width > 1 else schema.dtype
    score_type: ScoreType = "logit" if is_logit else "probability" if schema.within_unit else "score"
    spec = make_spec(score_type, options.higher_is_positive, 0.5 if several else options.threshold, dtype)
    tallies = [None if "sketch" in one else _tally(one) for one in stores]
    exact = [tally for tally in tallies if tally is not None]
    if len(exact) == len(stores) and not several:
        return Store({"classes": Summary(spec, exact[0].totals())}, {"classes": (exact[0],)})
    summed: Needs = frozenset(["cells", *_TERMS] if spec.has_probabilities else ["cells"])
    parts = [
        summarize_weighted_tally(tally, spec, summed, True) if tally else _sums(one["sums"], spec)
        for one, tally in zip(stores, tallies, strict=True)
    ]
    summary = Summary.concatenate([replace(part, tally=None) for part in parts])
    if several:
        matrix = ConfusionEntries.of_matrix(restored_sums(old["decisions"], (schema.width,) * 2))
        terms = {**summary.terms, ROW_SQUARED_ERROR: _row_squared_errors(summary)} if summary.terms else {}
        summary = replace(Summary.of_matrix(spec, matrix, Axes.of(label=old["columns"])), terms=terms)
    if len(exact) == len(stores):
        return Store({"classes": summary}, {"classes": (WeightedTally.concatenate(exact),)})
    sketches = [
        Sketch.of_tally(tally)[0]
        if tally
        else Sketch(*(one["sketch"][key] for key in ("keyed_as", "lows", "levels", "masses")))
        for one, tally in zip(stores, tallies, strict=True)
    ]
    return Store({"classes": summary}, {}, tuple(sketches))


def _tally(store: Saved) -> WeightedTally:
    starts = np.array([0, len(store["scores"])])
    return restored_tally({"scores": store["scores"], "sums": store["table"], "starts": starts}, 1)


@ignore_float_errors()
def _sums(old: Saved, spec: ScoreSpec) -> Summary:
    """The table was by class and decision. The terms were sums of w t, w² t and w² t², and the first one's error."""
    confusion = restored_sums(old["table"], (2, 2, 1)).map(lambda cells: cells[[1, 0, 1, 0], [1, 1, 0, 0]])
    summary, terms = Summary.of_confusion(spec, confusion), {}
    for term, (total, cross, squares, error) in zip(
        _TERMS, old["terms"].reshape(4, 3, 2, 1).swapaxes(0, 1), strict=True
    ):
        size = summary.classes.squares
        mean = np.where(size > 0, cross / size, 0.0)
        terms[term] = TermSums(total + error, np.array([size, mean, np.maximum(squares - cross * mean, 0)]))
    return replace(summary, terms=terms if spec.has_probabilities else {})


@ignore_float_errors()
def _row_squared_errors(summary: Summary) -> TermSums:
    """Their sum is exact. Their scatter was not kept, so it is the most that the classes' own could add up to."""
    by_class, weights, squares = summary.terms[SQUARED_ERROR], summary.classes.weights, summary.classes.squares
    assert by_class.moments is not None
    (size, mean, scatter), means = by_class.moments, by_class.value.sum(axis=0) / summary.total
    most = np.sqrt((scatter + size * (mean - means) ** 2).sum(axis=0)).sum() ** 2
    true_class = np.array([[0], [1]])
    moments = [squares, np.full(squares.shape, means.sum()), squares / squares[1].sum() * most]
    return TermSums(means.sum() * weights * true_class, np.array(moments) * true_class)


def _with_facts_of(store: Store, schema: Schema, options: ReadOptions) -> Schema:
    """What the schema now records, as far as the scores that were kept can tell."""
    summary = store.summaries["classes"]
    if schema.width > 2 and schema.within_unit:  # each row's own sum is lost, but their mean is not
        mean_sum = summary.sums(PROBABILITY).sum() / summary.total[0]
        return replace(schema, normalized=bool(abs(mean_sum - 1) <= max(0.01, min(schema.width * 0.005, 0.1))))
    is_hard = options.score_type == "label" or (options.score_type == "auto" and "float" not in schema.dtype)
    if schema.width > 1 or not (is_hard and schema.within_unit and store.tallies):
        return schema
    guessed: Array = store.tally().scores.astype(schema.dtype.replace("bfloat16", "float32"))
    classes = schema.classes
    if not len(classes.values):  # beside a set of positive labels none were kept, so these could be among them
        labels = sorted(options.positives, key=str)
        is_numeric = not any(isinstance(label, str | bytes) for label in labels)
        classes = LabelSet(np.unique([*labels, *guessed.tolist() * is_numeric]))
    return replace(schema, classes=classes, predictions=LabelSet(guessed))
