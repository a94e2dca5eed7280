"""What static lists and attribute lists have in common: a name, an owner and CSV."""

import csv
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any, ClassVar

from airship_client.errors import Invalid
from airship_plugin.errors import Failure, SettingsError, did_you_mean, listed
from airship_plugin.settings import setting
from target_airship.syncs.base import Access, Api, Kind, Sync

_LONGEST_NAME = 64
_ILLEGAL = re.compile(r"[^A-Za-z0-9_-]+")

# A writer returns what its file's `write` does, so this one returns the line.
csv_line = csv.writer(SimpleNamespace(write=str)).writerow

LIST_OPTIONS = {
    "list": setting(
        "string",
        "The list's name. By default it is made from the stream's.",
        pattern=r"^[A-Za-z0-9_.~-]*[A-Za-z0-9_~-][A-Za-z0-9_.~-]*$",
        patternMeans="made of letters, digits, `_` and `-`",
    ),
    "wait_minutes": setting(
        "number", "How long to wait for Airship to process it; 0 does not wait.", minimum=0, default=30
    ),
}


class ListSync(Sync):
    kind = Kind.LIST
    access = Access("lst")
    path: ClassVar[str]
    most_rows: ClassVar[int] = 10_000_000
    most_bytes: ClassVar[int] = 1_500_000_000

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self.is_named = "list" in settings
        if not (
            name := settings.get("list")
            or _ILLEGAL.sub("_", settings.get("stream") or settings.get("name", ""))
        ):
            raise SettingsError("`list` is missing, and there is no `stream` to name the list after.")
        name = self.full_name(name)
        if self.is_named and len(name) > _LONGEST_NAME:
            raise SettingsError(f"`list` is too long: `{name}` has more than {_LONGEST_NAME} characters.")
        self.list_name = name[:_LONGEST_NAME]

    @abstractmethod
    def full_name(self, name: str) -> str: ...

    def header(self) -> str:
        return ""

    def completed(self, lines: list[str]) -> list[str]:
        """The lines as the finished header needs them."""
        return lines

    def explain(self, error: Invalid) -> str:
        return str(error)

    def listing(self, api: Api) -> dict[str, dict[str, Any]]:
        return {each["name"]: each for each in api.get(self.path).get("lists", [])}

    def describe(self, api: Api) -> dict[str, Any] | None:
        """Airship's record of the list."""
        return self.listing(api).get(self.list_name)

    @property
    def signature(self) -> dict[str, str]:
        return {"created_by": "target-airship", "sync": self.settings.get("name", "")[:1024]}

    def check_ownership(self, found: Mapping[str, Any]) -> None:
        ours = (
            self.signature.items() <= (found.get("extra") or {}).items()
            or self.notes.get("created") == self.list_name
        )
        if not (ours or self.is_named):
            raise Failure(
                f"The project already has a list `{self.list_name}` that this sync did not create. "
                f"Give another name in `list`, or give `list: {self.list_name}` to take it over."
            )

    def check(self, api: Api) -> Iterator[str]:
        present = self.listing(api)
        if self.list_name in present:
            self.check_ownership(present[self.list_name])
        else:
            yield (
                f"the list `{self.list_name}`: it is not there yet, and the first run will create it."
                f"{did_you_mean(self.list_name, present)} The project has {listed(present)}"
            )
