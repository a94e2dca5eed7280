"""Times whole processes beside their baselines: `python -m benchmarks [names] [--rows N]`.

A suite is a module listed in `__main__.SUITES`. Its `comparisons(rows, folder)` sets up whatever it needs
and yields `measure.Comparison`s, each of which is timed before the next is asked for.
"""
