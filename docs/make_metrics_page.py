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
    "operating point": (
        "Operating points",
        "The best that some threshold reaches. `best_threshold` finds which. A weighted rate meets a floor that it\n"
        "misses only by rounding, which is about 1e-13 of it.",
    ),
    "top of the list": (
        "Top of the list",
        "Each is the exact mean over all orders of tied scores. `k` and ranks are in weight, so a row of weight 3\n"
        "fills three ranks. With `by=`, each user or query has a list of its own.",
    ),
    "threshold": (
        "At a threshold",
        "A row is *flagged*, or predicted positive, when its score reaches the threshold. These metrics also serve\n"
        "`threshold_table` and `best_threshold`. The net benefits need probabilities or logits.",
    ),
    "probability": (
        "Probability",
        "These need probabilities or logits. The log losses clip probabilities to [2^-52, 1 - 2^-52], whatever their\n"
        "dtype. The calibration slope and intercept leave out exact 0 and 1, which have no logit. Finite logits are\n"
        "not clipped.\n\n"
        "`ece` and calibration bands have the bins of `calibration_curve`. Quantile edges are NumPy's for the fewest\n"
        "equal rows that have the same shares of weight, so neither the unit of the weights nor repeating every row\n"
        "moves them.",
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
