"""What static lists and attribute lists have in common: a name, an owner and CSV."""

import csv
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, ClassVar

from airship_client.errors import Invalid
from airship_plugin.errors import Failure, SettingsError, did_you_mean, listed
from airship_plugin.settings import setting
from target_airship.syncs.api import (
    Access,
    Api,
)
from target_airship.syncs.base import Sync
from target_airship.syncs.declaring import Scope, identifying
from target_airship.syncs.notes import Notes

_LONGEST_NAME = 64
_ILLEGAL = re.compile(r"[^A-Za-z0-9_-]+")

# A writer returns what its file's `write` does, so this one returns the line.
csv_line = csv.writer(SimpleNamespace(write=str)).writerow

LIST_OPTIONS = {
    "list": identifying(
        setting(
            "string",
            "The list's name. By default it is made from the stream's.",
            pattern=r"^[A-Za-z0-9_.~-]*[A-Za-z0-9_~-][A-Za-z0-9_.~-]*$",
            patternMeans="made of letters, digits, `_` and `-`",
        ),
        Scope.UNNAMED,
    ),
    "wait_minutes": identifying(
        setting(
            "number", "How long to wait for Airship to process it; 0 does not wait.", minimum=0, default=30
        )
    ),
}


class ListSync(Sync):
    access = Access("lst")
    path: ClassVar[str]
    most_rows: ClassVar[int] = 10_000_000
    most_bytes: ClassVar[int] = 1_500_000_000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.list_name  # noqa: B018 (to refuse a wrong one now)

    @property
    def uploads_every_row(self) -> bool:
        return True

    @property
    def names_its_list(self) -> bool:
        return "list" in self.settings

    @cached_property
    def list_name(self) -> str:
        settings = self.settings
        if not (
            name := settings.get("list")
            or _ILLEGAL.sub("_", settings.get("stream") or settings.get("name", ""))
        ):
            raise SettingsError("`list` is missing, and there is no `stream` to name the list after.")
        name = self.full_name(name)
        if self.names_its_list and len(name) > _LONGEST_NAME:
            raise SettingsError(f"`list` is too long: `{name}` has more than {_LONGEST_NAME} characters.")
        return name[:_LONGEST_NAME]

    @abstractmethod
    def full_name(self, name: str) -> str: ...

    def header(self, notes: Notes) -> str:
        return ""

    def csv_lines(self, bodies: list[str], notes: Notes) -> list[str]:
        return bodies

    def explain(self, error: Invalid, notes: Notes) -> str:
        return str(error)

    def listing(self, api: Api) -> dict[str, dict[str, Any]]:
        return {each["name"]: each for each in api.get(self.path).get("lists", [])}

    def describe(self, api: Api) -> dict[str, Any] | None:
        """Airship's record of the list."""
        return self.listing(api).get(self.list_name)

    @property
    def signature(self) -> dict[str, str]:
        return {"created_by": "target-airship", "sync": self.settings.get("name", "")[:1024]}

    def maker_of(self, described: Mapping[str, Any]) -> str | None:
        """The sync that created a list, if one did."""
        extra = described.get("extra") or {}
        return str(extra.get("sync", "")) if extra.get("created_by") == self.signature["created_by"] else None

    def is_own(self, described: Mapping[str, Any], notes: Notes) -> bool:
        return self.maker_of(described) == self.signature["sync"] or notes.created == self.list_name

    def check_ownership(self, described: Mapping[str, Any], notes: Notes) -> None:
        if not (self.is_own(described, notes) or self.names_its_list):
            raise Failure(
                f"The project already has a list `{self.list_name}` that this sync did not create. "
                f"Give another name in `list`, or give `list: {self.list_name}` to take it over."
            )

    def check(self, api: Api) -> Iterator[str]:
        present = self.listing(api)
        if self.list_name in present:
            renamed = self.maker_of(present[self.list_name]) == self.settings.get("renamed_from", False)
            self.check_ownership(present[self.list_name], Notes(created=self.list_name if renamed else ""))
        else:
            yield (
                f"the list `{self.list_name}`: it is not there yet, and the first run will create it."
                f"{did_you_mean(self.list_name, present)} The project has {listed(present)}"
            )
