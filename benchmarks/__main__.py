"""Runs the comparisons and prints one Markdown table."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import memory, reaction, rest_streams, seeing, shapes, tap, target, warehouse
from benchmarks.measure import Comparison, Job, measure

SUITES = {
    "tap": tap,
    "target": target,
    "warehouse": warehouse,
    "memory": memory,
    "reaction": reaction,
    "rest_streams": rest_streams,
    "shapes": shapes,
    "seeing": seeing,
}
_ROW = "| {:<25} | {:<21} | {:>10} | {:>7} | {:>6} | {:>8} | {:>7} | {:>12} |"
_HEADINGS = ("Case", "Job", "Rows", "Seconds", "CPU s", "Rows/s", "Peak MB", "vs baselines")


def main() -> None:
    options = _parser().parse_args()
    print(_ROW.format(*_HEADINGS), _ROW.format(*["---"] * len(_HEADINGS)), sep="\n")
    for suite_name, suite in SUITES.items():
        names = [name for name in options.names if name.partition("/")[0] == suite_name]
        if options.names and not names:
            continue
        for rows in options.rows or suite.SIZES:
            with tempfile.TemporaryDirectory() as folder:
                for comparison in suite.comparisons(rows, Path(folder)):
                    if isinstance(comparison, str):
                        print(f"\n{comparison}")
                        continue
                    case = f"{suite_name}/{comparison.name}"
                    if names and not {suite_name, case} & set(names):
                        continue
                    if isinstance(comparison, shapes.Wait):
                        print(f"\n{case}: {comparison.measure()}\n", flush=True)
                    else:
                        _compare(case, rows, comparison, options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", type=_known, help="suites or cases, such as tap or tap/gzip")
    parser.add_argument("--rows", type=int, action="append", help="by default each suite's own sizes")
    parser.add_argument("--no-baselines", dest="baselines", action="store_false", help="time only ours")
    parser.add_argument("--job", action="append", help="time only our jobs of this label, such as unchanged")
    return parser


def _known(name: str) -> str:
    if name.partition("/")[0] not in SUITES:
        raise argparse.ArgumentTypeError(f"the suites are {', '.join(SUITES)}")
    return name


def _compare(case: str, rows: int | None, comparison: Comparison, options: argparse.Namespace) -> None:
    rates = [_time(case, job, rows, []) for job in comparison.baselines if options.baselines]
    for job in comparison.ours:
        if not options.job or job.label in options.job:
            _time(case, job, rows, rates)


def _time(case: str, job: Job, rows: int | None, baseline_rates: list[float]) -> float:
    """Prints the job's line, and returns its rows a second."""
    took, rows = measure(job), job.rows or rows
    rate = rows / took.seconds
    figures = (
        f"{rows:,}",
        f"{took.seconds:.2f}",
        f"{took.cpu_seconds:.2f}",
        f"{rate:,.0f}",
        f"{took.peak_mb:.0f}",
    )
    ratios = ", ".join(f"{rate / theirs:.1f}x" for theirs in baseline_rates)
    print(_ROW.format(case, job.label, *figures, ratios), flush=True)
    return rate


if __name__ == "__main__":
    main()
