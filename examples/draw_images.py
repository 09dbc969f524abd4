"""Draws the pictures of the manual into docs/images, from simulated scores."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import rocsweep as rs

FOLDER = Path(__file__).parents[1] / "docs" / "images"
INTERVALS = {"confidence_level": 0.95, "rng": 0}

rng = np.random.default_rng(4)
y = rng.random(1500) < 0.25


def simulated(gap, boldness=1.0):
    """Probabilities from classes whose means are `gap` apart. They are calibrated unless `boldness` is not 1."""
    evidence = gap * (rng.normal(size=len(y)) + gap * (y - 0.5))
    return 1 / (1 + np.exp(-(boldness * evidence + np.log(1 / 3))))


models = {"new": simulated(1.6), "old": simulated(1.0, boldness=1.7)}


def panels(rows, columns):
    return Figure((4.1 * columns, 3.9 * rows), layout="constrained").subplots(rows, columns).ravel()


def save(axes, name):
    """With a palette, which makes the file a third of the size."""
    axes[0].figure.savefig(picture := io.BytesIO(), dpi=100, format="png")
    Image.open(picture).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(FOLDER / name, optimize=True)


if __name__ == "__main__":
    axes = panels(1, 3)
    axes[0].figure.set_size_inches(14.4, 5.1)
    rs.plot.risk_distributions(y, models, ax=axes[0])
    rs.plot.roc(y, models, ax=axes[1], **INTERVALS)
    rs.plot.calibration(y, models, ax=axes[2], strategy="quantile", **INTERVALS)
    save(axes, "overview.png")

    logits = np.log(models["new"] / (1 - models["new"]))
    save(rs.plot.roc_construction(y, logits, score_type="logit", threshold=-1, ax=panels(2, 2)), "roc-construction.png")

    axes = panels(2, 3)
    rs.plot.pr(y, models, ax=axes[0], **INTERVALS)
    rs.plot.det(y, models, ax=axes[1])
    rs.plot.gain(y, models, ax=axes[2])
    rs.plot.thresholds(y, models["new"], ax=axes[3])
    rs.plot.decision_curve(y, models, ax=axes[4], **INTERVALS)
    rs.plot.confusion(y, models["new"], ax=axes[5])
    save(axes, "gallery.png")

    axes, site = panels(1, 3), rng.choice(["Leeds", "Oslo", "Porto"], len(y))
    axes[0].figure.set_figwidth(14)
    rs.plot.roc(y, models, by=site, ax=axes[0], operating_point=False)
    rs.plot.forest(rs.evaluate(y, models, "roc_auc", by=site, **INTERVALS), ax=axes[1])
    rs.plot.forest(rs.compare_models(y, models, by=site, margin=0.02), ax=axes[2])
    save(axes, "groups.png")
