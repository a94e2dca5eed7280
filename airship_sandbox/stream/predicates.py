"""JSON predicates: tests on any part of an event."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import UNSET

from airship_sandbox.shapes import Omittable, Some, Strict, given, listed


class Matcher(Strict):
    equals: Any = UNSET
    at_least: Omittable[float] = UNSET
    at_most: Omittable[float] = UNSET
    is_present: Omittable[bool] = UNSET
    version_matches: Omittable[str] = UNSET
    array_contains: Omittable[Predicate] = UNSET
    index: Omittable[int] = UNSET

    def __post_init__(self) -> None:
        bound = self.at_most if self.at_least is UNSET else self.at_least
        if given(self.equals, bound, self.is_present, self.version_matches, self.array_contains) != 1:
            raise ValueError("A value matcher takes exactly one kind of test")

    def matches(self, value: Any) -> bool:
        if self.is_present is not UNSET:
            return self.is_present == (value is not None)
        if self.equals is not UNSET:
            expected = float(self.equals) if isinstance(self.equals, Decimal) else self.equals
            return bool(value == expected) and isinstance(value, bool) == isinstance(expected, bool)
        if isinstance(self.version_matches, str):
            return isinstance(value, str) and _version_matches(self.version_matches, value)
        if self.array_contains:
            items = value if isinstance(value, list) else []
            chosen = items[self.index : self.index + 1] if isinstance(self.index, int) else items
            return any(map(self.array_contains.holds, chosen))
        return (
            type(value) in (int, float)
            and (self.at_least is UNSET or value >= self.at_least)
            and (self.at_most is UNSET or value <= self.at_most)
        )


class Predicate(Strict):
    all_of: Omittable[Some[Predicate]] = msgspec.field(default=UNSET, name="and")
    any_of: Omittable[Some[Predicate]] = msgspec.field(default=UNSET, name="or")
    negated: Omittable[Predicate] = msgspec.field(default=UNSET, name="not")
    scope: Omittable[str | Some[str]] = UNSET
    key: Omittable[str] = UNSET
    value: Omittable[Matcher] = UNSET

    def __post_init__(self) -> None:
        if given(self.all_of, self.any_of, self.negated, self.value) != 1:
            raise ValueError("A predicate takes exactly one of and, or, not, value")

    def holds(self, subject: Any) -> bool:
        if self.value is not UNSET:
            path = [*listed(self.scope), *listed(self.key)]
            return self.value.matches(dig(subject, *path))
        if self.negated is not UNSET:
            return not self.negated.holds(subject)
        if self.all_of is not UNSET:
            return all(part.holds(subject) for part in self.all_of)
        return any(part.holds(subject) for part in self.any_of or ())


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _version_matches(pattern: str, version: str) -> bool:
    """Ivy's syntax: `1.2`, `1.+`, or a range such as `[1.0,2.0[`."""
    if span := re.fullmatch(r"([\[\](])(.*),(.*)([\[\])])", pattern):
        low, high, found = _numbers(span[2]), _numbers(span[3]), _numbers(version)
        above = not low or (found >= low if span[1] == "[" else found > low)
        below = not high or (found <= high if span[4] == "]" else found < high)
        return above and below
    return version.startswith(pattern[:-1]) if pattern.endswith("+") else version == pattern


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
