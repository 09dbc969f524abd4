"""Writes docs/metrics.md from the catalogue: `python docs/make_metrics_page.py`."""

import inspect
import itertools
from pathlib import Path

from rocsweep.metrics.catalogue import CATALOGUE
from rocsweep.metrics.metric import parameters_of

PAGE = Path(__file__).with_name("metrics.md")
OPENING = """\
<!-- Written by docs/make_metrics_page.py from src/rocsweep/metrics/catalogue.py. -->
# Metrics

Pass a name to `evaluate`, `bootstrap`, `compare` or an accumulator. A metric with parameters is
`rs.metric("fbeta", beta=2)`, and `rs.list_metrics()` gives these tables in code. A metric that would divide by zero is
NaN, with a warning that names the count.
"""
KINDS = {
    "ranking": ("Ranking", "These see only the order of the scores. `partial_auc` takes one of `fpr` and `tpr`."),
    "operating point": ("Operating points", "The best that some threshold reaches. `best_threshold` finds which."),
    "top of the list": (
        "Top of the list",
        "Each is the exact mean over all orders of tied scores. `k` and ranks are in mass, so a row of weight 3\n"
        "fills three ranks. With `by=`, each user or query has a list of its own. `reciprocal_rank` refuses a tie\n"
        "that would take more than 2^31 steps to average.",
    ),
    "threshold": (
        "At a threshold",
        "These also serve `threshold_table` and `best_threshold`. The net benefits need probabilities or logits.",
    ),
    "probability": (
        "Probability",
        "These need probabilities or logits. Before a logarithm, probabilities are kept one machine epsilon of their\n"
        "dtype away from 0 and 1, as in scikit-learn. Finite logits are not clipped.",
    ),
}


def _row(definition):
    parameters = [
        name if default is inspect.Parameter.empty else f"{name}={default!r}"
        for name, default in parameters_of(definition).items()
    ]
    call = definition.name + (f"({', '.join(parameters)})" if parameters else "")
    names = ", ".join(f"`{name}`" for name in (call, *definition.aliases))
    span = " to ".join(f"{end:.3g}".replace("inf", "∞") for end in definition.range)
    return f"| {names} | {span} | {definition.better} | {definition.meaning.replace('|', '&#124;')} |"


def page():
    parts = [OPENING]
    for kind, definitions in itertools.groupby(CATALOGUE, lambda definition: definition.kind):
        title, remark = KINDS[kind]
        table = "\n".join(["| Name | Range | Better | Meaning |", "|---|---|---|---|", *map(_row, definitions)])
        parts.append(f"## {title}\n\n{remark}\n\n{table}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
