"""The command: python -m survival.histories [--seed N] [--count N]."""

import argparse
import gc
import sys
import time
from collections import Counter

from survival.histories.stage import Stage
from tests.support.postgres import NOT_INSTALLED, find_programs, running_server


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m survival.histories", description="See docs/survival.md.")
    parser.add_argument(
        "--seed", type=int, default=0, help="the first history's seed; the next ones count up"
    )
    parser.add_argument("--count", type=int, default=200, help="how many histories to play")
    options = parser.parse_args()
    gc.set_threshold(200_000)  # As the target's own command does.
    began, failures = time.monotonic(), Counter[str]()
    with running_server(find_programs() or sys.exit(NOT_INSTALLED)) as server, Stage(server) as stage:
        for seed in range(options.seed, options.seed + options.count):
            if failure := stage.play(seed):
                failures[failure.rule] += 1
                print(failure, end="\n\n", flush=True)
    print("Drawn:", ", ".join(f"{what} {count:,}" for what, count in sorted(stage.counts.items())))
    print(
        f"{failures.total():,} of {options.count:,} histories broke a rule, in {time.monotonic() - began:.0f} s."
    )
    for rule, count in failures.most_common():
        print(f"{count:6,}  {rule}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
