"""Attributes and tag groups, which named users, channels and attribute lists have in common."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from airship_plugin.errors import Failure
from airship_plugin.settings import Schema, setting
from target_airship.input.objects import Record
from target_airship.rows import dates, values
from target_airship.rows.binding import Binding, Cell, named_pairs, reader
from target_airship.rows.errors import WRAPPED, BadValue, is_wrapped

_ALWAYS_DATES = ("birthdate", "account_creation")
_DEFAULT_INSTANCE = "#default"
_LONGEST_TEXT = 255
_LONGEST_ID = 64

tag_list = values.list_of(values.trimmed(128), most=100)


def map_setting(description: str) -> Schema:
    return setting(
        ["object", "array", "string"],
        f"{description}: `{{Airship name: column}}`, a list of columns, or `all`.",
        additionalProperties={"type": "string"},
        items={"type": "string"},
        pattern="^all$",
        patternMeans="`{Airship name: column}`, a list of columns, or `all`",
    )


ATTRIBUTES = {
    "attributes": map_setting("The attributes to set"),
    "attribute_types": setting(
        "object",
        "`{ID: text | number | date | json}`, where the type should not be inferred.",
        additionalProperties={"type": "string", "enum": ["text", "number", "date", "json"]},
    ),
}
TAG_GROUPS = {"tag_groups": map_setting("The tag groups whose tags to replace")}
ON_EMPTY = {
    "on_empty": setting(
        "string",
        "What a null or empty value does to its attribute or tag group.",
        enum=["keep", "remove"],
        default="keep",
    )
}


def _text(value: Any) -> str | None:
    if (found := values.text(value)) and len(found) > _LONGEST_TEXT:
        raise BadValue(f"is longer than {_LONGEST_TEXT} characters", value)
    return found


_object = values.json_object()


def _json(value: Any) -> Any:
    if is_wrapped(value):
        raise BadValue(WRAPPED, value)
    return _object(value)


def _inferred(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        if value[4:5] == "-" and (when := dates.recognised(value)):
            return dates.stamp(when)
        return value if 0 < len(value) <= _LONGEST_TEXT and not value.isspace() else _text(value)
    if kind is int:
        return value
    if kind is Decimal:
        return values.finite(value)
    if kind is list:
        if value:
            raise BadValue("holds an array, which an attribute cannot; map it in `tag_groups`", value)
        return None
    return _json(value) if kind is dict else _text(value)


_CONVERTERS = {"text": _text, "number": values.number, "date": dates.date, "json": _json, None: _inferred}


def attribute_cells(binding: Binding, settings: Mapping[str, Any]) -> list[Cell]:
    mapped = binding.mapped("attributes")
    return [
        (name, column, _CONVERTERS[_kind(name, column, binding, settings)]) for name, column in mapped.items()
    ]


def _kind(name: str, column: str, binding: Binding, settings: Mapping[str, Any]) -> str | None:
    if declared := settings.get("attribute_types", {}).get(name):
        return str(declared)
    if name in _ALWAYS_DATES or column in binding.layout.dates:
        return "date"
    return "json" if "#" in name or column in binding.layout.objects else None


class Profile:
    """Reads a record as {"attributes": {key: value}, "tags": {group: tags}}. None and [] mean clear."""

    def __init__(self, settings: Mapping[str, Any], keys: dict[str, str], groups: dict[str, str]) -> None:
        """It keeps `keys` and `groups` up to date with the attributes and tag groups that it meets."""
        self._settings = settings
        self.keys = keys
        self.groups = groups

    def reader(self, binding: Binding) -> Callable[[Record], dict[str, Any]]:
        attributes = attribute_cells(binding, self._settings)
        groups = [(group, column, tag_list) for group, column in binding.mapped("tag_groups").items()]
        self._note(binding, attributes, groups)
        read_attributes, read_groups = reader(attributes), reader(groups)
        clears = self._settings.get("on_empty") == "remove"

        def read(record: Record) -> dict[str, Any]:
            found, tags = read_attributes(record), read_groups(record) if groups else {}
            if clears:  # A column that the record does not carry is unknown, not empty.
                found = {name: found.get(name) for name, column, _ in attributes if column in record}
                tags = {name: tags.get(name, []) for name, column, _ in groups if column in record}
            if clears or dict in map(type, found.values()):
                found = {self._key(name, value): value for name, value in found.items()}
            if found and tags:
                return {"attributes": found, "tags": tags}
            return {"attributes": found} if found else {"tags": tags} if tags else {}

        return read

    def cleared(self) -> dict[str, Any]:
        parts = {
            "attributes": {self.keys.get(name, name): None for name in self._names("attributes", self.keys)},
            "tags": {group: [] for group in self._names("tag_groups", self.groups)},
        }
        return {name: part for name, part in parts.items() if part}

    def _names(self, setting_name: str, noted: Iterable[str]) -> list[str]:
        given = self._settings.get(setting_name) or {}
        return sorted(noted if given == "all" else named_pairs(given))

    def _key(self, name: str, value: Any) -> str:
        if isinstance(value, dict):
            self.keys[name] = _json_key(name)
        return self.keys[name] if value is None or isinstance(value, dict) else name

    def _note(self, binding: Binding, attributes: list[Cell], groups: list[Cell]) -> None:
        for setting_name, noted, cells in (
            ("attributes", self.keys, attributes),
            ("tag_groups", self.groups, groups),
        ):
            if self._settings.get(setting_name) != "all":
                for unmapped in noted.keys() - {name for name, _, _ in cells}:
                    del noted[unmapped]
            for name, column, convert in cells:
                check_name(name, column, setting_name)
                noted[name] = _json_key(name) if convert is _json else noted.get(name, name)


def check_name(name: str, column: str, setting_name: str) -> None:
    if name.startswith("ua_") or not name or (setting_name == "attributes" and len(name) > _LONGEST_ID):
        raise Failure(
            f"Column `{column}` cannot be sent as `{name}`: names that start with `ua_` are Airship's own, and an "
            f"attribute ID has 1 to {_LONGEST_ID} characters. Give it another name in `{setting_name}`."
        )


def _json_key(name: str) -> str:
    return name if "#" in name else name + _DEFAULT_INSTANCE


def expires(profile: Mapping[str, Any]) -> bool:
    """Whether Airship will drop part of this after 90 days. A value with its own `exp` is meant to go."""
    found = profile.get("attributes", {}).values()
    return dict in map(type, found) and any(type(value) is dict and "exp" not in value for value in found)


def attribute_operations(attributes: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"action": "remove", "key": key} if value is None else {"action": "set", "key": key, "value": value}
        for key, value in attributes.items()
    ]
