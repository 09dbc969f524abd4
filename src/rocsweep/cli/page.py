"""The analysis as one HTML page that needs no other file. Every text goes through `escape`."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

from rocsweep.cli import figures, tables
from rocsweep.cli.analysis import Analysis
from rocsweep.cli.explanations import explain, explain_contrast
from rocsweep.cli.figures import Picture
from rocsweep.cli.findings import findings
from rocsweep.cli.methods import methods
from rocsweep.cli.tables import Section, is_numeric
from rocsweep.cli.wording import joined, level_text, quote
from rocsweep.results.display import Table, key

_LONG_NAME = 12
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render(analysis: Analysis) -> str:
    title = escape(f"{joined([key(model.name) for model in analysis.models])} against {key(analysis.request.truth)}")
    css = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{title}</title><style>{css}</style></head>\n<body>\n<h1>{title}</h1>\n"
        + "\n".join(filter(None, _body(analysis)))
        + "\n</body></html>\n"
    )


def _body(analysis: Analysis) -> Iterator[str]:
    yield _section(Section("Findings", findings(analysis)), kind="findings")
    yield _section(Section("Data", analysis.statements()))
    curves, matrices = list(figures.curves(analysis)), list(figures.matrices(analysis))
    if analysis.models[0].report.labels is None:
        curves, matrices = curves + matrices, []
    # On a wide screen the first plot stands beside the table, and so is in sight without scrolling.
    beside = "".join(map(_figure, curves[:1]))
    yield f'<div class="overview">{_section(tables.metrics_section(analysis))}{beside}</div>'
    yield _section(Section("Notes", analysis.calls.remarks()))
    yield _section(tables.classes_section(analysis), _wide(matrices))
    grid = f'<div class="plots">{"".join(map(_figure, curves[1:]))}</div>'
    yield _section(Section("More plots", []), grid * bool(curves[1:]))
    yield _section(tables.differences_section(analysis))
    yield _section(tables.groups_section(analysis), _wide(figures.forests(analysis)))
    yield _section(Section("What the figures mean", []), "".join(_meanings(analysis)))
    yield _section(Section("Methods", methods(analysis)))


def _section(section: Section, lead: str = "", kind: str = "") -> str:
    """`lead` is HTML to go before its parts."""
    parts = "".join(f"<p>{escape(part)}</p>" if isinstance(part, str) else _table(part) for part in section.parts)
    return f'<section class="{kind}"><h2>{escape(section.title)}</h2>{lead}{parts}</section>' * bool(lead or parts)


def _table(table: Table) -> str:
    numeric = [i > 0 and is_numeric(row[i] for row in table.rows) for i in range(len(table.header))]

    def line(texts: Sequence[str], tag: str) -> str:
        cells = [f"<th>{_breakable(texts[0])}</th>"]
        for text, is_number in zip(texts[1:], numeric[1:], strict=True):
            value, bracket, interval = text.partition(" (") if is_number and tag == "td" else (text, "", "")
            content = _breakable(value) + f" <small>({_in_two(escape(interval))}</small>" * bool(bracket)
            cells.append(f'<{tag} class="number">{content}</{tag}>' if is_number else f"<{tag}>{content}</{tag}>")
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line(row, "td") for row in table.rows)
    return f'<div class="scroll"><table><thead>{line(table.header, "th")}</thead><tbody>{body}</tbody></table></div>'


def _in_two(interval: str) -> str:
    """A narrow screen may break an interval after its "to", and nowhere else."""
    return interval.replace(" to ", "&nbsp;to ")


def _breakable(text: str) -> str:
    """A narrow screen may break a name such as calibration_intercept in two."""
    return escape(text).replace("_", "_<wbr>") if len(text) > _LONG_NAME else escape(text)


def _figure(picture: Picture, kind: str = "") -> str:
    title = escape(picture.title)
    return (
        f'<figure><div class="{kind}"><img src="{picture.source}" alt="{title}"></div>'
        f"<figcaption><b>{title}.</b> {escape(picture.caption)}</figcaption></figure>"
    )


def _wide(pictures: Iterable[Picture]) -> str:
    """They scroll on a narrow screen, where they would shrink past reading."""
    return "".join(_figure(picture, "wide scroll") for picture in pictures)


def _meanings(analysis: Analysis) -> Iterator[str]:
    yield (
        f"<p>A {level_text(analysis.request.confidence_level)} interval gives the values that a figure may have in the "
        "whole population that these rows were drawn from. &ldquo;Clearly&rdquo; means that the interval leaves out "
        "the value it is compared with; in the findings, the test must also hold once adjusted for the other pairs or "
        "groups.</p>"
    )
    for model in analysis.models:
        terms = [(str(metric), explain(metric, model, analysis)) for metric in model.shown]
        yield _glossary(quote(model.name), terms, is_open=model is analysis.subject)
    pairs: dict[str, list[tuple[str, str]]] = {}
    for one in analysis.differences:
        meaning = explain_contrast(one.estimate, key(one.a), key(one.b))
        pairs.setdefault(f"{quote(one.a)} against {quote(one.b)}", []).append((one.estimate.metric, meaning))
    yield from (_glossary(title, terms, is_open=len(pairs) == 1) for title, terms in pairs.items())


def _glossary(title: str, terms: Iterable[tuple[str, str]], *, is_open: bool) -> str:
    entries = "".join(f"<dt>{escape(term)}</dt><dd>{escape(meaning)}</dd>" for term, meaning in terms)
    return f"<details{' open' * is_open}><summary>{escape(title)}</summary><dl>{entries}</dl></details>"
