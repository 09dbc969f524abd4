"""The options that both commands take, and how their values are read."""

import codecs
import contextlib
import io
import math
from collections.abc import Callable
from typing import Any

import click

from rocsweep.cli.request import Limit


def _number(text: str) -> float | None:
    """An integer stays one, since a float could not hold it past 2^53."""
    for kind in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if not math.isnan(value := kind(text)):
                return value
    return None


def read_number(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is not None and _number(text) is None:
        raise click.BadParameter(f"it must be a number such as 0.5, but is {text!r}.")
    return None if text is None else _number(text)


def _read_encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding. Try cp1252, latin-1 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name  # the same, with or without a byte-order mark


def _read_metrics(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_known_metric, names))


def _known_metric(name: str) -> str:
    """Checked before any file is read."""
    from rocsweep.cli.wording import in_options
    from rocsweep.metrics.metric import metric

    try:
        return str(metric(name.strip()))
    except (ValueError, TypeError) as error:
        raise click.BadParameter(in_options(str(error))) from None


def read_limits(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[Limit, ...]:
    limits = []
    for text in texts:
        name, _, written = text.rpartition("=")
        if not name or (value := _number(written)) is None or math.isinf(value):
            raise click.BadParameter(f"it must be a metric and a number, as in roc_auc=0.8, but is {text!r}.")
        limits.append(Limit(_known_metric(name), value, option.name == "at_least"))
        _require_attainable(limits[-1])
    return tuple(limits)


def _require_attainable(limit: Limit) -> None:
    """A percentage, as in fpr=5, would make a check that no model can fail."""
    from rocsweep.metrics.metric import metric

    low, high = metric(limit.metric).definition.range_for(multiclass=True)
    if not low <= limit.value <= high:
        raise click.BadParameter(f"{limit.metric} lies between {low:g} and {high:g}, but the limit is {limit.value}.")


def _read_class_scores(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
    """Split at the last =, since classes such as <=50K have one more often than columns do."""
    pairs = tuple(text.rpartition("=")[::2] for text in texts)
    if faulty := [text for text, pair in zip(texts, pairs, strict=True) if not all(pair)]:
        raise click.BadParameter(f"it must be a class and its column, as in cat=p_cat, but is {faulty[0]!r}.")
    if len(pairs) == 1:
        raise click.BadParameter("give it once for each class. For one class against the rest, use --score.")
    return pairs


def _choice(*values: str) -> "click.Choice[str]":
    return click.Choice(values, case_sensitive=False)


_PATH = click.Path(exists=True, allow_dash=True)
_option = click.option

# fmt: off
_SHARED = [
    _option("--class-score", "class_scores", multiple=True, metavar="CLASS=COL", callback=_read_class_scores,
            help="In place of --score: one model's column for a class. Give it for each class."),
    _option("--metric", "metrics", multiple=True, metavar="NAME", callback=_read_metrics,
            help="A metric, such as recall or 'fbeta(beta=2)', in place of the default ones; may be repeated."),
    _option("--by", multiple=True, metavar="COL", help="Also look at each group. Repeat it to cross several columns."),
    _option("--positive", multiple=True, metavar="LABEL",
            help="A label that counts as positive; may be repeated. Not needed for 0/1, -1/1 or true/false."),
    _option("--ignore", multiple=True, metavar="LABEL",
            help="Leave out and count the rows with this true label; may be repeated."),
    _option("--lower-is-positive", is_flag=True, help="The scores describe the other class."),
    _option("--score-type", type=_choice("auto", "probability", "logit", "score", "label"), default="auto",
            help="How to read the scores; label is for predicted classes. By default 0/1 are labels, and decimals "
            "within [0, 1] are probabilities."),
    _option("--threshold", metavar="T", callback=read_number,
            help="Flag the scores from T up, or down with --lower-is-positive. By default 0.5 for probabilities, "
            "0 for logits."),
    _option("--average", type=_choice("macro", "weighted", "micro"), default="macro",
            help="How to average over several classes. By default each counts equally."),
    _option("--skip-undefined", is_flag=True, help="Leave a class or fold with no value out of an average."),
    _option("--weight", metavar="COL", help="The weight of each observation."),
    _option("--counts", metavar="COL", help="How many identical observations each row stands for."),
    _option("--cluster", metavar="COL", help="Rows with the same value here, such as a patient, are not independent."),
    _option("--fold", metavar="COL", help="The cross-validation fold of each out-of-fold prediction."),
    _option("--truth-file", type=_PATH, metavar="PATH",
            help="A file or folder with the truth, and any groups, weights or clusters that the predictions lack."),
    _option("--on", multiple=True, metavar="COL", help="The key that matches rows with --truth-file; may be repeated."),
    _option("--drop-missing", is_flag=True, help="Drop and count the rows with a missing value, rather than stop."),
    _option("--confidence-level", type=click.FloatRange(0, 1, min_open=True, max_open=True), default=0.95,
            show_default=True, metavar="LEVEL", help="The level of the intervals."),
    _option("--no-group-intervals", is_flag=True, help="Give the groups values only, which is quick for very many."),
    _option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N", help="For the resampling."),
    _option("--encoding", default="utf-8", metavar="NAME", callback=_read_encoding,
            help="Of text files that are not UTF-8."),
    _option("--no-header", is_flag=True, help="The first line is a row, and the columns are numbered from 1."),
    _option("--sheet", metavar="NAME", help="The sheet to read, if several in a workbook have the columns."),
    _option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, for a file that does not show it."),
    _option("--quoting", type=_choice("csv", "none"),
            help="Whether quotes enclose values or are ordinary characters, for a file that could be read both ways."),
    _option("--format", "style", type=_choice("text", "json", "csv"), default="text",
            help="Of standard output. With json or csv, the statements and notes go to standard error."),
]
# fmt: on

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def with_options(*own: Decorator) -> Decorator:
    """The paths and the truth, then a command's `own` options, then those that the commands share."""
    first = [
        click.argument("files", nargs=-1, metavar="PATH...", type=_PATH),
        _option("--truth", required=True, metavar="COL", help="The column of true labels."),
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed([*first, *own, *_SHARED]):
            command = option(command)
        return command

    return decorate
