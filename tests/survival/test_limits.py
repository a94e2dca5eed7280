"""Input that would exhaust memory or never end is refused, by a process that has little memory to spare."""

import gzip
import json
from itertools import chain, repeat

import pytest

from survival import processes
from survival.inside import Conditions
from target_airship.input.objects import Objects

MIB = 2**20
CAPPED = Conditions(spare_memory=450 * MIB)
SCHEMA = {"type": "SCHEMA", "stream": "rows", "schema": {"properties": {"named_user_id": {}, "plan": {}}}}

ENDLESS = {
    "text": (b'{"plan": "', b"x", "more than 32 MiB"),
    "numbers": (b'{"plan": [', b"1.5,", "more than 32 MiB"),
    "objects": (b'{"plan": [', b"{},", "more than 32 MiB"),
    "numbers after a NaN": (b'{"plan": [NaN,', b"1.5,", "more than 32 MiB"),
    "short texts": (b'{"plan": [', b'"a",', "more than 32 MiB"),
    "numbers, one a line": (b'{\n"plan": [', b"1.5,\n", "more than 32 MiB"),
    "digits": (b'{"plan": ', b"1", "more than 32 MiB"),
    "blanks in a record": (b'{"plan": ', b" ", "more than 32 MiB"),
    "blanks": (b"", b" ", "2 MiB without a record"),
    "newlines": (b"", b"\n", "2 MiB without a record"),
    "empty arrays": (b"", b"[]", "2 MiB without a record"),
    "commas": (b"[", b",", "2 MiB without a record"),
    "zeros": (b"", b"\0", "is not a JSON object"),
    "nested arrays": (b'{"plan": ', b"[", "100 levels deep"),
    "nested objects": (b"", b'{"plan":', "100 levels deep"),
}


@pytest.fixture
def refusal(sandbox, tmp_path):
    def run(given):
        config = {
            "api_url": sandbox.url,
            "app_key": sandbox.credentials.app_key,
            "access_token": sandbox.credentials.all_access_token,
            "syncs": [{"stream": "rows", "type": "named_users", "attributes": ["plan"]}],
        }
        ending = processes.run("target", tmp_path, config, given=given, conditions=CAPPED)
        assert "Traceback" not in ending.stderr
        assert (ending.code, ending.stdout, sandbox.requests) == (1, b"", [])
        return ending.stderr.splitlines()[-1]

    return run


@pytest.mark.parametrize("kind", ENDLESS)
def test_input_without_end_is_refused(refusal, kind):
    start, filling, complaint = ENDLESS[kind]
    assert complaint in refusal(chain([start], repeat(filling * 2**16)))


@pytest.mark.parametrize("kind", ["text", "blanks", "newlines", "zeros", "nested objects"])
def test_a_gzip_bomb_in_a_batch_file_is_refused(refusal, tmp_path, kind):
    start, filling, complaint = ENDLESS[kind]
    bomb = tmp_path / "bomb.json.gz"
    bomb.write_bytes(gzip.compress(start) + gzip.compress(filling * MIB) * 10_000)  # At least 10 GB.
    encoding = {"format": "jsonl", "compression": "gzip"}
    batch = {"type": "BATCH", "stream": "rows", "encoding": encoding, "manifest": [bomb.as_uri()]}
    message = refusal(json.dumps(each).encode() + b"\n" for each in (SCHEMA, batch))
    assert complaint in message
    assert "bomb.json.gz" in message


@pytest.mark.parametrize("depth", [101, 900, 100_000])
def test_a_whole_record_that_is_too_deep_is_refused(refusal, depth):
    assert "100 levels deep" in refusal([b'{"plan": ' + b"[" * depth + b"]" * depth + b"}\n"])


def test_a_long_line_within_the_limit_is_read_whatever_its_text_holds():
    rows = [{"plan": '}]\\"[{' * 400_000, "more": [{}]}, {"plan": "next"}]
    data, objects = json.dumps(rows).encode(), Objects()
    blocks = [data[start : start + 100_001] for start in range(0, len(data), 100_001)]
    assert [row for block in (*blocks, b"") for row in objects.feed(block)] == rows
