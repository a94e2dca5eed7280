"""Rows go to the sandbox, change, set off a push and come back as events. Started by scripts/demo."""

import json
import os
import signal
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from airship_sandbox import Sandbox
from airship_sandbox.state.project import WELCOME_TEMPLATE

CUSTOMERS = 200
SYNCS = [
    {"name": "profiles", "type": "named_users", "attributes": ["first_name", "plan"]},
    {
        "name": "gold_tag",
        "type": "tags",
        "mode": "mirror",
        "where": {"plan": "gold"},
        "values": {"group": "loyalty", "tags": ["gold"]},
    },
    {
        "name": "welcome",
        "type": "templated_push",
        "values": {"template_id": WELCOME_TEMPLATE},
        "personalization": ["first_name"],
    },
]
OUTCOMES = ("sent", "removed", "unchanged", "skipped", "rejected", "in_doubt", "unsent")


class Demo:
    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self.sandbox, self.folder = sandbox, folder
        keys = sandbox.credentials
        project = {"api_url": sandbox.url, "app_key": keys.app_key}
        target = {"master_secret": keys.master_secret, "syncs": SYNCS}
        files = {"ledger_url": "sqlite:///ledger.db", "report_path": "report.json"}
        (folder / "target.json").write_text(json.dumps(project | target | files))
        (folder / "tap.json").write_text(json.dumps(project | {"access_token": keys.rtds_token}))

    def tell(self) -> None:
        people = [("ann", "Ann", "gold"), ("bob", "Bob", "free")]
        others = islice(zip(cycle(["Ida", "Max", "Lea"]), cycle(["gold", "free"])), CUSTOMERS - len(people))
        people += [(f"user-{number}", name, plan) for number, (name, plan) in enumerate(others)]

        print(f"1. {len(people)} customers sync to a local Airship. A first run welcomes nobody.")
        self.sync(people, "--allow-first-run")
        self.show_user("ann")

        print("\n2. Ann leaves the gold plan and Zoe signs up. Only that is sent.")
        self.sync([("ann", "Ann", "free"), *people[1:], ("zoe", "Zoe", "free")])
        self.show_user("ann")

        print("\n3. The push reaches the one new customer.")
        for push in self.sandbox.deliveries:
            print(f'   {push.named_user_id} ({push.device_type}): "{push.title}: {push.body}"')

        print("\n4. Its events come back through the tap.")
        messages = map(json.loads, self.run(["tap-airship-rtds", "--config", "tap.json"]).splitlines())
        for event in (message["record"] for message in messages if message["type"] == "RECORD"):
            print(
                f"   {event['type']:<10} push {event['body_push_id']}  {event['named_user_id'] or ''}".rstrip()
            )

    def sync(self, people: list[tuple[str, str, str]], *flags: str) -> None:
        columns = ("named_user_id", "first_name", "plan", "_row_count")
        rows = (dict(zip(columns, (*person, len(people)), strict=True)) for person in people)
        self.run(["target-airship", "--config", "target.json", *flags], "\n".join(map(json.dumps, rows)))
        for sync in json.loads((self.folder / "report.json").read_text())["syncs"]:
            counts = ", ".join(f"{name} {sync[name]}" for name in OUTCOMES if sync[name] or name == "sent")
            print(f"   {sync['name']:<9} {sync['type']:<15} {counts}")

    def show_user(self, name: str) -> None:
        user = self.sandbox.named_users[name]
        attributes = " ".join(f"{key}={value}" for key, value in user.attributes.items())
        tags = ",".join(sorted(user.tags.get("loyalty", ()))) or "none"
        print(f"   Airship has {name}: {attributes} tags={tags}, after {len(self.sandbox.requests)} requests")
        self.sandbox.traffic.clear()

    def run(self, command: list[str], rows: str = "") -> str:
        print(f"   $ {' '.join(command)}{' < customers.jsonl' if rows else ''}", flush=True)
        (model := self.folder / "customers.jsonl").write_text(rows)
        with model.open() as stdin:
            done = subprocess.run(
                [Path(sys.executable).with_name(command[0]), *command[1:]],
                cwd=self.folder,
                env=os.environ | {"TMPDIR": str(self.folder)},  # An interrupted run leaves nothing elsewhere.
                stdin=stdin,
                capture_output=True,
                text=True,
            )
        if done.returncode:
            sys.exit(f"{command[0]} failed:\n{done.stderr}")
        return done.stdout


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with TemporaryDirectory(prefix="airship-demo-") as folder, Sandbox() as sandbox:
        Demo(sandbox, Path(folder)).tell()


if __name__ == "__main__":
    main()
