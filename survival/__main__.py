"""The command: python -m survival [--seed N] [--runs N] [--soak-minutes N]."""

import argparse
import sys

from survival import Broken, soak
from survival.campaign import Campaign
from tests.support.postgres import NOT_INSTALLED, find_programs, running_server


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m survival", description="See docs/survival.md.")
    parser.add_argument("--seed", type=int, default=0, help="the first trial's seed; the next ones count up")
    parser.add_argument("--runs", type=int, default=1000, help="go on until a fault has landed in this many")
    parser.add_argument("--soak-minutes", type=float, default=0, help="then keep a pipeline under load")
    parser.add_argument("--soak-rate", type=int, default=400, help="its events a second")
    options = parser.parse_args()
    survived = not options.runs or _strike(options.seed, options.runs)
    soaked = not options.soak_minutes or _soak(options.soak_minutes * 60, options.soak_rate)
    return 0 if survived and soaked else 1


def _strike(seed: int, runs: int) -> bool:
    with running_server(find_programs() or sys.exit(NOT_INSTALLED)) as server:
        campaign = Campaign(server)
        while campaign.score.landed < runs and len(campaign.score.failures) < runs:
            if failure := campaign.play(seed + campaign.score.trials):
                print(failure, end="\n\n", flush=True)
    print(campaign.score)
    return not campaign.score.failures


def _soak(seconds: float, rate: int) -> bool:
    try:
        samples = soak.soak(seconds, rate)
        print(soak.table(samples))
        soak.judge(samples)
    except Broken as broken:
        print(f"BROKEN (soak): {broken}")
        return False
    return True


if __name__ == "__main__":
    sys.exit(main())
