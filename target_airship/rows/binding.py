"""Which column feeds which field of a sync."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from airship_plugin.errors import Failure, SettingsError, did_you_mean, listed
from target_airship.input.layout import DELETED_AT, Layout
from target_airship.input.objects import Record
from target_airship.rows.errors import BadRow, BadValue
from target_airship.rows.values import Converter, encode

Cell = tuple[str, str, Converter]
"""The name to give a value, the column that holds it, and how to convert it."""

Reader = Callable[[Record], dict[str, Any]]

_T = TypeVar("_T")
_MAPS = ("attributes", "tag_groups", "properties", "personalization")
_MOST_REMEMBERED = 4096


class Binding:
    def __init__(
        self,
        layout: Layout,
        settings: Mapping[str, Any],
        identifiers: Collection[str],
        fields: Mapping[str, str],
        constants: Mapping[str, Any],
    ) -> None:
        """`fields` maps each field to the identifier that it goes with, or to "" if it goes with any."""
        self.layout = layout
        self._settings = settings
        self._named: dict[str, str | None] = settings.get("columns", {})
        self.used: set[str] = set()
        self._swept_up: set[str] = set()
        self.by_name: list[str] = []
        self.missing: dict[str, str] = {}
        """Columns that are needed and have not been seen, each with what needs it."""
        self.faults: list[str] = []
        """What else is wrong, unless more columns turn up."""
        self.identifier = self._choose(identifiers)
        wanted = [field for field, partner in fields.items() if partner in ("", self.identifier)]
        self._constants = {field: constants[field] for field in wanted if field in constants}
        self.columns = {
            field: column for field in (self.identifier, *wanted) if field and (column := self._bind(field))
        }
        if self.identifier and self.identifier not in self.columns:
            options = " or ".join(f"`{name}`" for name in identifiers)
            self._require(self.identifier, f"the identifier; name the column of {options} in `columns`")

    def column(self, name: str, needed_by: str) -> str:
        """A column that the settings name."""
        if not (found := self.layout.find(name)):
            self.missing.setdefault(name, needed_by)
        self.used.add(found or name)
        return found or name

    def has(self, field: str) -> bool:
        return field in self.columns or field in self._constants

    def fields(
        self, converters: Mapping[str, Converter], required: Sequence[str] = (), present: Sequence[str] = ()
    ) -> Reader:
        """A reader that leaves out empty fields. `present` ones need a column; `required` ones a value too."""
        for field in (*required, *present):
            if not self.has(field):
                self._require(
                    field, f"the field `{field}`; name its column in `columns` or give it in `values`"
                )
        bound = {field: self.columns[field] for field in converters if field in self.columns}
        return reader(
            [(field, column, converters[field]) for field, column in bound.items()],
            {field: self._constants[field] for field in converters if field in self._constants},
            [(field, bound[field]) for field in required if field in bound],
        )

    def mapped(self, setting: str) -> dict[str, str]:
        """A map setting as {Airship name: column}, in an order that does not depend on the input's."""
        given = self._settings.get(setting) or {}
        if given == "all":
            pairs = {_airship_name(column): column for column in self._unused_columns()}
            self._swept_up = set(pairs.values()) - self.used
            self.used |= self._swept_up
        else:
            pairs = {name: self.column(column, f"`{setting}`") for name, column in named_pairs(given).items()}
        return dict(sorted(pairs.items()))

    def remembering(self, fields: Iterable[str], work: Callable[[Record], _T]) -> Callable[[Record, str], _T]:
        """`work`, done once for each combination of these fields' values, of which most models have few."""
        columns = [self.columns[field] for field in fields if field in self.columns]
        known: dict[bytes, _T] = {}

        def recall(record: Record, subject: str) -> _T:
            values = encode([*map(record.get, columns)]) if columns else b""
            if (found := known.get(values)) is None:
                if len(known) >= _MOST_REMEMBERED:
                    known.clear()
                found = known[values] = work(record)
            return found

        return recall

    @property
    def needed(self) -> set[str]:
        """The columns without which a record would mean something else."""
        return {name for name in self.used - self._swept_up if name.lower() != DELETED_AT}

    def check(self) -> None:
        spare = [column for column in self.layout.columns if column not in self.used]
        for name, needed_by in self.missing.items():
            raise Failure(
                f"The stream has no column `{name}`, which is needed for {needed_by}.{did_you_mean(name, spare)} "
                f"Its columns are {listed(self.layout.columns)}."
                + " If only some rows have it, give it as null in the others."
                * (not self.layout.declared)
            )
        if self.faults:
            raise Failure(self.faults[0])

    def _choose(self, identifiers: Collection[str]) -> str:
        if chosen := self._settings.get("identifier"):
            return str(chosen)
        offered = [name for name in identifiers if self._named.get(name)] or [
            name for name in identifiers if name not in self._named and self.layout.find(name)
        ]
        if len(offered) > 1:
            raise Failure(
                f"The rows could be identified by any of {listed(offered)}. Choose with `identifier`."
            )
        return next(iter(offered or identifiers), "")

    def _bind(self, field: str) -> str | None:
        if field in self._named:
            return self.column(name, f"`columns.{field}`") if (name := self._named[field]) else None
        if field not in self._constants and (found := self.layout.find(field)):
            self.by_name.append(field)
            self.used.add(found)
            return found
        return None

    def _require(self, field: str, needed_by: str) -> None:
        if field in self._named:
            raise SettingsError(f"`columns.{field}` cannot be null: the sync needs that field.")
        self.columns[field] = self.column(field, needed_by)

    def _unused_columns(self) -> list[str]:
        maps = (self._settings.get(setting) or {} for setting in _MAPS)
        named = [column for given in maps if given != "all" for column in named_pairs(given).values()]
        named += [self._settings.get("deleted_column", DELETED_AT), *self.columns.values()]
        taken = {name.lower() for name in named}
        # Taps and loaders start the names of their own columns with an underscore.
        return [name for name in self.layout.columns if name.lower() not in taken and name[:1] != "_"]


def reader(
    cells: Sequence[Cell],
    constants: Mapping[str, Any] | None = None,
    required: Sequence[tuple[str, str]] = (),
) -> Reader:
    start = dict(constants or {}).copy

    def read(record: Record) -> dict[str, Any]:
        values = start()
        try:
            for name, column, convert in cells:
                if (value := record.get(column)) is not None and (value := convert(value)) is not None:
                    values[name] = value
        except BadValue as error:
            raise error.in_column(column) from None
        for name, column in required:
            if name not in values:
                raise BadRow(f"Column `{column}` is empty.")
        return values

    return read


def named_pairs(given: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    return dict(given) if isinstance(given, Mapping) else {_airship_name(column): column for column in given}


def _airship_name(column: str) -> str:
    """Some warehouses report every name in capitals."""
    return (column.lower() if column.isupper() else column).strip()
