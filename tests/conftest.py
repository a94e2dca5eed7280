import gc
from collections.abc import Iterator

import pytest

from airship_sandbox import Sandbox
from airship_sandbox.traffic import Request
from tests.support import examples, openapi
from tests.support.postgres import NOT_INSTALLED, Database, find_programs, running_server


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--no-skips", action="store_true", help="Fail the run if any test is skipped.")


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("no_skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips does not allow.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "off_spec: sends the sandbox requests that are wrong on purpose")
    examples.configure()


def pytest_collection_finish() -> None:
    """Spare the collector from walking all that is imported, again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_report_header() -> list[str]:
    return [] if openapi.specs_are_present() else [openapi.WITHOUT_SPECS]


@pytest.fixture
def sandbox(request: pytest.FixtureRequest) -> Iterator[Sandbox]:
    """A running sandbox. Afterwards, what it was sent is checked against Airship's OpenAPI files."""
    received: list[Request] = []  # Apart from the sandbox's own log, which a test may clear.
    with Sandbox() as sandbox:
        sandbox.traffic.listeners.append(received.append)
        yield sandbox
    if request.node.get_closest_marker("off_spec") or not openapi.specs_are_present():
        return
    if problems := openapi.problems(received):
        advice = "If that is on purpose, mark the test with @pytest.mark.off_spec."
        pytest.fail("\n".join(["Requests depart from Airship's specs:", *problems, advice]), pytrace=False)


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[Database]:
    """This pytest process's own PostgreSQL server."""
    programs = find_programs() or pytest.skip(NOT_INSTALLED)
    with running_server(programs) as server:
        yield server


@pytest.fixture
def postgres(postgres_server: Database) -> Iterator[Database]:
    """A fresh, empty database."""
    with postgres_server.fresh_database() as database:
        yield database


@pytest.fixture(params=["sqlite", "postgresql"])
def on_both(request, target):
    """The folder's own `target`, with its ledger in each database in turn."""
    if request.param == "postgresql":
        target.ledger_url = request.getfixturevalue("postgres").url
    return target
