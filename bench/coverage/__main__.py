"""Runs the cells that have no saved findings, and writes the tables of docs/coverage.md."""

import argparse
import re
import time
from pathlib import Path

from bench.coverage import tables
from bench.coverage.limits import verdicts
from bench.coverage.study import all_studies

PAGE = Path(__file__).parents[2] / "docs" / "coverage.md"


def main():
    studies = all_studies()
    parser = argparse.ArgumentParser(prog="python -m bench.coverage", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"the studies, of {', '.join(studies)}; all by default")
    parser.add_argument("--again", action="store_true", help="run the cells that have saved findings too")
    parser.add_argument("--cells", default="", metavar="TEXT", help="only the cells whose name holds this")
    parser.add_argument("--trial", type=float, metavar="SCALE", help="scale the samples by this, and save nothing")
    parser.add_argument("--page", action="store_true", help="run nothing, and only write the tables")
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(studies):
        parser.error(f"there is no study called {unknown.pop()}")
    for study in (studies[name] for name in asked.names or studies if not asked.page):
        done = {} if asked.again or asked.trial else study.load()
        for cell in (cell for cell in study.cells if asked.cells in str(cell) and str(cell) not in done):
            start, findings = time.process_time(), study.findings(cell, asked.trial or 1)
            print(f"{study.name}: {cell} ({time.process_time() - start:.0f} s)", flush=True)
            for one in verdicts(findings):
                if missed := ", ".join(one.misses()):
                    print(f"    {one.default.quantity}: {missed}", flush=True)
            if not asked.trial:
                study.save(cell, findings)
    if not asked.trial:
        page = PAGE.read_text()
        for table in tables.TABLES:
            marked, text = f"(?s)(<!-- {table.__name__} -->\n).*?(<!-- end -->)", table(studies.values())
            page = re.sub(marked, lambda match, text=text: f"{match[1]}{text}\n{match[2]}", page)
        PAGE.write_text(page)


if __name__ == "__main__":
    main()
