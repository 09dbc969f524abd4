"""The commands. Nothing heavy is imported until one runs, which keeps `--help` quick."""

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
from rocsweep.cli.options import read_limits, read_number, with_options
from rocsweep.cli.request import Gate, Limit, Request

CHECK_FAILED = 3  # 1 is for an error, and 2 for a mistake in the options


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
@with_options(
    click.option(
        "--score",
        "scores",
        multiple=True,
        metavar="COL",
        help="A column of scores. Repeat it to compare models, with the new one first.",
    ),
    click.option(
        "--html",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        metavar="OUT",
        help="Also write one self-contained page, with plots, what each figure means, and the methods.",
    ),
)
def report(files: tuple[str, ...], style: str, html: Path | None, **options: Any) -> None:
    """Report on predictions files, with confidence intervals.

    Each PATH is a file or a folder, and all are read as one table. A file is CSV or other delimited text, JSON,
    Parquet, Feather, .xlsx, .npz or .npy, compressed or not. A PATH of -, or none, is standard input.

    A COL is a column's name, a partition in folders named like COL=value, or a path into nested data such as
    scores.spam or prob[1], where lists are numbered from 0.
    """
    request = _request(files, options)
    if html is not None:
        _check_page(html, request.files + ((request.truth_file,) if request.truth_file else ()))
    from rocsweep.cli.running import run_report

    run_report(request, style, html)


@rocsweep.command(
    cls=_Command,
    epilog="Example: rocsweep check test.csv --truth churned --score new --baseline old --at-least recall=0.8",
)
@with_options(
    click.option("--score", metavar="COL", help="The scores of the model to check."),
    click.option("--baseline", metavar="COL", help="The scores of a model that it must be no worse than."),
    click.option(
        "--margin", metavar="X", callback=read_number, help="How much worse than the baseline it may be. By default 0."
    ),
    *(
        click.option(
            name, multiple=True, metavar="METRIC=VALUE", callback=read_limits, help=f"{text}; may be repeated."
        )
        for name, text in {"--at-least": "A lower limit", "--at-most": "An upper limit"}.items()
    ),
    click.option("--prove", is_flag=True, help="Pass only if the intervals and tests show that each condition is met."),
)
def check(
    files: tuple[str, ...],
    score: str | None,
    baseline: str | None,
    margin: float | None,
    at_least: tuple[Limit, ...],
    at_most: tuple[Limit, ...],
    prove: bool,
    style: str,
    **options: Any,
) -> None:
    """Exit with status 3 if a model misses a limit or is worse than a baseline.

    It looks at all the rows, and at each group of --by. It fails when an estimate misses its limit, when a test shows
    the model to be worse than the baseline in a --metric by more than the margin, or when an overall value is
    undefined. Files and columns are read as in rocsweep report.
    """
    if baseline is None and not (at_least or at_most):
        raise click.UsageError("There is nothing to check. Pass --baseline, --at-least or --at-most.")
    if margin is not None and baseline is None:
        raise click.UsageError("--margin is how much worse than --baseline the model may be, so it needs --baseline.")
    if margin is not None and not 0 <= margin < math.inf:
        raise click.UsageError(f"--margin must be 0 or more, in the units of the metric, but is {margin}.")
    if baseline is not None and score in (None, baseline):
        raise click.UsageError("--baseline is compared with --score, which must name another column.")
    if prove and options["no_group_intervals"]:
        raise click.UsageError("--prove needs each group's interval, so leave out --no-group-intervals.")
    request = _request(files, options | {"scores": tuple(name for name in (score, baseline) if name is not None)})
    from rocsweep.cli.running import run_check

    if not run_check(request, Gate(at_least + at_most, baseline, margin or 0, prove), style):
        sys.exit(CHECK_FAILED)


def _request(files: tuple[str, ...], options: dict[str, Any]) -> Request:
    request = Request(files or ("-",), **options)
    if bool(request.scores) == bool(request.class_scores):
        raise click.UsageError("Pass either --score, or --class-score CLASS=COL for each class.")
    if request.class_scores and request.score_type == "label":
        raise click.UsageError("--score-type label is for one column of predicted classes. Name it with --score.")
    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file of predictions, or pipe one in.")
    for option, columns in {
        "--score" if request.scores else "--class-score": request.score_columns,
        "--by": request.key_columns,
    }.items():
        if len(set(columns.values())) < len(columns):
            raise click.UsageError(f"Each {option} must name a different column.")
    if (request.truth_file is None) != (not request.on):
        raise click.UsageError("--truth-file and --on go together: --on names the column that matches their rows.")
    if request.truth_file == "-" and "-" in request.files:
        raise click.UsageError("Standard input can hold the predictions or the truth, but not both.")
    return request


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
