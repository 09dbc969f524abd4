"""The sentences that open a report, on data whose faults are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.cli.support import ANIMALS, CLASS_SCORES, FRAME, report


def _models(rows=6000):
    rng = np.random.default_rng(2)
    logit, site = rng.normal(-1, 1.5, rows), rng.choice(["east", "north", "south", "west"], rows)
    noise = rng.normal(-1, 1.5, rows)
    logits = {
        "true": logit,
        "twin": logit + rng.normal(0, 0.02, rows),
        "extreme": 2 * logit + 0.6,
        "timid": logit / 2 - 0.35,
        "high": logit + 1,
        "low": logit - 1,
        "noise": noise,
        "reversed": -logit,
        "patchy": np.where(site == "west", noise, logit),
    }
    columns = {name: expit(one) for name, one in logits.items()}
    return pd.DataFrame({"y": rng.random(rows) < expit(logit), "site": site, **columns}).to_parquet()


MODELS = _models()


def findings(arguments, data=MODELS):
    title, *lines = report(f"--truth y {arguments}", data).stdout.partition("\n\n")[0].splitlines()
    assert title == "Findings"
    return " ".join(lines)


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ("--score patchy --score true", "By roc_auc, 'true' is clearly better than 'patchy'."),
        ("--score true --score twin", "is not clearly better than"),
        ("--score true --score twin --score noise", "is clearly better than 'noise', but not clearly better than 't"),
        ("--score high --score true --metric brier", "By brier, 'true' is clearly better than 'high'."),
        ("--score true", "'true' is clearly better than guessing: roc_auc"),
        ("--score reversed", "'reversed' is clearly worse than guessing"),
        ("--score true --threshold 0.01", "is clearly worse than the 0.6"),
        ("--score true", "show no clear miscalibration: calibration_slope"),
        ("--score extreme", "are not calibrated. They are too extreme"),
        ("--score timid", "are not calibrated. They are too cautious"),
        ("--score high", "They predict too many positives:"),
        ("--score low", "They predict too few positives:"),
        ("--score reversed", "They point the wrong way"),
        ("--score true --score high", "Those of 'high' are not calibrated."),
        ("--score patchy --by site", "is clearly weaker in 1 of 4 groups than in the others: 'west' at"),
        ("--score patchy --by site --metric log_loss", "is clearly weaker in 1 of 4 groups than in the others: 'west'"),
        ("--score true --by site", "none of the 4 groups is clearly weaker"),
        ("--score patchy --by site --no-group-intervals", "With no intervals, that may be chance."),
    ],
)
def test_it_says_what_is_so(arguments, sentence):
    assert sentence in findings(arguments)


def test_noise_is_not_said_to_beat_guessing():
    text = findings("--score noise")
    assert "better than guessing" in text
    assert "is clearly" not in text


def test_the_lead_is_given_in_the_better_direction():
    lead = ((FRAME.y - FRAME.old) ** 2).mean() - ((FRAME.y - FRAME.new) ** 2).mean()
    for scores in ("--score new --score old", "--score old --score new"):
        assert f"its lead over 'old' is {lead:.4f} (95% interval 0.0" in findings(f"{scores} --metric brier", FRAME)


def test_one_class_shows_nothing():
    text = findings("--score new --score old --by site", FRAME.assign(y=0))
    assert (text.count("cannot show"), "clearly" in text) == (2, False)


def test_several_classes():
    assert "'guess' is clearly better than 'blind'" in findings(
        "--score blind --score guess --score-type label", ANIMALS
    )
    text, recalls = (
        findings(CLASS_SCORES.removeprefix("--truth y"), ANIMALS),
        (ANIMALS.y == ANIMALS.guess).groupby(ANIMALS.y).mean(),
    )
    assert ": ece 0." in text
    assert f"most often in these rows is '{recalls.idxmin()}': sensitivity {recalls.min():.4f}" in text


@pytest.mark.parametrize("metric", ["tp", "calibration_slope", "precision_at_k(k=5)", "lr_plus", "prevalence"])
def test_any_metric_can_lead(metric):
    assert "than guessing" in findings(f"--score new --score old --by site --metric {metric}", FRAME)
