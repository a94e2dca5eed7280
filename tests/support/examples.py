"""Hypothesis tries the same examples in every run, on any machine, unless FUZZ_EFFORT asks for a search."""

import os

from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))


def configure() -> None:
    settings.register_profile(
        "ours", derandomize=EFFORT == 1, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    settings.load_profile("ours")
    if EFFORT == 1:
        # Even derandomized, it draws on the literals of whichever modules are imported. No setting stops that.
        assert providers._get_local_constants, "Hypothesis has changed."
        none = providers._local_constants
        providers._get_local_constants = lambda: none
