"""The thread that reads the input."""

import json
import os
import subprocess

from target_airship.input.blocks import blocks
from tests.target.harness import COMMAND


def test_a_run_that_stopped_reading_takes_nothing_from_the_next_runs_input(tmp_path):
    """As when one process runs the target twice, and the second input gets the first one's descriptor."""
    (path := tmp_path / "rows").write_text("the next run's rows")
    readable, writable = os.pipe()
    with os.fdopen(readable) as first, path.open() as second:
        abandoned = blocks(first)
        assert next(abandoned) == b""
        os.dup2(second.fileno(), readable)
        os.write(writable, b"its own")
        os.close(writable)
        assert b"".join(abandoned) == b"its own"
        assert second.read() == "the next run's rows"


def test_a_closed_standard_input_is_named(target, tmp_path):
    (config := tmp_path / "config.json").write_text(json.dumps(target.config({"type": "named_users"})))
    done = subprocess.run(
        ["sh", "-c", '"$0" --config "$1" <&-', COMMAND, config], capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "Standard input is closed" in done.stderr
