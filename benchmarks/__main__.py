"""Runs the comparisons and prints one Markdown table."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import tap
from benchmarks.measure import Comparison, Job, Measurement, measure

SUITES = {"tap": tap}
_ROW = "| {:<16} | {:>9} | {:<16} | {:>7} | {:>7} | {:>9} | {:>7} | {:>9} |"
_HEADINGS = ("Case", "Rows", "Program", "Seconds", "CPU s", "Rows/s", "Peak MB", "We are")


def main() -> None:
    options = _parser().parse_args()
    print(_ROW.format(*_HEADINGS), _ROW.format(*["---"] * len(_HEADINGS)), sep="\n")
    for suite_name, suite in SUITES.items():
        names = [name for name in options.names if name.partition("/")[0] == suite_name]
        if options.names and not names:
            continue
        for rows in options.rows or (1_000, 1_000_000):
            with tempfile.TemporaryDirectory() as folder:
                for comparison in suite.comparisons(rows, Path(folder)):
                    case = f"{suite_name}/{comparison.name}"
                    if not names or {suite_name, case} & set(names):
                        _compare(case, rows, comparison, options.baselines)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", type=_known, help="suites or cases, such as tap or tap/gzip")
    parser.add_argument("--rows", type=int, action="append", help="by default 1,000 and then a million")
    parser.add_argument("--no-baselines", dest="baselines", action="store_false", help="time only ours")
    return parser


def _known(name: str) -> str:
    if name.partition("/")[0] not in SUITES:
        raise argparse.ArgumentTypeError(f"the suites are {', '.join(SUITES)}")
    return name


def _compare(case: str, rows: int, comparison: Comparison, with_baselines: bool) -> None:
    ours = measure(comparison.ours)
    _print(case, rows, comparison.ours, ours, "")
    for baseline in comparison.baselines if with_baselines else ():
        theirs = measure(baseline)
        _print(case, rows, baseline, theirs, f"{theirs.seconds / ours.seconds:.1f}x")


def _print(case: str, rows: int, job: Job, took: Measurement, ratio: str) -> None:
    figures = (f"{took.seconds:.2f}", f"{took.cpu_seconds:.2f}", f"{rows / took.seconds:,.0f}")
    print(_ROW.format(case, f"{rows:,}", job.label, *figures, f"{took.peak_mb:.0f}", ratio), flush=True)


if __name__ == "__main__":
    main()
