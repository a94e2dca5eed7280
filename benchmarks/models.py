"""Seeded warehouse models of ten columns, in no order, as Singer messages or plain JSON."""

import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

_NAMES = ("Ann", "Bjørn", "Chloé", "Dmitri", "Eun-ji", "Farah", "Gus", "太郎", "Ines", "O'Neil", "Zoë 🎈")
_CITIES = ("Oslo", "São Paulo", "Portland, OR", "東京", "Lyon", "Lagos", 'The "Big" Apple', None)
_INTERESTS = ("golf", "jazz", "cooking", "travel", "running", "chess", "film", "gardening")
_TIERS = ("bronze", "silver", "gold")

_TEXT, _TIME = {"type": ["string", "null"]}, {"type": ["string", "null"], "format": "date-time"}
_WHOLE, _NUMBER = {"type": ["integer", "null"]}, {"type": ["number", "null"]}
_SHARED = {"id": _WHOLE, "named_user_id": _TEXT, "updated_at": _TIME, "_row_count": _WHOLE}
COLUMNS = {
    "customers": _SHARED
    | {"first_name": _TEXT, "city": _TEXT, "loyalty_tier": _TEXT, "lifetime_value": _NUMBER}
    | {"last_purchase": _TIME, "interests": {"type": ["array", "null"], "items": _TEXT}},
    "orders": _SHARED
    | {
        "occurred": _TIME,
        "value": _NUMBER,
        "sku": _TEXT,
        "currency": _TEXT,
        "quantity": _WHOLE,
        "note": _TEXT,
    },
    "devices": _SHARED
    | {"channel_id": _TEXT, "device_type": _TEXT, "email_address": _TEXT, "first_name": _TEXT}
    | {"lifetime_value": _NUMBER, "commercial_opted_in": _TIME},
}


def rows(model: str, count: int, seed: int) -> Iterator[dict[str, Any]]:
    chance, now = random.Random(seed), datetime.now(UTC)

    def moment() -> str:
        return (now - timedelta(seconds=chance.uniform(60, 80 * 86400))).isoformat()

    def money() -> float:
        return round(chance.lognormvariate(4, 1), 2)

    def user(number: int) -> str:
        return f"user-{number * 2654435761 % 2**32:08x}"

    makers = {
        "id": lambda number: number * 7919 % 1_000_000_007,
        "named_user_id": lambda number: user(
            chance.randrange(count // 3 + 1) if model == "orders" else number
        ),
        "_row_count": lambda _: count,
        "first_name": lambda _: chance.choice(_NAMES),
        "city": lambda _: chance.choice(_CITIES),
        "loyalty_tier": lambda _: chance.choice(_TIERS),
        "interests": lambda _: chance.sample(_INTERESTS, chance.randrange(4)),
        "sku": lambda _: f"SKU-{chance.randrange(10**6):06}",
        "currency": lambda _: chance.choice(("USD", "EUR", "JPY")),
        "quantity": lambda _: chance.randint(1, 9),
        "note": lambda _: chance.choice((None, "gift", "leave at the door, please")),
        "channel_id": lambda _: str(uuid.UUID(int=chance.getrandbits(128), version=4)),
        "device_type": lambda _: chance.choice(("ios", "android", "web")),
        "email_address": lambda number: f"{user(number)}@example.com",
        **dict.fromkeys(("lifetime_value", "value"), lambda _: money()),
        **dict.fromkeys(
            ("updated_at", "last_purchase", "occurred", "commercial_opted_in"), lambda _: moment()
        ),
    }
    chosen = {column: makers[column] for column in COLUMNS[model]}
    return ({column: make(number) for column, make in chosen.items()} for number in range(count))


def path_of(folder: Path, model: str, count: int, *, singer: bool = True) -> Path:
    return folder / f"{model}-{count}.{'singer' if singer else 'jsonl'}"


def write(folder: Path, model: str, count: int, *, singer: bool = True, seed: int = 0) -> Path:
    path = path_of(folder, model, count, singer=singer)
    if not path.exists():
        objects = rows(model, count, seed)
        with path.open("wb") as file:
            file.writelines(
                msgspec.json.encode(each) + b"\n"
                for each in (_messages(model, objects) if singer else objects)
            )
    return path


def _messages(model: str, records: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    schema = {"type": "object", "properties": COLUMNS[model]}
    yield {"type": "SCHEMA", "stream": model, "schema": schema, "key_properties": ["id"]}
    extracted = datetime.now(UTC).isoformat()
    yield from (
        {"type": "RECORD", "stream": model, "record": each, "time_extracted": extracted} for each in records
    )
    yield {"type": "STATE", "value": {"bookmarks": {model: {}}}}
