"""`stopwatch.py REPORT COMMAND...` writes a command's seconds, CPU seconds and peak megabytes to REPORT.

It is a process of its own, and a small one, because a child's peak memory starts at its parent's.
"""

import os
import sys
import time

_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def main(report: str, *command: str) -> int:
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    figures = time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MAXRSS_PER_MB
    with open(report, "w") as file:  # noqa: PTH123
        print(*figures, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
