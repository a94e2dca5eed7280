"""The tap's largest REST streams at two sizes, to show that memory does not grow with the audience."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from airship_sandbox import Sandbox
from benchmarks.measure import Comparison, Job, installed, json_file

SIZES = (100_000, 1_000_000)
"""Named users, each with one channel."""


def comparisons(rows: int, folder: Path) -> Iterator[Comparison]:
    with Sandbox(keep_history=False) as airship:
        for number in range(rows):
            channel = airship.audience.add_channel("ios", named_user_id=f"user-{number}")
            user = airship.named_users[f"user-{number}"]
            user.attributes = {"first_name": f"Name {number}", "city": "Oslo", "points": number}
            user.tags = channel.tags = {"interests": {"cats", "hiking"}}
        keys = airship.credentials
        config = {"api_url": airship.url, "app_key": keys.app_key}
        config |= {"client_id": keys.client_id, "client_secret": keys.client_secret}
        for stream in ("named_users", "channels"):
            path = json_file(folder / f"{stream}.json", config | {"rest_streams": [stream]})
            command = [installed("tap-airship-rtds"), "--config", path]
            yield Comparison(
                stream, [Job("tap-airship-rtds", command, check=partial(_check_count, rows), most_mb=200)]
            )


def _check_count(rows: int, log: str) -> None:
    if f"Read {rows:,} records" not in log:
        raise RuntimeError(f"Did not read all {rows:,} records:\n{log}")
