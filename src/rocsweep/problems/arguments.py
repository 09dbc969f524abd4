"""Read the data arguments that `evaluate` and its relatives share."""

from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.column import Column, require_same_length, require_vector
from rocsweep.data.containers import read
from rocsweep.data.labels import (
    PosLabel,
    check_pos_label,
    encode,
)
from rocsweep.data.numbers import read_weights
from rocsweep.data.rows import read_weighting
from rocsweep.data.score_spec import ScoreType
from rocsweep.problems.predictions import Predictions
from rocsweep.problems.problem import Average, BinaryProblem, Problem

Missing = Literal["raise", "drop"]


def read_problem(y_true: Data, y_score: Data, **arguments: Any) -> Problem:
    """`read_problems` for one model."""
    return read_problems(y_true, {"y_score": y_score}, **arguments)[0]


def read_problems(
    y_true: Data,
    models: dict[str, Data],
    *,
    threshold: Any = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data = None,
    counts: Data = None,
    by: Data = None,
    cluster: Data = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
    labels: Data = None,
    average: Average = "macro",
) -> list[Problem]:
    """One problem for each model's scores, keyed by the argument's name. They all keep the same rows."""
    drop = options.one_of("missing", missing, get_args(Missing)) == "drop"
    options.one_of("average", average, get_args(Average))
    options.flag("higher_is_positive", higher_is_positive)
    optional = {"sample_weight": sample_weight, "counts": counts, "by": by, "cluster": cluster}
    given = {"y_true": y_true, **models, **{name: data for name, data in optional.items() if data is not None}}
    columns = {name: read(data, name, allow_missing=drop) for name, data in given.items()}
    require_same_length(*columns.values())
    total = len(columns["y_true"])
    if drop:
        columns = _without_missing(columns)
    every_label = require_vector(columns["y_true"], "Pass each row's class, as y_true.argmax(axis=1) if it is one-hot.")
    weighting = read_weighting(every_label, columns.get("sample_weight"), columns.get("counts"))
    if weighting.total_weights is not None and weighting.total_weights.min() == 0:
        for column in columns.values():
            column.refuse_missing()
        kept = np.flatnonzero(weighting.total_weights)
        columns, weighting = {name: column.take(kept) for name, column in columns.items()}, weighting.take(kept)
    shared: dict[str, Any] = {
        "weighting": weighting,
        "groups": encode(columns["by"]) if by is not None else None,
        "clusters": encode(columns["cluster"]) if cluster is not None else None,
        "average": average,
        "dropped": total - len(every_label),
    }
    how = check_pos_label(pos_label), labels, score_type, higher_is_positive, threshold
    return [Predictions(columns["y_true"], every_label, columns[name], shared, *how).problem() for name in models]


def require_binary(problem: Problem, function: str) -> BinaryProblem:
    if not isinstance(problem, BinaryProblem):
        raise ValueError(
            f"{function} is for two classes, but got predictions for several. "
            "Pass one class's column of scores, with pos_label={that class}."
        )
    return problem


def _without_missing(columns: dict[str, Column]) -> dict[str, Column]:
    holes = np.logical_or.reduce([column.missing_rows() for column in columns.values()])
    if holes.all():
        names = [name for name, column in columns.items() if column.missing_rows().any()]
        raise ValueError(f"No row is left after dropping those with missing values in {' or '.join(names)}.")
    for column in (columns[name] for name in ("sample_weight", "counts") if holes.any() and name in columns):
        # Checked before rows are dropped, so that an error gives the caller's row number.
        read_weights(
            replace(column, values=np.where(holes, 0, require_vector(column).values), missing=None),
            column.name,
            allow_empty=True,
        )
    kept = np.flatnonzero(~holes)
    return {name: column.take(kept) for name, column in columns.items()} if holes.any() else columns
