"""Syncs and steps that these tests share."""

import json
import threading

import sqlalchemy as sa

from target_airship.configure import locate
from target_airship.ledger import tables
from tests.support.waiting import wait_until
from tests.target.harness import TEMPLATE

VIP = {"name": "vip", "type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
PROFILES = {"name": "profiles", "type": "named_users", "attributes": "all"}
SCORES = {"name": "scores", "type": "attribute_list", "attributes": ["points"], "changed_only": True}
NEWS = {
    "name": "news",
    "type": "subscription_lists",
    "mode": "mirror",
    "values": {"lists": ["newsletter"], "scopes": ["email"]},
}
WELCOME = {
    "name": "welcome",
    "type": "templated_push",
    "initial": "send",
    "key": ["named_user_id"],
    "values": {"template_id": TEMPLATE},
}
EMAILS = {"name": "emails", "type": "email_channels"}
ERASE = {"name": "erase", "type": "named_users", "mode": "remove", "on_remove": "uninstall"}


def age(target, seconds):
    """As if all that the ledger holds had happened that much earlier."""
    with locate({"ledger_url": target.ledger_url}, threading.Event()).opened() as db, db.transaction():
        for table in (tables.lines, tables.operations, tables.history, tables.runs, tables.problems):
            db.run(table.update().values(at=table.c.at - sa.literal(seconds)))


def records(singer, stream):
    messages = map(json.loads, singer.splitlines())
    return [each["record"] for each in messages if each["type"] == "RECORD" and each["stream"] == stream]


def held_at(target, syncs, given, path, *flags, **settings):
    """A real run, whose first request to this path Airship has applied and will never answer."""
    fault = target.sandbox.faults.add(method="POST", path=path, when="after", drop="hang")
    process = target.start(syncs, *flags, **settings)
    process.stdin.write(given)
    process.stdin.close()
    wait_until(lambda: fault.hits and any(each.applied for each in target.sandbox.traffic.find("POST", path)))
    return process


def kill(process):
    process.kill()
    process.wait()
