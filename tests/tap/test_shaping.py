"""Selection, stream maps and BATCH, alone and together."""

import gzip
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tap_airship_rtds import run
from tests.tap.harness import ids, loads


def batch_config(folder: Path, compression: str = "gzip", **others) -> dict:
    return {
        "encoding": {"format": "jsonl", "compression": compression},
        "storage": {"root": folder.as_uri()},
    } | others


def batched(message: dict) -> list[dict]:
    [url] = message["manifest"]
    data = Path(urlsplit(url).path).read_bytes()
    lines = gzip.decompress(data) if message["encoding"]["compression"] == "gzip" else data
    return list(map(loads, lines.splitlines()))


def columns(result, stream: str = "events") -> set[str]:
    [schema] = (each["schema"] for each in result.of_type("SCHEMA") if each["stream"] == stream)
    return set(schema["properties"])


def test_deselected_columns_are_left_out(tap, sandbox):
    sandbox.events.generate(20)
    whole, gone = tap.run(), {"raw", "processed", "body_name"}
    result = tap.run(catalog=tap.catalog(without=gone))
    assert result.records == [{name: row[name] for name in row.keys() - gone} for row in whole.records]
    assert columns(result) == columns(whole) - gone
    assert result.state["bookmarks"]["events"]["last_event_at"] == whole.records[-1]["processed"]


@pytest.mark.parametrize("without", [(), {"raw", "body_name"}])
@pytest.mark.parametrize("maps", [{}, {"events": {"who": "named_user_id or None", "why": "body_reason"}}])
def test_omit_nulls_leaves_out_null_columns_and_nothing_else(tap, sandbox, without, maps):
    sandbox.events.generate(50)
    sandbox.events.add(body={"value": 0, "alerting": False, "source": "", "properties": {"kept": None}})
    whole, sparse = (
        tap.run(catalog=tap.catalog(without=without), stream_maps=maps, omit_nulls=omit)
        for omit in (False, True)
    )
    filled = [{name: value for name, value in row.items() if value is not None} for row in whole.records]
    assert sparse.records == filled != whole.records
    assert columns(sparse) == columns(whole)


def test_a_deselected_stream_is_not_requested(tap, sandbox):
    secret = {"master_secret": sandbox.credentials.master_secret}
    tap.run(catalog=tap.catalog(without={"events"}, **secret), **secret)
    assert {request.path for request in sandbox.requests} == {"/api/events/general"}


def test_a_selected_stream_without_its_credential_is_pointed_out(tap):
    both = tap.catalog(master_secret="unused-secret")
    assert "Skipping `compliance_events`, which needs `master_secret`" in tap.run(catalog=both).log


def test_a_catalog_that_selects_nothing_fails(tap):
    assert "selects no stream" in tap.fail(catalog=tap.catalog(without={"events"})).failure


def test_a_map_that_changes_nothing_gives_the_same_records_as_no_map(tap, sandbox):
    sandbox.events.generate(100)
    sandbox.events.add(body={"value": Decimal("0.12345678901234567890123"), "name": "\0"})
    assert tap.run(stream_maps={"events": {"id": "id"}}).records == tap.run().records


def test_maps_rename_filter_compute_and_copy(tap, sandbox):
    opened = sandbox.events.add(type="OPEN", device={"device_type": "IOS"})
    sent = sandbox.events.add(type="SEND")
    result = tap.run(
        stream_maps={
            "events": {
                "__alias__": "opens",
                "__filter__": "type == 'OPEN'",
                "os": "device_type.lower()",
                "raw": None,
            },
            "all_ids": {"__source__": "events", "id": "id", "__else__": None},
        }
    )
    [record] = result.records_of("opens")
    assert record["os"] == "ios" and set(record) == columns(result, "opens") and "raw" not in record
    assert result.records_of("all_ids") == [{"id": opened["id"]}, {"id": sent["id"]}]
    assert result.offset == sent["offset"]


def test_a_map_can_read_a_column_that_it_removes(tap, sandbox):
    sandbox.events.add(body={"mood": "fine"})
    [record] = tap.run(stream_maps={"events": {"raw": None, "mood": "raw['body']['mood']"}}).records
    assert record["mood"] == "fine" and "raw" not in record


def test_a_catalog_from_an_earlier_release_gets_only_the_columns_that_it_has(tap, sandbox):
    sandbox.events.add()
    catalog = tap.catalog()
    del catalog["streams"][0]["schema"]["properties"]["body_trimmed"]
    result = tap.run(catalog=catalog)
    assert set(result.records[0]) == columns(result) and "body_trimmed" not in columns(result)


@pytest.mark.parametrize(
    "maps", [{"events": None}, {"__else__": "__NULL__"}, {"__else__": None}, {"*": None}]
)
def test_maps_that_remove_every_stream_are_refused(tap, sandbox, maps):
    result = tap.fail(stream_maps=maps)
    assert "removes every selected stream" in result.failure
    assert not sandbox.requests and not result.messages


def test_maps_that_keep_only_a_deselected_stream_are_refused(tap, sandbox):
    secret = {"master_secret": sandbox.credentials.master_secret}
    catalog = tap.catalog(without={"compliance_events"}, **secret)
    assert "removes every" in tap.fail(catalog=catalog, stream_maps={"events": None}, **secret).failure


def test_a_stream_that_the_maps_remove_is_not_read_and_keeps_its_offset(tap, sandbox):
    secret = {"master_secret": sandbox.credentials.master_secret}
    first = tap.run(**secret)
    event, _ = sandbox.events.add(), sandbox.compliance.add()
    second = tap.run(first.state, stream_maps={"events": None}, **secret)
    assert (second.offset, len(second.records_of("compliance_events"))) == (first.offset, 1)
    assert ids(tap.run(second.state, **secret).records) == [event["id"]]


def test_a_connection_test_passes_over_a_removed_stream_but_not_over_all(tap, sandbox):
    secret = {"master_secret": sandbox.credentials.master_secret}
    assert tap.spawn("--test", stream_maps={"events": None}, **secret).finish().failure is None
    assert {request.path for request in sandbox.requests} == {"/api/events/general"}
    assert "removes every" in tap.spawn("--test", stream_maps={"*": None}, **secret).finish().failure


def test_a_null_else_leaves_only_the_streams_that_are_named(tap, sandbox):
    event = sandbox.events.add()
    safe = {"__source__": "events", "id": "id", "__else__": None}
    result = tap.run(stream_maps={"safe": safe, "__else__": None})
    assert {message["stream"] for message in result.messages if "stream" in message} == {"safe"}
    assert (result.records_of("safe"), result.offset) == ([{"id": event["id"]}], event["offset"])


@pytest.mark.parametrize(
    "maps",
    [
        ["events"],
        {"__else__": {}},
        {"__other__": None},
        {"copy": {"__source__": None}},
        {"copy": {"__source__": "events", "__alias__": "other"}},
        *({"events": rules} for rules in ("keep", 1, ["id"])),
        *({"events": {"__alias__": name}} for name in (None, "", " ", "1", "None", "''", "1/0", "a b", 1)),
        *({"events": {"x": rule}} for rule in ("", "a = 1", "1; 2", "\0", "-" * 9999 + "1", 1, [], {})),
        *({"events": {"__filter__": rule}} for rule in ("", "type ==", "pass", True)),
        *({"events": {"__key_properties__": keys}} for keys in ("id", [None], ["nope"])),
        {"events": {"__filtre__": "type == 'OPEN'"}},
        {"events": {"__else__": "keep"}},
        {"events": {"__else__": None, "__key_properties__": []}},
    ],
    ids=lambda maps: ascii(maps)[:60],
)
def test_a_malformed_map_is_one_message_before_any_output(tap, sandbox, maps):
    result = tap.fail(stream_maps=maps)
    assert "`stream_maps" in result.failure
    assert not sandbox.requests and not result.messages


def test_flattening_keeps_records_true_to_their_schema(tap, sandbox):
    event = sandbox.events.add(body={"properties": {"sku": "a"}})
    result = tap.run(flattening_enabled=True, flattening_max_depth=2)
    [record] = result.records
    assert set(record) == columns(result)
    assert loads(record["raw"]) == event


def test_a_map_that_fails_names_the_event_and_saves_no_state_past_it(tap, sandbox):
    event = sandbox.events.add()
    result = tap.fail(stream_maps={"events": {"total": "body_value + 1"}})
    assert event["id"] in result.failure
    assert not result.of_type("STATE")


@pytest.mark.parametrize("compression", ["gzip", "none"])
def test_batches_hold_the_same_records(tap, sandbox, tmp_path, compression):
    sandbox.events.generate(250)
    result = tap.run(batch_config=batch_config(tmp_path / "new", compression, batch_size=100))
    files = list(map(batched, result.of_type("BATCH")))
    assert list(map(len, files)) == [100, 100, 50]
    assert [record for file in files for record in file] == tap.run().records
    assert (result.records, result.metric("record_count"), result.metric("batch_count")) == ([], 250, 3)


def test_selection_maps_and_batches_work_together(tap, sandbox, tmp_path):
    sandbox.events.generate(100)
    settings = {
        "catalog": tap.catalog(without={"raw"}),
        "stream_maps": {
            "events": {"__filter__": "type == 'SEND'", "named_user_id": "md5(named_user_id or '')"},
            "copy": {"__source__": "events"},
        },
    }
    plain, result = tap.run(**settings), tap.run(batch_config=batch_config(tmp_path), **settings)
    files = {message["stream"]: batched(message) for message in result.of_type("BATCH")}
    assert files == {"events": plain.records, "copy": plain.records_of("copy")}
    assert 0 < len(files["events"]) < len(files["copy"]) and "raw" not in files["copy"][0]


def test_state_never_runs_ahead_of_the_batches(tap, sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "STATE_EVERY_SECONDS", 0)
    sandbox.events.generate(1200)
    written = [{"offset": None}]
    for message in tap.run(batch_config=batch_config(tmp_path)).messages:
        if message["type"] == "BATCH":
            written += batched(message)
        elif message["type"] == "STATE":
            assert (
                message["value"]["bookmarks"]["events"].get("replication_key_value") == written[-1]["offset"]
            )
    assert ids(written[1:]) == ids(sandbox.events.all())


def test_storage_that_cannot_be_written_fails_without_state(tap, sandbox, tmp_path):
    sandbox.events.add()
    (tmp_path / "file").touch()
    result = tap.fail(batch_config=batch_config(tmp_path / "file" / "folder"))
    assert "Cannot write a batch file" in result.failure
    assert not result.of_type("STATE")
