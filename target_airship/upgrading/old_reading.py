"""How the release that wrote ledger format 1 read values, where that differs. No old row may look new by it."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from target_airship.input.layout import DELETED_AT
from target_airship.input.objects import Record
from target_airship.input.stream import as_number
from target_airship.rows.binding import Binding
from target_airship.rows.deletion import is_deleted
from target_airship.rows.errors import BadRow
from target_airship.rows.identifiers import comparable, digest, identifier, storable
from target_airship.rows.values import FLAGS, to_json
from target_airship.syncs.base import Content, Sync

if TYPE_CHECKING:
    from target_airship.stage.translator import Translator

_IN_ANOTHER_SYNCS_DIGEST = {"columns", "values", "identifier", "where", "deleted_column"}
_NOT_IN_A_MESSAGES_DIGEST = {
    *(
        "mode",
        "initial",
        "in_doubt",
        "trust_end_of_input",
        "max_removed_percent",
        "max_pushes_per_run",
        "resync",
    ),
}


def subject_now(binding: Binding, subject: str) -> str:
    """The old release took `"42.00"` under the format `singer.decimal` for text."""
    if subject and binding.columns.get(binding.identifier) in binding.layout.decimals:
        with suppress(BadRow):
            return identifier(as_number(subject)) or subject
    return subject


def key_now(translator: "Translator", key: str, subject: str) -> str:
    """The old release also minded the letter case of a UUID, and did not read a time with two zones."""
    binding, now = translator.binding, translator.key
    if key.startswith("#") or not now.columns:  # A hash cannot be read again.
        return key
    if now.is_natural and len(now.columns) == 1:
        return now.of(0, {}, subject_now(binding, key))
    if now.is_natural:
        return storable(subject_now(binding, subject) + key.removeprefix(subject))
    with suppress(msgspec.DecodeError, ValueError):
        parts = msgspec.json.decode(key, type=list[str]) if len(now.columns) > 1 else [key]
        pairs = zip(now.columns, parts, strict=True)
        parts = [
            comparable(as_number(part) if column in binding.layout.decimals else part)
            for column, part in pairs
        ]
        return storable(to_json(parts) if len(parts) > 1 else parts[0])
    return key


def differs(sync: Sync, binding: Binding, records: list[Record]) -> bool:
    """Whether rows that it left out are now the sync's."""
    find = binding.layout.find
    for name, given in sync.settings.get("where", {}).items():
        wanted, column = given if isinstance(given, list) else [given], find(name) or name
        values = [record.get(column) for record in records]
        if column in binding.layout.decimals or any(_matches_only_now(value, wanted) for value in values):
            return True
    markers = [
        column
        for name in (DELETED_AT, sync.settings.get("deleted_column"))
        if name and (column := find(name))
    ]
    return any(_is_placeholder(record.get(column), column) for column in markers for record in records)


def _matches_only_now(value: Any, wanted: list[Any]) -> bool:
    if type(value) is bool:
        return not any(type(each) is bool or each == to_json(value) for each in wanted) and any(
            comparable(each).lower() in FLAGS for each in wanted
        )
    is_respelt = (
        type(value) is str and comparable(value).lower() == value.lower() and value.strip() not in wanted
    )
    return is_respelt and "-" in value and comparable(value) in map(comparable, wanted)


def _is_placeholder(value: Any, column: str) -> bool:
    """A time such as 9999-12-31, which the old release took for a deletion."""
    with suppress(BadRow):
        return bool(value) and comparable(value).lower() not in FLAGS and not is_deleted(value, column)
    return False


def made_the_requests(sync: Sync, settings: str, rendered_under: tuple[str, str]) -> bool:
    """Whether these settings made the requests that it kept in place of records, as far as its digest can tell."""
    theirs, ours = rendered_under
    if ours or not theirs:
        return ours == settings
    names = (
        sync.settings.keys() - _NOT_IN_A_MESSAGES_DIGEST
        if sync.content is Content.MESSAGES
        else _IN_ANOTHER_SYNCS_DIGEST
    )
    given = {name: sync.settings.get(name) for name in names}
    deciding = {
        name: value
        for name, value in given.items()
        if value and value != sync.options.get(name, {}).get("default")
    }
    return theirs == digest(to_json(msgspec.to_builtins([deciding, dict(sync.mapped)], order="sorted")))
