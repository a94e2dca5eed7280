"""HTTP chunks, however the network splits them, in the clear and over TLS."""

import zlib
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import replay
from benchmarks.replay import framed
from tap_airship_rtds import reader
from tap_airship_rtds.body import Dechunker
from tests.support.waiting import wait_until
from tests.tap.harness import ids, loads

pieces = st.lists(st.sampled_from([b"\r\n", b"\n", b"0", b"a" * 20, b"0\r\n\r\n"]), min_size=1).map(b"".join)
headers = st.sampled_from([b"%x", b"%X", b"00%x", b"%x;name=value", b"%x "])
LINES = [b'{"id":"%d","offset":"%d"}\n' % (number, number) for number in range(3)]


@given(st.lists(st.tuples(headers, pieces)), st.lists(st.integers(0, 400)))
def test_any_split_gives_the_same_bytes(chunks, cuts):
    wire = b"".join(header % len(data) + b"\r\n%b\r\n" % data for header, data in chunks) + b"0\r\n"
    dechunker, carried = Dechunker(), b""
    for start, end in pairwise([0, *sorted(cut for cut in cuts if cut < len(wire)), None]):
        assert not dechunker.ended
        carried += dechunker.feed(wire[start:end])
        assert not dechunker.is_malformed
    assert dechunker.ended and carried == b"".join(data for _, data in chunks)


@pytest.mark.parametrize(
    "rest", [b"\r\n-5\r\nabcde", b"\r\n0x5\r\nabcde", b"too long\r\n1\r\nb\r\n", b"\r\n" + b"1" * 5000]
)
def test_nothing_is_taken_from_a_malformed_chunk_on(rest):
    dechunker = Dechunker()
    assert (dechunker.feed(b"1\r\na" + rest), dechunker.is_malformed) == (b"a", True)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    certificate = replay.make_certificate(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    return lambda recording, encoding="identity", tls=False: replay.serving(
        recording, encoding, certificate if tls else None
    )


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize(
    ("chunk_bytes", "encoding"), [(100, "identity"), (2**20, "identity"), (1024, "gzip")]
)
def test_every_event_arrives_although_the_stream_stays_open(
    tap, sandbox, serve, tmp_path, chunk_bytes, encoding, tls
):
    sandbox.events.generate(600)
    (events := tmp_path / "events").write_bytes(b"".join(sandbox.events.page(0, 600).lines))
    recording = replay.frame(events, tmp_path / "recording", chunk_bytes, gzipped=encoding == "gzip")
    with serve(recording, encoding, tls) as url:
        records = tap.run(api_url=url, max_events_per_run=600, omit_nulls=True).records
    assert [record["raw"] for record in records] == list(map(loads, events.read_bytes().splitlines()))


def test_small_chunks_that_have_arrived_are_handled_together(tap, tmp_path, monkeypatch):
    blocks, on_chunk = [], reader.Reader._on_chunk
    monkeypatch.setattr(
        reader.Reader, "_on_chunk", lambda self, data: (blocks.append(data), on_chunk(self, data))
    )
    (recording := tmp_path / "recording").write_bytes(
        b"".join(framed(bytes([byte])) for byte in b"".join(LINES))
    )
    with replay.serving(recording) as url:
        tap.run(api_url=url, max_events_per_run=3)
    assert blocks == [b"".join(LINES)]


def test_the_events_before_a_malformed_chunk_are_kept_and_the_tap_reconnects(
    tap, tmp_path, meanwhile, caplog
):
    (recording := tmp_path / "recording").write_bytes(framed(LINES[0]) + b"junk\r\n" + framed(LINES[1]))
    meanwhile(lambda: wait_until(lambda: "an HTTP chunk is malformed" in caplog.text))
    with replay.serving(recording) as url:
        result = tap.run(api_url=url)
    assert (ids(result.records), result.offset) == (["0"], "0")


def test_a_body_that_is_not_in_chunks_is_read_too(tap, sandbox):
    headers = {"Content-Type": "application/vnd.urbanairship+x-ndjson; version=3;"}
    sandbox.faults.add(status=200, body=b"".join(LINES).decode(), headers=headers)
    assert ids(tap.run(max_events_per_run=3).records) == ["0", "1", "2"]


def test_gzip_in_several_members_is_read_whole(tap, tmp_path):
    (recording := tmp_path / "recording").write_bytes(
        b"".join(framed(zlib.compress(line, wbits=31)) for line in LINES)
    )
    with replay.serving(recording, "gzip") as url:
        assert ids(tap.run(api_url=url, max_events_per_run=3).records) == ["0", "1", "2"]
