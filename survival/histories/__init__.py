"""Random histories of ordinary operations, judged by what Airship ends up with: `python -m survival.histories`."""
