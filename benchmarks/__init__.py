"""Times whole processes beside their baselines: `python -m benchmarks [names] [--rows N]`.

A suite is a module listed in `__main__.SUITES`. For each of its `SIZES`, `comparisons(rows, folder)` sets up
what it needs and yields `measure.Comparison`s, each of which is timed before the next is asked for.
A figure that is not a process's time is yielded as a sentence.
"""
