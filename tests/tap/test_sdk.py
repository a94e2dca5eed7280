"""The SDK's standard tap tests, and the parts of the SDK that the tap leans on."""

import hashlib
import inspect
import textwrap

import pytest
from singer_sdk import Stream, Tap
from singer_sdk.testing import SuiteConfig, TapTestRunner, suites

from tap_airship_rtds.tap import TapAirshipRTDS
from tests.tap.test_rows import FULL_EVENT


@pytest.fixture
def runner(tap, sandbox):
    for log, count in ((sandbox.events, 60), (sandbox.compliance, 9)):
        log.add(FULL_EVENT)
        log.generate(count)
    config = tap.config(master_secret=sandbox.credentials.master_secret, follow=True)
    runner = TapTestRunner(TapAirshipRTDS, config, SuiteConfig(max_records_limit=50))
    runner.sync_all()
    return runner


def run_standard(test, runner, **subject):
    test().run(config=runner.suite_config, resource=None, runner=runner, **subject)


@pytest.mark.parametrize("test", suites.tap_tests.tests, ids=lambda test: test.name)
def test_standard_tap_tests(runner, test):
    run_standard(test, runner)


@pytest.mark.parametrize("test", suites.tap_stream_tests.tests, ids=lambda test: test.name)
def test_standard_stream_tests(runner, test):
    for stream in runner.new_tap().streams.values():
        run_standard(test, runner, stream=stream)


@pytest.mark.parametrize("test", suites.tap_stream_attribute_tests.tests, ids=lambda test: test.name)
def test_standard_attribute_tests(runner, test):
    for stream in runner.new_tap().streams.values():
        columns = [
            name for name, rule in stream.schema["properties"].items() if test.evaluate(stream, name, rule)
        ]
        assert columns
        for name in columns:
            run_standard(test, runner, stream=stream, attribute_name=name)


def test_a_dry_run_stops_at_its_limit_or_the_head_even_with_follow(runner):
    assert {name: len(records) for name, records in runner.records.items()} == {
        "events": 50,
        "compliance_events": 10,
    }


def test_discovery_needs_no_settings():
    streams = TapAirshipRTDS(validate_config=False).streams
    assert list(streams) == ["compliance_events", "events"]
    assert all(stream.is_sorted and not stream.check_sorted for stream in streams.values())


@pytest.mark.parametrize(
    ("method", "digest"),
    [
        (Tap.sync_all, "aaaa3fe96137"),
        (Tap._handle_termination, "2fbd1f34fdfd"),
        (Tap._setup_signal_handlers, "c42c8b1d9beb"),
        (Stream.sync, "744151563845"),
        (Stream._write_schema_message, "3f4c5f98cacf"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_what_the_tap_replaces_or_calls_in_private_has_not_changed(method, digest):
    """If this fails, read the SDK's new code beside tap_airship_rtds/sdk.py, then update the digest."""
    source = textwrap.dedent(inspect.getsource(method))
    assert hashlib.sha256(source.encode()).hexdigest()[:12] == digest
