"""The docs' examples run, and their links lead somewhere."""

import doctest
import re
import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import rocsweep as rs
from tests.support import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def _blocks(page):
    return re.findall(r"^```python\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def _run(blocks, namespace, *, check_output=True):
    for block in blocks:
        if ">>>" not in block:
            exec(block, namespace)
        elif not check_output:
            exec(doctest.script_from_examples(block), namespace)
        else:
            test = doctest.DocTestParser().get_doctest(block, {}, "example", None, 0)
            test.globs = namespace
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            assert runner.run(test, clear_globs=False).failed == 0


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", list(filter(_blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page):
    _run(_blocks(page), {"__name__": "example"})


def test_links_lead_to_files():
    links = [
        page.parent / link
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []
    unlinked = set(PAGES[1:]) - {link.resolve() for link in links}
    assert {page.name for page in unlinked} == {"index.md", "changelog.md"}  # which only the site needs


def test_the_metrics_page_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "make_metrics_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run docs/make_metrics_page.py"


def test_the_demo_prints_both_reports(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"))["main"](rows=200_000)
    printed = capsys.readouterr().out
    assert [printed.count(text) for text in ("95% interval", "Average precision", "actually positive")] == [2, 2, 2]


@reference.needs_reference
def test_the_study_finds_students_at_risk():
    """The page's steps, after its first block, on the Open University's students instead of its patients."""
    students = reference.table("oulad.csv")
    data = {"well": "passed", "old": "risk_base", "new": "risk_full", "person": "student"}
    study = {name: students[column].to_numpy() for name, column in data.items()} | {"np": np}
    _run(_blocks(ROOT / "docs" / "study.md")[1:], study, check_output=False)

    assert study["gain"].low > 0
    chosen, later, threshold = study["choosing"], ~study["choosing"], study["point"].threshold
    assert not set(study["person"][chosen]) & set(study["person"][later])
    assert 0.97 * study["places"] <= (study["new"][chosen] <= threshold).sum() <= study["places"]
    offered = study["new"][later] <= threshold
    precision = study["confirmed"]["precision"]
    assert precision.value == pytest.approx((study["well"][later][offered] == 0).mean())
    assert precision.low > study["confirmed"]["prevalence"].high


def test_the_reference_lists_every_public_name():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in rs.__all__ if f"`{name}`" not in page] == []
