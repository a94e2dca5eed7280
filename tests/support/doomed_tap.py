"""The real tap-postgres, which meets the fate in $FATE after its 50th record. Runs in its environment."""

import itertools
import os
import signal
import sys
from pathlib import Path

from tap_postgres.tap import TapPostgres

write_message = TapPostgres.write_message
records = itertools.count(1)


def meet(fate):
    if fate == "crash":
        raise ConnectionError("the database went away")
    if fate == "stall":
        Path("stalled").touch()
        signal.pause()
    else:
        signal.raise_signal(signal.Signals[fate])


def write_until_doomed(tap, message):
    write_message(tap, message)
    if message.type == "RECORD" and next(records) == 50 and "FATE" in os.environ:
        sys.stdout.flush()
        meet(os.environ["FATE"])


TapPostgres.write_message = write_until_doomed
TapPostgres.cli()
