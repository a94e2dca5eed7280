"""What a sync type declares. Diffing, batching, ordering, retrying and checkpointing are the engine's."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any, ClassVar, Protocol

import msgspec

from airship_client import answers
from airship_client.credentials import Credentials
from airship_client.errors import AirshipError, Denied
from airship_plugin.errors import Failure, SettingsError
from airship_plugin.settings import Schema
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadValue
from target_airship.rows.values import Converter

DAY = 24 * 60 * 60
REFRESH_SECONDS = 60 * DAY  # Airship keeps a JSON attribute for 90.

logger = logging.getLogger("target-airship")


class Kind(Enum):
    PROFILE = auto()
    """A row describes its subject. It is sent whenever it changes."""
    MEMBERSHIP = auto()
    """A row holds items for its subject. An item goes when no row holds it."""
    ONCE = auto()
    """A row makes something happen, the first time that its key is seen."""
    LIST = auto()
    """All the rows make one file."""


class Action(StrEnum):
    PUT = "put"
    REMOVE = "remove"
    NONE = "none"  # The row could not be turned into a request.


Line = tuple[str | None, str, int, str]
"""One thing that a row asks for: (item, body, due_at, owner). The ledger's tables explain each."""

RowReader = Callable[[Record, str], Sequence[Line]]
"""From a record and its subject to its lines. Raises `BadRow` or `Skip`."""


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A line that is due."""

    id: int
    subject: str
    item: str
    body: str
    action: str
    since: int | None

    @property
    def removes(self) -> bool:
        return self.action == Action.REMOVE


class Api(Protocol):
    credentials: Credentials

    def get(self, path: str) -> dict[str, Any]: ...

    def post(self, path: str, body: object, *, repeatable: bool = True) -> dict[str, Any]: ...


class Refused(Exception):
    """Every row of the batch is rejected for this reason, so there is no point in splitting it."""


class Unknown(Refused):
    """Airship has no such subject, which says nothing about the other rows."""


@dataclass(frozen=True)
class Access:
    scope: str
    """The OAuth scope that it needs."""
    role: str = "Audience Modification"
    """The narrowest role of a bearer token that will do."""
    credentials: tuple[str, ...] = ("master_secret", "access_token", "client_id")
    other_scope: str = ""
    """A scope that only some settings need, and when."""

    def check_scopes(self, granted: frozenset[str] | None) -> None:
        if granted is not None and self.scope not in granted and not self.other_scope:
            raise Failure(
                f"The OAuth client lacks the scope `{self.scope}`. Allow it in Airship's dashboard."
            )

    def explained(self, error: AirshipError, credentials: Credentials) -> str:
        """Airship's 401 is the same for too narrow a role as for a wrong token."""
        if not isinstance(error, Denied) or error.path == "/token":
            return str(error)
        advice = {
            "access_token": f" The token's role must be {self.role}{' or All Access' * (self.role != 'All Access')}.",
            "client_id": f" The OAuth client needs the scope `{self.scope}`{self.other_scope}.",
        }
        secure = " A secure tag group takes only `master_secret`." * (
            error.status == 403 and "/tags" in error.path
        )
        return f"{error}{advice.get(credentials.setting, '')}{secure}"


class Sync(ABC):
    type: ClassVar[str]
    kind: ClassVar[Kind]
    access: ClassVar[Access]
    modes: ClassVar[tuple[str, ...]]
    """The first is the default, unless `mode_must_be_given`."""
    mode_must_be_given: ClassVar[bool] = False
    identifiers: ClassVar[Mapping[str, Converter]] = {}
    fields: ClassVar[Mapping[str, Converter]] = {}
    companions: ClassVar[Mapping[str, str]] = {}
    """Fields that count only beside one identifier."""
    key_fields: ClassVar[tuple[str, ...]] = ()
    """What joins the identifier in the natural key."""
    items_field: ClassVar[str] = ""
    """The field that lists a row's memberships."""
    has_natural_key: ClassVar[bool] = True
    options: ClassVar[Mapping[str, Schema]] = {}
    delivery_order: ClassVar[tuple[str, ...]] = ()
    """Brings together the entries that can share a request. Otherwise they go in input order."""
    is_message: ClassVar[bool] = False
    most_in_flight: ClassVar[int | None] = None
    takes_removals = False
    """Whether Airship is told when a row leaves."""
    uninstalls = False
    replaces: str | None = None
    """The list that it replaces whole."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        """Raises `SettingsError`."""
        self.settings = settings
        self.notes: dict[str, Any] = {}
        """Kept in the ledger between runs."""
        self.mapped: dict[str, str] = {}
        """A digest of each expression in its stream's maps, by lower-cased column."""
        self.mode: str = settings["mode"]
        self.constants = {
            field: self._constant(field, value) for field, value in settings.get("values", {}).items()
        }

    def _constant(self, field: str, value: Any) -> Any:
        try:
            if value is None or (value := self.fields[field](value)) is None:
                raise BadValue("is empty")
        except BadValue as error:
            raise SettingsError(f"`values.{field}` {error}") from None
        return value

    def label(self, index: int) -> str:
        return str(self.settings.get("name", f"syncs[{index}]"))

    def bind(self, layout: Layout) -> Binding:
        fields = {field: self.companions.get(field, "") for field in self.fields}
        return Binding(layout, self.settings, self.identifiers, fields, self.constants)

    @property
    def stores_rows(self) -> bool:
        return self.mode != "stream" or self.kind is Kind.ONCE

    @property
    def retries_rows(self) -> bool:
        """Whether rejected rows are read back from the ledger. A mirror's input brings them anyway."""
        return self.mode != "mirror"

    @property
    def may_remove_the_unknown(self) -> bool:
        """Whether a removal can name what Airship lacks, though the settings are right by now."""
        return self.kind is Kind.MEMBERSHIP and self.mode != "remove"

    @property
    def holds_in_doubt(self) -> bool:
        return self.settings.get("in_doubt") == "hold"

    @property
    def retry_seconds(self) -> int | None:
        """How long a rejected row is tried again; None for as long as it stays."""
        return None

    @abstractmethod
    def reader(self, binding: Binding) -> RowReader: ...

    @abstractmethod
    def check(self, api: Api) -> Iterator[str]:
        """Try the sync's access and find what it names, changing nothing. Yields what cannot be checked."""


class RowSync(Sync):
    """A sync that makes requests about its rows, as all but the lists do."""

    def share(self, entry: Entry) -> Hashable:
        """Entries can go in one request if this is the same."""
        return entry.id

    def batch_size(self, entry: Entry) -> int:
        return 1

    @abstractmethod
    def send(self, api: Api, batch: Sequence[Entry]) -> None:
        """Raises `Refused` or an `AirshipError`. It is called from many threads."""


def accepted(answer: dict[str, Any]) -> dict[str, Any]:
    if warnings := answers.warnings(answer):
        raise Refused(" ".join(warnings))
    if answer.get("ok") is False:
        raise Refused(str(answer.get("error") or "Airship answered that it was not ok."))
    return answer


def subjects(batch: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys([entry.subject for entry in batch]))
