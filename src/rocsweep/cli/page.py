"""The analysis as one HTML page that needs no other file. Every text goes through `escape` or `Table.html`."""

from collections.abc import Iterable, Iterator
from html import escape

from rocsweep import __version__
from rocsweep.cli.analysis import Analysis, shown
from rocsweep.cli.explanations import explain, explain_contrast
from rocsweep.cli.figures import pictures
from rocsweep.results.display import Table, cell

_EXPLANATION = "what it means here"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_CSS = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 72rem; margin: 0 auto;
       padding: 1.5rem 1rem 3rem; }
h1 { font-size: 1.6rem; margin: 0 0 .6rem; }
h2 { font-size: 1.2rem; margin: 2.2rem 0 .4rem; }
h1, h2, p { overflow-wrap: anywhere; }
p { margin: .35rem 0; }
.table { overflow-x: auto; margin: .8rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .35rem .7rem; text-align: right; vertical-align: top; white-space: nowrap;
         border-bottom: 1px solid #e4e4e4; }
thead th { border-bottom: 2px solid #444; }
.explained table { width: 100%; }
.explained tr > :last-child { text-align: left; white-space: normal; min-width: 18rem; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: 1.5rem; }
figure { margin: 0; break-inside: avoid; }
img { width: 100%; height: auto; }
figcaption, footer { color: #444; font-size: .92rem; }
footer { margin-top: 2.5rem; }
"""


def render(analysis: Analysis) -> str:
    title = escape(f"{', '.join(cell(model.name) for model in analysis.models)} against {cell(analysis.request.truth)}")
    level = f"{100 * analysis.request.confidence_level:g}%"
    body = "\n".join(
        [
            f"<h1>{title}</h1>",
            *_parts(analysis.statements()),
            *_explained_chapters(analysis),
            '<h2>Plots</h2><div class="plots">',
            *(
                f'<figure><img src="{source}" alt="{escape(name)}">'
                f"<figcaption><b>{escape(name)}.</b> {escape(caption)}</figcaption></figure>"
                for name, caption, source in pictures(analysis)
            ),
            "</div>",
            *(part for name, parts in analysis.group_chapters() for part in _chapter(name, parts)),
            f"<footer>A {level} interval gives the values that the figure may have in the whole population that these "
            "rows were drawn from. "
            f"&ldquo;Clearly&rdquo; means that the interval leaves out the value it is compared with. "
            f"Made by rocsweep {__version__}.</footer>",
        ]
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{title}</title><style>{_CSS}</style></head>\n<body>\n{body}\n</body></html>\n"
    )


def _explained_chapters(analysis: Analysis) -> Iterator[str]:
    """The chapters of the terminal, with one more column in the first table of each."""
    for model in analysis.models:
        parts = shown(model.report)
        table = next(part for part in parts if isinstance(part, Table))
        rows = [[*row, explain(row[0], model.report, analysis.prevalence)] for row in table.rows]
        parts[parts.index(table)] = Table([*table.header, _EXPLANATION], rows)
        yield from _chapter(model.title, parts)
    for contrast in analysis.contrasts:
        table, names = contrast.table(), (cell(contrast.new), cell(contrast.old))
        rows = [[*row, explain_contrast(e, *names)] for row, (e, _) in zip(table.rows, contrast.figures, strict=True)]
        yield from _chapter(
            contrast.title, [contrast.description, Table([*table.header, _EXPLANATION], rows), *contrast.notes]
        )


def _chapter(title: str, parts: Iterable[str | Table]) -> list[str]:
    return [f"<h2>{escape(title)}</h2>", *_parts(parts)]


def _parts(parts: Iterable[str | Table]) -> Iterator[str]:
    for part in parts:
        if isinstance(part, str):
            yield f"<p>{escape(part)}</p>"
        else:
            yield f'<div class="table{" explained" * (part.header[-1] == _EXPLANATION)}">{part.html()}</div>'
