"""Building blocks for describing request bodies to msgspec."""

from typing import Annotated, TypeAlias, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

T = TypeVar("T")

Omittable: TypeAlias = T | UnsetType  # May be left out, which is not the same as null.
Some = Annotated[list[T], Meta(min_length=1)]


class Strict(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A part of a request body. Airship refuses keys that it does not know."""


def given(*values: object) -> int:
    return sum(value is not UNSET for value in values)


def listed(value: T | list[T] | UnsetType) -> list[T]:
    """Airship often takes one value or an array of them."""
    if value is UNSET:
        return []
    return value if isinstance(value, list) else [value]
