"""The mistakes in `stream_maps` that the SDK would crash on, or pass over in silence."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from singer_sdk.mapper import RemoveRecordTransform, StreamMap

from airship_plugin.errors import SettingsError, did_you_mean, listed

_OPTIONS = ("__alias__", "__else__", "__filter__", "__key_properties__", "__source__")
_REMOVALS = (None, "__NULL__")
_ONLY_NULL = "must be null or `__NULL__`, which removes whatever is not named."


def check_rules(stream_maps: Mapping[str, Any]) -> None:
    for key, given in stream_maps.items():
        rules = _rules(key, given)
        for name, rule in rules.items():
            if mistake := _mistake(name, rule, rules):
                raise SettingsError(f"`stream_maps.{key}.{name}` {mistake}")


def writing(stream_maps: Sequence[StreamMap]) -> list[StreamMap]:
    return [each for each in stream_maps if not isinstance(each, RemoveRecordTransform)]


def _rules(key: str, given: object) -> Mapping[str, Any]:
    if given in _REMOVALS:
        return {}
    if key == "__else__":
        raise SettingsError(f"`stream_maps.__else__` {_ONLY_NULL}")
    if not isinstance(given, dict):
        raise SettingsError(f"`stream_maps.{key}` must be an object of rules, or null to remove the stream.")
    return given


def _mistake(name: str, rule: object, rules: Mapping[str, Any]) -> str | None:
    match name:
        case "__alias__" if "__source__" in rules:
            return "cannot go with `__source__`, whose stream is named by its key. Remove one of them."
        case "__alias__" | "__source__":
            return None if isinstance(rule, str) and rule.strip() else "must be a stream's name, or left out."
        case "__else__":
            return None if rule in _REMOVALS else _ONLY_NULL
        case "__key_properties__":
            is_names = isinstance(rule, list) and all(isinstance(column, str) for column in rule)
            return None if is_names or rule is None else "must be a list of columns."
        case _ if name != "__filter__" and name.startswith("__") and name.endswith("__"):
            return f"is not an option.{did_you_mean(name, _OPTIONS) or f' They are {listed(_OPTIONS)}.'}"
        case _:
            return None if rule is None or _is_expression(rule) else "must be one Python expression, or null."


def _is_expression(rule: object) -> bool:
    try:
        statements = ast.parse(rule).body if isinstance(rule, str) else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return len(statements) == 1 and isinstance(statements[0], ast.Expr)
