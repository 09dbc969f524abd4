"""The page that `--html` writes."""

import base64
import errno
import os
import subprocess
import sys
from html.parser import HTMLParser
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from rocsweep.cli.findings import verdict
from rocsweep.inference.methods import PLACEMENT, SENTENCES
from rocsweep.plot.style import percent
from rocsweep.results.estimate import Estimate
from tests.cli.support import ANIMALS, CLASS_SCORES, FRAME, fails, report


class Page(HTMLParser):
    def __init__(self, arguments, frame, folder):
        super().__init__()
        self.tags, self.text, self.headings = [], "", []
        report([*arguments, "--html", str(folder / "page.html")], frame)
        self.feed((folder / "page.html").read_text(encoding="utf-8"))
        self.images = [attributes for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data
        self.headings += [data] * (self.lasttag == "h2")


def test_the_page_stands_alone_and_keeps_names_as_text(tmp_path):
    score, label, group = "<i>$new$</i>", '"><u>ill', "<em>北</em> & co"
    frame = FRAME.assign(y=np.where(FRAME.y, label, "well"), site=FRAME.site.replace("north", group))
    arguments = ["--truth", "y", "--score", score, "--score", "old", "--positive", label, "--by", "site"]
    page = Page(arguments, frame.rename(columns={"new": score}), tmp_path)
    assert all(text in page.text for text in (score, label, group))
    assert {tag for tag, _ in page.tags}.isdisjoint({"i", "u", "em", "script", "link"})
    assert all(
        link.startswith("data:") for _, found in page.tags for key, link in found.items() if key in ("src", "href")
    )
    assert f"{score} is clearly better than old" in page.text
    drawings = [ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2])) for image in page.images]
    assert len(drawings) == 9
    assert all(score in "".join(drawing.itertext()) for drawing in [*drawings[:4], drawings[-1]])
    assert group in "".join(drawings[-1].itertext())


def test_accuracy_is_set_against_guessing(tmp_path):
    frame = pd.DataFrame({"y": [0] * 80 + [1] * 20, "flag": 0})
    page = Page(["--truth", "y", "--score", "flag"], frame, tmp_path)
    assert "80% accuracy is no better than always guessing the larger class, which gets 80% right." in page.text
    assert "nothing is flagged" in page.text
    assert [image["alt"] for image in page.images] == ["Confusion matrix"]


@pytest.mark.parametrize(
    ("changes", "plots"),
    [
        ({"new": FRAME.new * 9}, ["ROC curve", "Precision and recall", "Scores of each class", "Choice of threshold"]),
        ({"y": 0}, ["Calibration", "Decision curve", "Confusion matrix"]),
    ],
)
def test_it_draws_what_the_data_allows(changes, plots, tmp_path):
    page = Page(["--truth", "y", "--score", "new"], FRAME.assign(**changes), tmp_path)
    assert [image["alt"] for image in page.images] == plots


def test_it_never_overwrites_data(tmp_path):
    FRAME.to_csv(data := tmp_path / "predictions")
    before, start = data.read_bytes(), ["--truth", "y", "--score", "new", "--html"]
    assert "would overwrite the input" in fails([*start, str(data), str(data)])
    assert "is not a page" in fails([*start, str(data)])
    assert "folder does not exist" in fails([*start, str(tmp_path / "absent" / "page.html"), str(data)])
    assert data.read_bytes() == before


@pytest.mark.parametrize(
    ("reference", "higher", "lower"),
    [
        (0.3, "clearly better", "clearly worse"),
        (0.45, "not clearly better", "no better"),
        (0.5, "no better", "no better"),
        (0.7, "clearly worse", "clearly better"),
    ],
)
def test_a_verdict_goes_by_the_interval(reference, higher, lower):
    estimate = Estimate(0.5, 0.4, 0.6, 0.05, "any", 100)
    assert (verdict(estimate, reference), verdict(estimate, reference, "lower")) == (higher, lower)


def test_a_share_is_not_rounded_to_all_or_nothing():
    assert [percent(share) for share in (0, 0.8, 0.1234, 0.99996, 2e-6, 1)] == [
        *("0%", "80%", "12.3%", "99.996%", "0.0002%", "100%")
    ]


def test_it_never_overwrites_the_file_on_standard_input(tmp_path):
    FRAME.to_csv(data := tmp_path / "predictions.html")
    command = [sys.executable, *["-m", "rocsweep", "report", "--truth", "y", "--score", "new", "--html"], data]
    with data.open() as source:
        done = subprocess.run(command, stdin=source, capture_output=True, text=True)
    assert "would overwrite the input" in done.stderr
    assert data.read_text() == FRAME.to_csv()


def test_it_replaces_an_earlier_page_of_any_name(tmp_path):
    (page := tmp_path / "page").write_text("<!doctype html>")
    report(["--truth", "y", "--score", "y", "--html", str(page)])
    assert "accuracy" in page.read_text(encoding="utf-8")


def test_raising_every_risk_is_not_called_better(tmp_path):
    frame = FRAME.assign(new=0.9 + FRAME.old / 10)
    page = Page(["--truth", "y", "--score", "new", "--score", "old"], frame, tmp_path)
    assert "new is clearly better" not in page.text
    assert "favours neither model clearly" in page.text


def test_a_failed_write_keeps_the_old_page(tmp_path):
    (page := tmp_path / "page.html").write_text("the old page")
    with mock.patch.object(os, "fsync", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        message = fails(["--truth", "y", "--score", "y", "--html", str(page)])
    assert f"No space left on device: {str(page)!r}" in message
    assert (page.read_text(), os.listdir(tmp_path)) == ("the old page", ["page.html"])


def test_it_opens_with_findings_and_ends_with_the_methods_used(tmp_path):
    arguments = "--truth y --score new --score old --score w --by site --cluster person --fold k"
    page = Page(arguments.split(), FRAME, tmp_path)
    assert (page.headings[0], page.headings[-1]) == ("Findings", "Methods")
    methods = page.text.rpartition("Methods")[2]
    assert all(text in methods for text in ("clusters of 'person'", "over the folds", "over all the pairs of models"))
    assert SENTENCES[PLACEMENT][1:] in Page(["--truth", "y", "--score", "new"], FRAME, tmp_path).text


@pytest.mark.parametrize(
    ("arguments", "curves"),
    [
        (CLASS_SCORES, ["ROC curve", "Precision and recall", "Calibration"]),
        ("--truth y --score guess --score-type label", []),
    ],
)
def test_several_classes_get_their_matrix_and_a_row_each(arguments, curves, tmp_path):
    page = Page(arguments.split(), ANIMALS, tmp_path)
    assert [image["alt"] for image in page.images] == [*curves[:1], "Confusion matrix", *curves[1:]]
    owls = ANIMALS[ANIMALS.y == "owl"]
    assert f"{(owls.guess == 'owl').mean():.4f} (" in page.text.partition("Classes in")[2].rpartition("owl")[2]


def test_of_many_groups_the_weakest_are_shown(tmp_path):
    frame = pd.concat([FRAME.assign(g=f"g{i}.", new=FRAME.old if i == 57 else FRAME.new) for i in range(100)])
    page = Page(["--truth", "y", "--score", "new", "--by", "g"], frame, tmp_path)
    assert "Shown are 24 of the 100 groups" in page.text
    assert "g57." in page.text.partition("by group")[2]
    assert b"g57." in base64.b64decode(page.images[-1]["src"].partition(",")[2])
