"""The largest jobs, to show that memory does not grow with the rows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Comparison, sandbox
from benchmarks.target import WORK, Bench

SIZES = (10_000_000,)
"""Rows of the list. The mirror has half as many."""


def comparisons(rows: int, folder: Path) -> Iterator[Comparison]:
    with sandbox() as airship:
        bench = Bench(airship, folder)
        first, second = (bench.job(label, WORK["tags"], rows // 2) for label in ("first run", "unchanged"))
        yield Comparison("mirror", [first, bench.unchanged(second)])
        yield Comparison("attribute_list", [bench.job("upload", WORK["attribute_list"], rows)])
