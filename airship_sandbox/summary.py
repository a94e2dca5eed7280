"""The sandbox's state, for a person to read."""

import json
from collections.abc import Iterator
from typing import Any

SHOWN = 10


def summarize(state: dict[str, Any]) -> str:
    sections = {
        "Totals": [f"{name.replace('_', ' ')}: {count:,}" for name, count in state["totals"].items()],
        "Named users": [f"{name}: {_profile(user)}" for name, user in state["named_users"].items()],
        "Channels": [
            f"{each['address'] or key} ({each['device_type']}): {_profile(each)}"
            for key, each in state["channels"].items()
        ],
        "Lists": [
            f"{name}: {each['status']}, {each['count']:,} rows" for name, each in state["lists"].items()
        ],
        "Custom events": [
            f"{_compact(each['user'])}: {each['body']['name']}" for each in state["custom_events"]
        ],
        "Messages": [
            f"{each['named_user_id'] or each['channel_id']} ({each['device_type']}): {each['body']}"
            for each in state["deliveries"]
        ],
        "Opt-in texts": [f"{each['msisdn']} from {each['sender']}" for each in state["opt_in_texts"]],
        "Sequences": [f"{each['named_user_id']}: {each['triggering_id']}" for each in state["entrances"]],
        "Requests": [f"{route}: {count:,}" for route, count in state["requests"].items()],
    }
    return "\n".join(line for title, lines in sections.items() if lines for line in _section(title, lines))


def _section(title: str, lines: list[str]) -> Iterator[str]:
    yield title
    yield from (f"  {line}" for line in lines[:SHOWN])
    if len(lines) > SHOWN:
        yield f"  and {len(lines) - SHOWN:,} more"


def _profile(profile: dict[str, Any]) -> str:
    parts = [part for part in ("attributes", "tags", "subscriptions") if profile.get(part)]
    return ", ".join(f"{part} {_compact(profile[part])}" for part in parts) or "nothing set"


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
