"""From the arguments that the public functions share to an engine for each model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, NamedTuple, Protocol, TypeAlias, TypedDict, TypeGuard, TypeVar, cast

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data.column import plain
from rocsweep.data.dataset import BinaryDataset
from rocsweep.data.labels import PosLabel
from rocsweep.data.multilabel import MultilabelDataset
from rocsweep.data.read_options import Missing, ReadOptions
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.tables import with_columns
from rocsweep.engines.base import Engine
from rocsweep.engines.memory import MemoryEngine
from rocsweep.engines.selection import open_engines, open_in_memory
from rocsweep.results.estimate import Estimate

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# A mapping is `Sized`, so these differ from `Data` only in what they tell the reader.
Scores: TypeAlias = Data | Mapping[Any, Data]  # one model's, or several by name
Keys: TypeAlias = Data | Mapping[Any, Data]  # one column, or several to cross
Table: TypeAlias = object  # anything with named columns
ByModel: TypeAlias = Result | Mapping[Any, Result]


class Accumulated(Protocol):
    """A `ScoreAccumulator`, which may stand for the labels and the scores. The streams are a layer above this one."""

    @property
    def exact(self) -> bool: ...  # the counters lack this, and keep no scores

    def _in_place_of_rows(self, given: ReadOptions) -> Engine: ...


class PartOptions(TypedDict, total=False):
    """The keywords, besides `by` and `task`, that most public functions share. For overloads."""

    data: Table | None
    ignore_label: PosLabel
    labels: Data | None
    pos_label: PosLabel
    higher_is_positive: ByModel[bool]
    sample_weight: Data | None
    counts: Data | None
    missing: Missing
    score_type: ByModel[ScoreType]
    cluster: Data | None
    stratified: bool


KEYS = "sample_weight", "counts", "by", "cluster"
_BY_MODEL = "threshold", "score_type", "higher_is_positive"
_OPTIONS = (*_BY_MODEL, "pos_label", "labels", "missing", "average", "task", "ignore_label", "undefined")


class Models(NamedTuple):
    """Models of the same rows."""

    names: Array | None  # None for one that was given on its own
    engines: list[Engine]

    def only(self, function: str) -> Engine:
        if self.names is not None:
            raise TypeError(f"{function} takes one model's scores. For several, use evaluate.")
        return self.engines[0]

    def estimate(self, of_model: Callable[[Engine], Estimate[Any]]) -> Estimate[Any]:
        """With a first axis over the models, if they are named."""
        require_same_classes(self.engines)
        found = [of_model(engine) for engine in self.engines]
        if self.names is None:
            return found[0]
        drawn = [one.replicates for one in found if one.replicates is not None]
        return replace(Estimate.stack(found), replicates=np.array(drawn) if len(drawn) == len(found) else None)


class Arguments(NamedTuple):
    """With columns in place of their names, and the options checked."""

    y_true: Any
    models: dict[str, Any]  # by their names in messages
    names: Array | None
    options: list[ReadOptions]
    keys: dict[str, Any]
    folds: Any


def open_models(arguments: Mapping[str, Any], scores: tuple[str, ...] = ("y_score",), paired: bool = False) -> Models:
    """`arguments` are a public function's own, by name, as `locals()` gives them.

    `scores` are those that hold predictions. If there is one, it may be a mapping of models. `paired`
    models are read into memory together, and so are those with `folds`.
    """
    if _is_accumulator(arguments.get("y_true")):
        return Models(None, [arguments["y_true"]._in_place_of_rows(_chosen_beside_accumulator(arguments, scores))])
    y_true, models, names, options, keys, folds = read_arguments(arguments, scores)
    if folds is not None:
        return Models(names, [*open_in_memory(y_true, models, options, **keys, folds=folds)])
    engines = open_engines(y_true, models, options, **keys)
    return Models(names, [engine.require_rows("A comparison") for engine in engines] if paired else engines)


def read_arguments(arguments: Mapping[str, Any], scores: tuple[str, ...] = ("y_score",)) -> Arguments:
    given = {name: arguments[name] for name in ("y_true", *scores, *KEYS, "folds") if arguments.get(name) is not None}
    chosen = {name: arguments[name] for name in _OPTIONS if name in arguments}
    chosen["with_intervals"] = arguments.get("confidence_level") is not None
    if arguments.get("data") is not None:
        given = with_columns(arguments["data"], given, chosen.get("task") in ("multiclass", "multilabel"))
    models, names = {name: given.get(name) for name in scores}, None
    if len(scores) == 1 and isinstance(named := models[scores[0]], Mapping):
        if not named:
            raise ValueError(f"{scores[0]} must name at least one model, but is an empty mapping.")
        models, names = {f"{scores[0]}[{name!r}]": one for name, one in named.items()}, list(named)
    options = _options_by_model(chosen, names or (list(scores) if len(scores) > 1 else []))
    keys, shown = (
        {name: given.get(name) for name in KEYS},
        None if names is None else np.fromiter(names, object, len(names)),
    )
    return Arguments(given.get("y_true"), models, shown, options, keys, given.get("folds"))


def _is_accumulator(data: Any) -> TypeGuard[Accumulated]:
    return hasattr(type(data), "_in_place_of_rows")


def _chosen_beside_accumulator(arguments: Mapping[str, Any], scores: tuple[str, ...]) -> ReadOptions:
    free, defaults = ("threshold", "labels", "score_type"), vars(ReadOptions()) | {"ignore_label": None}
    for name in (*scores, *KEYS, "data", "folds", *_OPTIONS):
        value, default = arguments.get(name), defaults.get(name)
        if name not in free and value is not None and (default is None or value != default):
            raise TypeError(f"{name} cannot be given beside an accumulator, which has read its data already.")
    chosen = {name: arguments[name] for name in free if name in arguments}
    return ReadOptions.checked(**chosen, with_intervals=arguments.get("confidence_level") is not None)


def takes_accumulator(function: Function) -> Function:
    """Lets an accumulator stand for the first two arguments, so that the third may follow it."""

    @wraps(function)
    def call(*given: Any, **named: Any) -> Any:
        if len(given) > 1 and given[1] is not None and _is_accumulator(given[0]):
            given = given[0], None, *given[1:]
        return function(*given, **named)

    return cast(Function, call)


def _options_by_model(chosen: dict[str, Any], names: list[Any]) -> list[ReadOptions]:
    mappings = {name: chosen.pop(name) for name in _BY_MODEL if isinstance(chosen.get(name), Mapping)}
    if not mappings:
        return [ReadOptions.checked(**chosen)] * max(len(names), 1)
    for option, values in mappings.items():
        if unknown := [name for name in values if name not in names]:
            raise ValueError(f"{option} names the model {unknown[0]!r}, but the models are {names or 'not named'}.")
    return [
        ReadOptions.checked(**chosen, **{option: values[name] for option, values in mappings.items() if name in values})
        for name in names or [None]
    ]


def require_same_classes(engines: Sequence[Engine]) -> None:
    first, *others = ("two classes" if one.plan.classes is None else one.plan.classes.tolist() for one in engines)
    for other in others:
        if other != first:
            raise ValueError(
                f"The models must predict the same classes in the same order, but predict {first} and {other}. "
                "Name the classes with labels=, and put named columns in that order."
            )


def binary_parts(
    models: Models, function: str, *, classes: bool = False, split: bool = True
) -> Iterator[tuple[tuple[Any, ...], MemoryEngine]]:
    """Each model, group and label as a problem of two classes, with its keys in that order.

    With `classes`, each of several classes is taken against the rest. They have no threshold then, since the
    highest score is the prediction. Unless `split`, they stay one problem instead.
    """
    for i, engine in enumerate(models.engines):
        if (parts := engine.synthetic_parts(split)) is not None:
            if not classes and not engine.plan.multilabel:
                engine.plan.require_binary(function)
            yield from parts
            continue
        rows = engine.require_rows(function)
        dataset, model = rows.dataset, () if models.names is None else (models.names[i],)
        if not classes and not isinstance(dataset, MultilabelDataset):
            dataset.plan.require_binary(function)
        if dataset.groups is None and isinstance(dataset, BinaryDataset):
            yield model, rows
            continue
        keys = [()] if dataset.groups is None else [(key,) for key in plain(dataset.groups.classes)]
        for group, part in zip(keys, [dataset] if dataset.groups is None else dataset.each_group(), strict=True):
            if isinstance(part, BinaryDataset) or (part.plan.is_multiclass and not split):
                yield (*model, *group), MemoryEngine(part)
                continue
            plan = replace(
                part.plan if part.plan.multilabel else part.plan.at_threshold(None), classes=None, multilabel=False
            )
            for k, label in enumerate(plain(part.classes)):
                if len((column := part.column(k)).rows) and (part.plan.averaged is None or part.plan.averaged[k]):
                    yield (*model, *group, label), MemoryEngine(replace(column, plan=plan))


def for_each_part(
    models: Models,
    function: str,
    result_of: Callable[[MemoryEngine], Result],
    of_groups: Callable[[Engine], list[Result]] | None = None,
    *,
    classes: bool = False,
) -> Result | dict[Any, Result]:
    """One result; or a dict of them by model, group or label, with tuples as keys if there are several of those.

    `of_groups` gives each group's result for two classes whose rows lie elsewhere, which are then not fetched.
    """
    results: dict[tuple[Any, ...], Result] = {}
    at_hand = any(isinstance(one, MemoryEngine) or one.synthetic_parts(True) for one in models.engines)
    if of_groups and not at_hand and all(one.plan.classes is None for one in models.engines):
        for i, engine in enumerate(models.engines):
            model = () if models.names is None else (models.names[i],)
            groups = [()] if engine.plan.groups is None else [(key,) for key in plain(engine.plan.groups)]
            results |= {(*model, *group): one for group, one in zip(groups, of_groups(engine), strict=True)}
    else:
        for keys, engine in binary_parts(models, function, classes=classes):
            try:
                results[keys] = result_of(engine)
            except ValueError as error:
                if keys:  # what it says of the data may hold for this part alone
                    error.add_note(f"This is in the rows of {', '.join(map(repr, keys))}.")
                raise
    return results[()] if () in results else {keys if len(keys) > 1 else keys[0]: one for keys, one in results.items()}
