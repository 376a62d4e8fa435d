"""Compares the outputs of one of PostgreSQL's test suites, but for plans and the order of rows.

Usage: upstream_diff.py EXPECTED_DIRECTORY RESULTS_DIRECTORY
"""

import difflib
import re
import sys
from pathlib import Path

RULE = re.compile(r"-+(\+-+)*")
FOOTER = re.compile(r"\(\d+ rows?\)")
PLAN = re.compile(r"QUERY PLAN|explain", re.IGNORECASE)
ORDERED = re.compile(r"order\s+by", re.IGNORECASE)


def cells(line: str) -> str:
    return "|".join(cell.strip() for cell in line.split("|"))


def last_statement(lines: list[str]) -> str:
    """The text that was echoed since the statement before."""
    start = len(lines) - 1
    while start > 0 and not lines[start - 1].endswith(";") and lines[start - 1] != "":
        start -= 1
    return "\n".join(lines[start:])


def canonical(path: Path) -> list[str]:
    """The file without plans or padding, and with the rows of unordered queries sorted."""
    lines = path.read_text(errors="replace").split("\n")
    result: list[str] = []
    at = 0
    while at < len(lines):
        is_table = at > 0 and len(lines[at]) == len(lines[at - 1]) > 2 and RULE.fullmatch(lines[at])
        end = at
        while is_table and end < len(lines) and lines[end] and not FOOTER.fullmatch(lines[end]):
            end += 1
        if end == at or end == len(lines) or not lines[end]:
            result.append(lines[at])
            at += 1
            continue
        header = cells(result.pop())
        statement = last_statement(result)
        rows = [cells(line) for line in lines[at + 1 : end]]
        if not PLAN.search(header):
            result += [header, *(rows if ORDERED.search(statement) else sorted(rows)), lines[end]]
        at = end + 1
    return result


def difference(expected: Path, result: Path) -> list[str]:
    """From the closest of the test's expected files."""
    got = canonical(result)
    variants = [expected / result.name, *expected.glob(f"{result.stem}_[0-9].out")]
    return min(
        (
            list(difflib.unified_diff(canonical(v), got, v.name, "result", lineterm=""))
            for v in variants
        ),
        key=len,
    )


def main() -> int:
    expected, results = map(Path, sys.argv[1:])
    failed = False
    for result in sorted(results.glob("*.out")):
        lines = difference(expected, result)
        if lines:
            print("\n".join(lines))
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
