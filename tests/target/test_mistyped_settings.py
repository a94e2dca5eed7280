"""Slips in giving settings are named, and nothing is sent."""

import json
import os
import subprocess

import pytest

from tests.target.harness import COMMAND, singer, users

PROFILES = {"type": "named_users", "attributes": ["city"]}


@pytest.fixture
def refusal(target, sandbox, tmp_path):
    def start(*flags, env=None, encoding="utf-8", **settings):
        text = json.dumps(target.config(PROFILES, **settings), ensure_ascii=False)
        (tmp_path / "config.json").write_text(text, encoding=encoding)
        done = subprocess.run(
            [COMMAND, "--config", "config.json", *flags],
            input=singer(users(1, city="Oslo")),
            env=os.environ | (env or {}),
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, list(sandbox.requests), "Traceback" in done.stderr) == (1, [], False)
        return done.stderr

    return start


def test_a_dry_run_that_is_asked_for_in_an_environment_that_is_not_read(refusal):
    assert "--config ENV" in refusal(env={"TARGET_AIRSHIP_DRY_RUN": "true"})


def test_a_variable_with_two_letters_swapped(refusal):
    assert "mean TARGET_AIRSHIP_RESYNC?" in refusal("--config", "ENV", env={"TARGET_AIRSHIP_RESYCN": "true"})


@pytest.mark.parametrize(
    ("encoding", "message"), [("utf-16", ".env is not UTF-8"), ("utf-8-sig", "`region`")]
)
def test_an_env_file_as_windows_saves_it(refusal, tmp_path, encoding, message):
    (tmp_path / ".env").write_text("TARGET_AIRSHIP_REGION=mars\r\n", encoding=encoding)
    assert message in refusal("--config", "ENV")


def test_a_config_file_in_a_windows_code_page(refusal):
    assert "config.json is not UTF-8" in refusal(encoding="cp1252", plan_path="zoë.jsonl")


def test_a_file_name_in_place_of_the_ledgers_url(refusal):
    assert "`ledger_url` must look like sqlite:///path/to/ledger.db" in refusal(ledger_url="ledger.db")
