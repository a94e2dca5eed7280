"""Any history of models, modes, deletes, repeats, SCHEMA changes and faults ends as a simple model says."""

import random
from collections import Counter

import pytest

from target_airship.deliver import courier
from target_airship.input import blocks
from target_airship.ledger import database, postgresql, sqlite
from tests.target.harness import lines, record, schema, state

USERS, TAGS, CITIES = "abcdef", "xyz", ("Oslo", "Rome", "Lima", None)
COLUMNS = ["id", "named_user_id", "tags", "city", "_sdc_deleted_at", "_row_count"]


class Reference:
    """What Airship should hold, kept with dictionaries and no thought for cost."""

    def __init__(self):
        self.rows, self.cities, self.fired = {}, {}, set()

    def apply(self, records, mode, whole):
        latest = {}
        for each in records:
            latest.pop(each["id"], None)
            latest[each["id"]] = each
        live = {key: each for key, each in latest.items() if not each.get("_sdc_deleted_at")}
        self.fired |= live.keys()
        for key, each in live.items():
            before = self.rows.get(key, {}).get(each["named_user_id"])
            if each["city"] and (before is None or before["city"] != each["city"]):
                self.cities[each["named_user_id"]] = each["city"]
        if mode == "mirror" and not whole:
            for key, each in live.items():
                held = self.rows.setdefault(key, {})
                tags = held.get(each["named_user_id"], {"tags": []})["tags"]
                held[each["named_user_id"]] = {**each, "tags": [*tags, *each["tags"]]}
            return
        kept = {} if mode == "mirror" else {key: held for key, held in self.rows.items() if key not in latest}
        self.rows = kept | {key: {each["named_user_id"]: each} for key, each in live.items()}
        self.cities = {
            user: city
            for user, city in self.cities.items()
            if any(user in held for held in self.rows.values())
        }

    @property
    def memberships(self):
        return {
            (user, tag) for held in self.rows.values() for user, each in held.items() for tag in each["tags"]
        }


def random_record(chance):
    if chance.random() < 0.15:
        return {"id": chance.randrange(10), "_sdc_deleted_at": "2024-01-01"}
    row = {"id": chance.randrange(10), "named_user_id": chance.choice(USERS), "city": chance.choice(CITIES)}
    return row | {"tags": chance.sample(TAGS, chance.randrange(3))}


def as_input(chance, records, whole):
    messages, spell = [schema(COLUMNS, ["id"])], str
    for each in records:
        if chance.random() < 0.15:
            spell = chance.choice((str.upper, str.lower))
            messages.append(schema([*map(spell, COLUMNS), f"new_{len(messages)}"], [spell("id")]))
        each = {**each, "_row_count": len(records) + (not whole)}
        messages.append(record({spell(column): value for column, value in each.items()}))
    return lines(*messages, state())


def syncs(mode):
    shared = {"mode": mode, "max_removed_percent": 100}
    return [
        {"name": "tags", "type": "tags", "values": {"group": "crm"}, **shared},
        {"name": "users", "type": "named_users", "attributes": ["city"], "on_remove": "clear", **shared},
        {
            "name": "lists",
            "type": "subscription_lists",
            "columns": {"lists": "tags"},
            "values": {"scopes": "app"},
            **shared,
        },
        {
            "name": "events",
            "type": "custom_events",
            "columns": {"value": "id"},
            "values": {"event_name": "x"},
        },
    ]


@pytest.fixture(autouse=True)
def _few_rows_are_many(seed, monkeypatch):
    """Odd seeds take the paths that only a large model would."""
    if seed % 2:
        monkeypatch.setattr(database, "_ROWS_AT_A_TIME", 3)
        monkeypatch.setattr(postgresql, "_ROWS_WORTH_ANALYZING", 0)
        monkeypatch.setattr(sqlite, "_ROWS_PER_INSERT", 2)
        monkeypatch.setattr(courier.Courier, "_file_every_seconds", 0)
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 150)


@pytest.mark.parametrize("seed", range(3))
def test_the_sandbox_ends_as_the_reference_model_does(on_both, sandbox, seed):
    chance, reference, records = random.Random(seed), Reference(), []
    sandbox.project.subscription_lists |= {tag: ["app"] for tag in TAGS}
    for step in range(7):
        records = [each for each in records if chance.random() < 0.6]
        records += [random_record(chance) for _ in range(chance.randint(1, 6))]
        mode, whole = chance.choice(("upsert", "mirror")), chance.random() < 0.8
        given = as_input(chance, records, whole)
        if chance.random() < 0.5:
            sandbox.faults.random(0.3, seed=seed * 100 + step, kinds=("5xx", "reset"))
            on_both.attempt(syncs(mode), given, max_retries=chance.randrange(2))
            sandbox.faults.clear()
        result = on_both.attempt(syncs(mode), given)
        assert bool(result.error) == (mode == "mirror" and not whole), result.error
        reference.apply(records, mode, whole)

        people = sandbox.named_users.items()
        assert {
            (name, tag) for name, user in people for tag in user.tags.get("crm", ())
        } == reference.memberships
        assert {
            (name, each) for name, user in people for each, on in user.subscriptions.items() if on
        } == reference.memberships
        assert {name: user.attributes["city"] for name, user in people if user.attributes} == reference.cities
        assert Counter(event["body"]["value"] for event in sandbox.custom_events).keys() == reference.fired


@pytest.mark.parametrize("seed", range(2))
def test_so_it_does_in_the_modes_that_remove_nothing_by_absence(on_both, sandbox, seed):
    """`stream` adds tags, `remove` takes them away once, and `update` sets the city of whoever exists."""
    chance, held, removed, cities, rejected = random.Random(seed), set(), set(), {}, {}
    known = set(USERS[:3])
    for name in known:
        sandbox.audience.add_named_user(name)
    tags = {"type": "tags", "values": {"group": "crm"}, "where": {"named_user_id": sorted(known)}}
    by_mode = {
        "stream": {**tags, "name": "add"},
        "remove": {**tags, "name": "take"},
        "update": {"type": "named_users", "name": "cities", "attributes": ["city"]},
    }
    for step in range(10):
        mode = chance.choice(list(by_mode))
        rows = [
            {
                "named_user_id": chance.choice(USERS),
                "tags": chance.choice(TAGS),
                "city": chance.choice(["x" * 300, *CITIES]),
            }
            for _ in range(chance.randint(1, 6))
        ]
        sync = {**by_mode[mode], "mode": mode}
        sandbox.faults.random(0.3, seed=seed * 100 + step, kinds=("5xx", "reset"))
        on_both.attempt(sync, rows, max_retries=0, max_rejected_percent=100)
        sandbox.faults.clear()
        result = on_both.run(sync, rows, max_rejected_percent=100)

        pairs = {(row["named_user_id"], row["tags"]) for row in rows if row["named_user_id"] in known}
        if mode == "stream":
            held |= pairs
        elif mode == "remove":
            held, removed = held - (pairs - removed), removed | pairs
        else:
            for name, city in {row["named_user_id"]: row["city"] for row in rows}.items():
                rejected[name] = bool(city) and (name not in known or city not in CITIES)
                cities |= {name: city} if city and not rejected[name] else {}
            assert result.sync["rejected"] == sum(rejected.values())
        people = sandbox.named_users.items()
        assert {(name, tag) for name, user in people for tag in user.tags.get("crm", ())} == held
        assert {name: user.attributes["city"] for name, user in people if user.attributes} == cities
