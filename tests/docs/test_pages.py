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


def _run(blocks, namespace):
    for block in blocks:
        if ">>>" not in block:
            exec(block, namespace)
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
def test_a_threshold_chosen_on_some_students_holds_on_the_others():
    """On the Open University's students, with scores that describe passing and places for one in five."""
    students = reference.table("oulad.csv")
    passed, old, new, student = (students[name].to_numpy() for name in ("passed", "risk_base", "risk_full", "student"))
    at_risk = {"pos_label": 0, "higher_is_positive": False}
    assert rs.compare(passed, new, old, cluster=student, **at_risk).low > 0

    people = np.unique(student)
    chosen = np.isin(student, np.random.default_rng(0).permutation(people)[: len(people) // 2])
    later, places = ~chosen, chosen.sum() // 5
    point = rs.best_threshold(passed[chosen], new[chosen], "recall", at_most={"flagged": places}, **at_risk)
    assert 0.97 * places <= (new[chosen] <= point.threshold).sum() <= places

    options = {"threshold": point.threshold, "cluster": student[later], "confidence_level": 0.95}
    confirmed = rs.evaluate(passed[later], new[later], ["precision", "prevalence"], **options, **at_risk)
    offered = new[later] <= point.threshold
    assert confirmed["precision"].value == pytest.approx((passed[later][offered] == 0).mean())
    assert confirmed["precision"].low > confirmed["prevalence"].high


def test_the_reference_lists_every_public_name():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in rs.__all__ if f"`{name}`" not in page] == []
