"""The project as its users get it: installed, far from this checkout. These tests need a package index."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.docs.manual import blocks, section
from tests.support.meltano import ROOT, Project, environment

pytestmark = pytest.mark.xdist_group("installing")

UV = Path(sys.executable).with_name("uv")
PACKAGES = ("airship_client", "airship_plugin", "airship_sandbox", "tap_airship_rtds", "target_airship")


def run(*command, cwd, text_in=""):
    env = environment(cwd)
    env.pop("PYTHONPATH", None)
    result = subprocess.run(command, cwd=cwd, env=env, input=text_in, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    copy = tmp_path_factory.mktemp("work") / "airship-singer"
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    for name in (name for name in names if (ROOT / name).is_file()):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message=Everything"]):
        run("git", *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    """Built from the source distribution, which must therefore be whole too."""
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--python", sys.executable, "--out-dir", folder, checkout, cwd=folder)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_module_and_the_schemas_and_nothing_else(checkout, wheel):
    sources = (path for package in PACKAGES for path in (checkout / package).rglob("*") if path.is_file())
    expected = {str(path.relative_to(checkout)) for path in sources}
    expected |= {f"tap_airship_rtds/schemas/{path.name}" for path in (checkout / "schemas").iterdir()}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def install_as_the_readme_says(checkout, home):
    *commands, serve = blocks(section("README.md", "Quick start"), "sh")[0].splitlines()
    assert serve == "airship-sandbox serve"
    script = "\n".join([*commands, "command -v airship-sandbox"]).replace("~", str(home))
    return Path(run("bash", "-ec", script, cwd=checkout).splitlines()[-1]).parent


def install_from_git(checkout, home):
    run(UV, "venv", "--python", sys.executable, "env", cwd=home)
    run(
        UV,
        "pip",
        "install",
        "--python",
        "env",
        f"airship-singer[sandbox] @ git+{checkout.as_uri()}",
        cwd=home,
    )
    return home / "env/bin"


@pytest.mark.parametrize("install", [install_as_the_readme_says, install_from_git])
def test_all_three_commands_run(install, checkout, tmp_path):
    programs = install(checkout, tmp_path)
    assert programs.is_relative_to(tmp_path)

    def connector(name, text_in="", **settings):
        common = {"api_url": served["api_url"], "app_key": served["app_key"]}
        (tmp_path / "config.json").write_text(json.dumps(common | settings))
        return run(programs / name, "--config=config.json", cwd=tmp_path, text_in=text_in)

    serve = [programs / "airship-sandbox", "serve", "--port=0", "--json", "--keepalive=0.1"]
    with subprocess.Popen(serve, cwd=tmp_path, stdout=subprocess.PIPE) as sandbox:
        try:
            served = json.loads(sandbox.stdout.readline())
            connector(
                "target-airship",
                '{"named_user_id": "ann", "event_name": "installed"}',
                access_token=served["all_access_token"],
                ledger_url="sqlite:///ledger.db",
                syncs=[{"stream": "custom_events", "mode": "stream"}],
            )
            messages = connector("tap-airship-rtds", access_token=served["rtds_token"]).splitlines()
        finally:
            sandbox.kill()
    records = [message["record"] for message in map(json.loads, messages) if message["type"] == "RECORD"]
    assert [(record["named_user_id"], record["body_name"]) for record in records] == [("ann", "installed")]


def test_a_user_adds_both_plugins_to_their_own_meltano_project(checkout, connected, sandbox):
    bare = {"default_environment": "dev", "environments": [{"name": "dev"}]}
    project = connected(Project(checkout.parent / "theirs", bare))
    for plugin in ("tap-airship-rtds", "target-airship"):
        project.succeed("add", plugin, "--from-ref", f"../airship-singer/plugins/{plugin}.yml")

    sandbox.events.add(type="OPEN", user={"named_user_id": "ann"})
    sandbox.events.add(type="CLOSE", user={"named_user_id": "bob"})
    sync = {
        "stream": "events",
        "type": "tags",
        "mode": "upsert",
        "values": {"group": "crm", "tags": ["seen"]},
    }
    project.env |= {  # A setting of each kind.
        "TAP_AIRSHIP_RTDS_REGION": "EU",
        "TAP_AIRSHIP_RTDS_START_POSITION": "earliest",
        "TAP_AIRSHIP_RTDS_EVENT_TYPES": '["OPEN"]',
        "TAP_AIRSHIP_RTDS_MAX_POLL_SECONDS": "99.5",
        "TAP_AIRSHIP_RTDS_FOLLOW": "false",
        "TARGET_AIRSHIP_CONCURRENCY": "2",
        "TARGET_AIRSHIP_MAX_REJECTED_PERCENT": "0.5",
        "TARGET_AIRSHIP_STREAM_MAPS": '{"events": {"named_user_id": "named_user_id.upper()"}}',
        "TARGET_AIRSHIP_SYNCS": json.dumps([sync]),
    }
    project.succeed("run", "tap-airship-rtds", "target-airship")
    assert {name: user.tags for name, user in sandbox.named_users.items()} == {"ANN": {"crm": {"seen"}}}
