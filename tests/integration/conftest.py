import pytest

from tests.support import meltano as real
from tests.support.meltano import ROOT, Project


@pytest.fixture(scope="session")
def blank_project(tmp_path_factory) -> Project:
    """Holds a system database with no run in it, for other projects to copy."""
    if not real.is_installed():
        pytest.skip(real.NOT_INSTALLED)
    project = Project.like(ROOT, tmp_path_factory.mktemp("blank"))
    project.succeed("state", "list")
    return project


@pytest.fixture
def connected(blank_project, sandbox, postgres):
    """Points a project's plugins at this test's sandbox and database, by environment variables."""

    def connect(project: Project) -> Project:
        keys = sandbox.credentials
        project.borrow_system_database(blank_project)
        project.env |= {
            "TAP_AIRSHIP_RTDS_API_URL": sandbox.url,
            "TAP_AIRSHIP_RTDS_APP_KEY": keys.app_key,
            "TAP_AIRSHIP_RTDS_ACCESS_TOKEN": keys.rtds_token,
            "TARGET_AIRSHIP_API_URL": sandbox.url,
            "TARGET_AIRSHIP_APP_KEY": keys.app_key,
            "TARGET_AIRSHIP_MASTER_SECRET": keys.master_secret,
            "TAP_POSTGRES_SQLALCHEMY_URL": postgres.url,
            "TARGET_POSTGRES_SQLALCHEMY_URL": postgres.url,
        }
        return project

    return connect


@pytest.fixture
def meltano(connected, tmp_path) -> Project:
    """A copy of this repository's own Meltano project."""
    return connected(Project.like(ROOT, tmp_path / "project"))
