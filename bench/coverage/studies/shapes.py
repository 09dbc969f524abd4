"""Samples of several elements that vary together: a row's labels, and an image's pixels."""

from typing import NamedTuple

import numpy as np

import rocsweep as rs
from bench.coverage.standards import beside_wald
from bench.coverage.study import Study

METRICS = [rs.metric(name) for name in ("roc_auc", "average_precision", "f1", "brier")]


def _risks(rng, truth, shared):
    """Part of each score's noise, and of its class's separation, belongs to the whole sample."""
    of_sample = (len(truth), *[1] * (truth.ndim - 1))
    noise = shared * rng.logistic(size=of_sample) + rng.logistic(size=truth.shape)
    return 1 / (1 + np.exp(2 - noise - truth * rng.gamma(3, 1, of_sample)))


class LabelsCell(NamedTuple):
    samples: int
    labels: int
    average: str
    missing: float = 0  # the share of the cells

    def __str__(self):
        return f"{self.samples} rows of {self.labels} labels, {self.missing:.0%} missing, {self.average}"

    def report(self, rng, samples, **options):
        shape = samples, self.labels
        truth = rng.normal(size=(samples, 1)) + rng.normal(size=shape) > np.linspace(0, 1.8, self.labels)
        risks, truth = _risks(rng, truth, 0.7), np.where(rng.random(shape) < self.missing, -1, truth)
        options |= {"average": self.average, "undefined": "skip", "ignore_label": -1}
        return rs.evaluate(truth, risks, METRICS, task="multilabel", **options)


class ImagesCell(NamedTuple):
    samples: int
    empty: float  # the share of the images with no lesion

    def __str__(self):
        return f"{self.samples} images of 8 x 8 with void pixels, {self.empty:.0%} with no lesion"

    def report(self, rng, samples, **options):
        (down, across), centres = np.indices((8, 8)), rng.uniform(1, 6, (2, samples, 1, 1))
        radii = rng.lognormal(0.6, 0.4, (samples, 1, 1)) * (rng.random((samples, 1, 1)) > self.empty)
        lesions = np.hypot(down - centres[0], across - centres[1]) < radii
        truth = np.where(rng.random(lesions.shape) < 0.05, 255, lesions)
        return rs.evaluate(truth, _risks(rng, lesions, 0.5), METRICS, task="binary", ignore_label=255, **options)


def by_sample(cell, samples, rng):
    """The truth is the value on 400 times as many samples."""
    whole = cell.report(rng, 400 * cell.samples)
    reports = [cell.report(rng, cell.samples, confidence_level=0.95) for _ in range(samples)]
    found = {
        metric: np.transpose(
            [[getattr(one[metric], name) for name in ("value", "low", "high", "std_error")] for one in reports]
        )
        for metric in METRICS
    }
    return beside_wald(found, {metric: whole[metric].value for metric in METRICS})


CELLS = [
    LabelsCell(100, 5, "macro"),
    LabelsCell(300, 14, "macro", 0.2),
    LabelsCell(100, 5, "micro"),
    LabelsCell(200, 8, "weighted", 0.2),
    LabelsCell(100, 8, "samples"),
    ImagesCell(20, 0.0),
    ImagesCell(60, 0.5),
]
STUDIES = [Study("shapes", "multilabel rows and images, whose elements vary together", by_sample, CELLS, 1000)]
