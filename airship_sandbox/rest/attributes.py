"""Setting and removing attributes, on named users and channels alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid
from airship_sandbox.rest.values import read_time, stored_time
from airship_sandbox.shapes import Omittable, Strict
from airship_sandbox.state.audience import Profile
from airship_sandbox.state.project import AttributeType

DAY = 86400
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class AttributeChange(Strict):
    action: Literal["set", "remove"]
    key: Annotated[str, Meta(min_length=1, max_length=64)]
    value: Any = UNSET
    timestamp: Omittable[str] = UNSET

    def __post_init__(self) -> None:
        if self.action == "set" and type(self.value) not in (str, int, Decimal, dict):
            raise ValueError(f"The value of '{self.key}' must be a string, a number or an object")
        if self.action == "remove" and self.value is not UNSET:
            raise ValueError("remove takes no value")
        if self.timestamp is not UNSET:
            read_time(self.timestamp)


@dataclass
class CheckedAttributes:
    values: dict[str, Any] = field(default_factory=dict)  # None removes.
    expiry: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def apply(self, profiles: Iterable[Profile]) -> None:
        for profile in profiles:
            profile.attribute_expiry.update(self.expiry)
            for key, value in self.values.items():
                if value is None:
                    profile.attributes.pop(key, None)
                else:
                    profile.attributes[key] = value


def check_attributes(airship: Airship, changes: list[AttributeChange]) -> CheckedAttributes:
    removed = {change.key for change in changes if change.action == "remove"}
    if both := removed.intersection(change.key for change in changes if change.action == "set"):
        raise invalid(f"The attribute '{min(both)}' is both set and removed", "attributes")
    checked = CheckedAttributes()
    for change in changes:
        try:
            kind = _type_of(airship, change.key)
            value = None if change.action == "remove" else convert(kind, change.value)
            if isinstance(value, dict):
                checked.expiry[change.key] = _expiry(value, airship.clock.now())
            checked.values[change.key] = value
        except ValueError as error:
            checked.warnings.append(
                f"Unable to process attribute change for attribute: '{change.key}'. {error}."
            )
    return checked


def convert(kind: AttributeType, value: Any) -> Any:
    """The value as an attribute of this type would hold it. Raises `ValueError`."""
    if isinstance(value, dict) != (kind == "json"):
        raise ValueError(f"The value does not suit a {kind} attribute")
    if kind == "date":
        return stored_time(value)
    if kind == "number" and isinstance(value, str):
        if not NUMBER.fullmatch(value):
            raise ValueError(f"Unable to parse number: {value}")
        return Decimal(value)
    if kind == "text" and len(value := str(value)) > 255:
        raise ValueError("The text is longer than 255 characters")
    return value


def _type_of(airship: Airship, key: str) -> AttributeType:
    attribute_id, _, instance = key.partition("#")
    if key.startswith("ua_"):
        raise ValueError("Attribute is reserved")
    kind = airship.project.attributes.get(attribute_id)
    if kind is None or (kind != "json" and "#" in key):
        raise ValueError("Attribute not found")
    if kind == "json" and not instance:
        raise ValueError("The key of a JSON attribute needs an instance ID after a #")
    return kind


def _expiry(value: dict[str, Any], now: float) -> float:
    expiry = value.get("exp", int(now) + 90 * DAY)
    if type(expiry) not in (int, Decimal) or expiry > now + 731 * DAY:
        raise ValueError("exp must be seconds since the epoch, at most 731 days ahead")
    return float(expiry)
