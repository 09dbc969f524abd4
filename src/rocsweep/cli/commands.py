"""The commands and their options. Nothing heavy is imported until one runs, which keeps `--help` quick."""

import codecs
import contextlib
import io
import math
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from rocsweep import __version__
from rocsweep.cli.request import ReportRequest


def _threshold(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    """An integer stays one, since a float could not hold it past 2^53."""
    if text is None:
        return None
    for kind in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if not math.isnan(value := kind(text)):
                return value
    raise click.BadParameter(f"it must be a number such as 0.5, but is {text!r}.")


def _encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding. Try cp1252, latin-1 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name  # the same, with or without a byte-order mark


class _Command(click.Command):
    """Click would keep the last value of a repeated option, and drop the others without a word."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag) and given.count(option) > 1:
                raise click.UsageError(f"{option.opts[0]} takes one value, but is given more than once.", ctx)
        return super().parse_args(ctx, args)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="rocsweep")
def rocsweep() -> None:
    """How good a classifier is, and how sure that answer is."""


@rocsweep.command(
    cls=_Command, epilog="Example: rocsweep report test.csv --truth churned --score new --score old --html report.html"
)
@click.argument("files", nargs=-1, metavar="PATH...", type=click.Path(exists=True, allow_dash=True))
@click.option("--truth", required=True, metavar="COL", help="The column of true labels.")
@click.option(
    "--score",
    "scores",
    required=True,
    multiple=True,
    metavar="COL",
    help="A column of scores. Repeat it to compare the first (the new model) with each other one.",
)
@click.option(
    "--positive",
    multiple=True,
    metavar="LABEL",
    help="A label that counts as positive; may be repeated. Not needed for 0/1, -1/1 or true/false.",
)
@click.option("--lower-is-positive", is_flag=True, help="The scores describe the other class.")
@click.option(
    "--score-type",
    type=click.Choice(["auto", "probability", "logit", "score", "label"], case_sensitive=False),
    default="auto",
    help="How to read the scores. By default 0/1 are labels, and decimals within [0, 1] are probabilities.",
)
@click.option(
    "--threshold",
    metavar="T",
    callback=_threshold,
    help="Flag the scores from T up, or down with --lower-is-positive. By default 0.5 for probabilities, 0 for logits.",
)
@click.option("--weight", metavar="COL", help="The weight of each observation.")
@click.option("--counts", metavar="COL", help="How many identical observations each row stands for.")
@click.option("--by", metavar="COL", help="Also report each group of this column.")
@click.option("--cluster", metavar="COL", help="Rows with the same value here, such as a patient, are not independent.")
@click.option(
    "--truth-file",
    type=click.Path(exists=True, allow_dash=True),
    metavar="PATH",
    help="A file or folder with the truth, and any groups, weights or clusters that the predictions lack.",
)
@click.option(
    "--on", multiple=True, metavar="COL", help="The key that matches rows with --truth-file; may be repeated."
)
@click.option("--drop-missing", is_flag=True, help="Drop and count the rows with a missing value, rather than stop.")
@click.option(
    "--confidence-level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.95,
    show_default=True,
    metavar="LEVEL",
    help="The level of the intervals.",
)
@click.option("--no-group-intervals", is_flag=True, help="Give the groups values only, which is quick for very many.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N", help="For the resampling.")
@click.option(
    "--encoding", default="utf-8", metavar="NAME", callback=_encoding, help="Of text files that are not UTF-8."
)
@click.option("--no-header", is_flag=True, help="The first line is a row, and the columns are numbered from 1.")
@click.option("--sheet", metavar="NAME", help="The sheet to read, if several in a workbook have the columns.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, for a file that does not show it.")
@click.option(
    "--quoting",
    type=click.Choice(["csv", "none"], case_sensitive=False),
    help="Whether quotes enclose values or are ordinary characters, for a file that could be read both ways.",
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "csv"], case_sensitive=False),
    default="text",
    help="Of standard output. With json or csv, the statements and notes go to standard error.",
)
@click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="OUT",
    help="Also write one self-contained page, with plots and what each figure means.",
)
def report(files: tuple[str, ...], style: str, html: Path | None, **options: Any) -> None:
    """Report on predictions files, with confidence intervals.

    Each PATH is a file or a folder, and all are read as one table. A file is CSV or other delimited text, JSON,
    Parquet, Feather, .xlsx, .npz or .npy, compressed or not. A PATH of -, or none, is standard input.

    A COL is a column's name, a partition in folders named like COL=value, or a path into nested data such as
    scores.spam or prob[1], where lists are numbered from 0.
    """
    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file of predictions, or pipe one in.")
    request = ReportRequest(files or ("-",), **options)
    if len(set(request.scores)) < len(request.scores):
        raise click.UsageError("Each --score must name a different column.")
    if (request.truth_file is None) != (not request.on):
        raise click.UsageError("--truth-file and --on go together: --on names the column that matches their rows.")
    if request.truth_file == "-" and "-" in request.files:
        raise click.UsageError("Standard input can hold the predictions or the truth, but not both.")
    if html is not None:
        _check_page(html, request.files + ((request.truth_file,) if request.truth_file else ()))
    from rocsweep.cli.running import Failure, run

    try:
        run(request, style, html)
    except Failure as failure:
        raise click.ClickException(str(failure)) from None


def _check_page(page: Path, files: tuple[str, ...]) -> None:
    """Before the work starts, so that nobody waits for a page that cannot be written."""
    if find_spec("matplotlib") is None:
        raise click.ClickException("--html needs Matplotlib. Run: pip install matplotlib")
    if not page.parent.is_dir():
        raise click.ClickException(f"--html cannot write {str(page)!r}, because its folder does not exist.")
    if not page.is_file():
        return
    if any(_is_read_from(file, page) for file in files):
        raise click.ClickException(f"--html would overwrite the input {str(page)!r}. Name another file.")
    # With the page's name forgotten, as in `--html *.txt`, the first of the data files stands in its place.
    with page.open("rb") as old:
        if page.suffix.lower() not in (".html", ".htm") and old.read(14).lower() not in (b"", b"<!doctype html"):
            raise click.ClickException(f"--html would overwrite {str(page)!r}, which is not a page. Name another file.")


def _is_read_from(file: str, path: Path) -> bool:
    with contextlib.suppress(io.UnsupportedOperation):  # standard input need not be a file of the system's
        return os.path.samestat(os.stat(sys.stdin.fileno() if file == "-" else file), path.stat())
    return False
