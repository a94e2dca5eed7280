"""What a sync type declares. Comparing, batching, ordering, retrying and remembering are done elsewhere."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar

from msgspec.structs import replace

from airship_plugin.errors import SettingsError
from airship_plugin.settings import Schema
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.model import Action, Change, KeptRecord, Line, Order
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadValue
from target_airship.rows.values import Converter
from target_airship.syncs.api import Access, Answer, Api
from target_airship.syncs.notes import Notes

logger = logging.getLogger("target-airship")

RowReader = Callable[[Record, str], Sequence[Line]]
"""From a record and its subject to its lines. Raises `BadRow` or `Skip`."""

ChoiceReader = Callable[[Record, str], Sequence[tuple[str, str, str, str, int]]]
"""From a record and its subject to its dated opt-ins and opt-outs, each as (subject, item, request, topic, choice).

The subject is empty if the record does not say which channel it is about. It raises nothing.
"""


class Strategy(Enum):
    """How a window's rows are compared with the ledger. `target_airship.plan` has a planner for each."""

    UPSERT = auto()
    """Send what differs. A row has left when it is marked deleted."""
    MIRROR = auto()
    """The same, and a row has also left when a whole model lacks it."""
    REPLACE = auto()
    """The same for a list, which cannot be sent in part."""
    REMOVE_ONCE = auto()
    """Each row asks for a removal, which is made once."""
    FIRE_ONCE = auto()
    """A row makes something happen, the first time that its key is seen."""
    FIRE_ON_ENTRY = auto()
    """The same, and again if its key leaves a whole model and comes back."""
    FIRE_STREAM = auto()
    """The same from endless input, remembering only the recent keys."""
    FORWARD = auto()
    """Send every record of endless input, and remember none."""
    RESEND = auto()
    """Send every row in every run, and remember none."""


class Content(Enum):
    """What a sync sends, where that adds rules to its strategy or its delivery."""

    PLAIN = auto()
    USERS = auto()
    UNINSTALLS = auto()
    """Named users, who are uninstalled when their row leaves or asks for it."""
    ADDRESSES = auto()
    """Email addresses or phone numbers, with their consent."""
    TAGS = auto()
    SUBSCRIPTIONS = auto()
    MESSAGES = auto()

    @property
    def has_consent(self) -> bool:
        """Whether a change comes with what the ledger knows of the person's choices."""
        return self in (Content.ADDRESSES, Content.SUBSCRIPTIONS)


MEMBERSHIP_MODES = {
    "mirror": Strategy.MIRROR,
    "upsert": Strategy.UPSERT,
    "remove": Strategy.REMOVE_ONCE,
    "stream": Strategy.FORWARD,
}


@dataclass(frozen=True, eq=False)
class Sync(ABC):
    """Making one raises `SettingsError` if its settings cannot work."""

    settings: Mapping[str, Any]
    mapped: Mapping[str, str] = field(default_factory=dict)
    """A digest of each expression in its stream's maps, by lower-cased column."""
    has_own_name: bool = True

    type: ClassVar[str]
    access: ClassVar[Access]
    modes: ClassVar[Mapping[str, Strategy]]
    """The first is the default, unless `mode_must_be_given`."""
    mode_must_be_given: ClassVar[bool] = False
    options: ClassVar[Mapping[str, Schema]] = {}

    identifiers: ClassVar[Mapping[str, Converter]] = {}
    fields: ClassVar[Mapping[str, Converter]] = {}
    removal_fields: ClassVar[Mapping[str, Converter]] = {}
    """Fields that it has only in `remove` mode."""
    companions: ClassVar[Mapping[str, str]] = {}
    """Fields that count only beside one identifier."""
    key_fields: ClassVar[tuple[str, ...]] = ()
    """What joins the identifier in the natural key."""
    has_natural_key: ClassVar[bool] = True
    ignores_case: ClassVar[bool] = False
    """Its identifier is the same in any letter case, and its converter gives it in lower case."""

    sends: ClassVar[Content] = Content.PLAIN
    order: ClassVar[Order] = Order.AS_READ
    items_field: ClassVar[str] = ""
    """For tags and subscriptions: the field that lists a row's items."""

    def __post_init__(self) -> None:
        self.constants  # noqa: B018 (to refuse a wrong one now)

    @property
    def mode(self) -> str:
        return str(self.settings["mode"])

    @property
    def strategy(self) -> Strategy:
        return self.modes[self.mode]

    @property
    def content(self) -> Content:
        """What its type `sends`, unless its settings say otherwise."""
        return self.sends

    @classmethod
    def fields_in(cls, mode: str) -> Mapping[str, Converter]:
        return {**cls.fields, **cls.removal_fields} if mode == "remove" else cls.fields

    @cached_property
    def constants(self) -> dict[str, Any]:
        return {name: self._constant(name, value) for name, value in self.settings.get("values", {}).items()}

    def _constant(self, name: str, value: Any) -> Any:
        try:
            if value is None or (value := self.fields_in(self.mode)[name](value)) is None:
                raise BadValue("is empty")
        except BadValue as error:
            raise SettingsError(f"`values.{name}` {error}") from None
        return value

    def label(self, index: int) -> str:
        return str(self.settings.get("name", f"syncs[{index}]"))

    # Reading records.

    def bind(self, layout: Layout) -> Binding:
        fields = {name: self.companions.get(name, "") for name in self.fields_in(self.mode)}
        return Binding(layout, self.settings, self.identifiers, fields, self.constants)

    @abstractmethod
    def reader(self, binding: Binding, notes: Notes) -> RowReader: ...

    def choice_reader(self, binding: Binding) -> ChoiceReader | None:
        return None

    @cached_property
    def origin(self) -> KeptRecord:
        """What is the same in every record that is kept under these settings."""
        return KeptRecord({}, [], dict(self.mapped), self.settings.get("stream", ""), self.mode == "remove")

    def keep(self, binding: Binding, record: Record) -> KeptRecord:
        """What the ledger may keep of a record for long: only the columns in use."""
        used = {column: record[column] for column in record if column in binding.used}
        return replace(self.origin, record=used, absent=sorted(binding.used - record.keys()))

    # What its lines mean.

    @property
    def takes_removals(self) -> bool:
        """Whether Airship is told when a row leaves."""
        return False

    @property
    def last_actions(self) -> list[Action]:
        """Those that wait until every sync of the run has sent the rest, so that none can undo them."""
        return []

    @property
    def removals_are_objections(self) -> bool:
        """Whether they pass on a person's wish, and so go even if the person is suppressed."""
        return self.content.has_consent

    @property
    def replaces(self) -> str | None:
        """The list that it replaces whole."""
        return None

    @property
    def retries_rejected(self) -> bool:
        return True

    @property
    def retry_seconds(self) -> int:
        """How long a row is tried again; 0 for as long as it stays."""
        return 0

    @property
    def lifetime(self) -> int:
        """How long after it `occurred` a line is too old to send; 0 for never."""
        return 0

    def too_old(self) -> str:
        return "too late to send"

    def too_early(self) -> str | None:
        """Why a line that has not `occurred` yet is rejected, if it is."""
        return None

    def removal_request(self, notes: Notes) -> str | None:
        """What to send for a removal, if that is not the line's body."""
        return None

    def without(self, body: str, later: Sequence[str]) -> str:
        """A body less all that later rows about its subject have set."""
        return body

    def verb(self, action: Action) -> str:
        """For people to read."""
        return action.value

    def advice(self, sent: int) -> str | None:
        """For the summary of a run that has sent this many rows."""
        return None

    @staticmethod
    def describe_item(item: str) -> dict[str, str]:
        """For people to read."""
        return {"item": item}

    @abstractmethod
    def check(self, api: Api) -> Iterator[str]:
        """Try the sync's access and find what it names, changing nothing. Yields what cannot be checked."""


class RowSync(Sync):
    """A sync that makes requests about its rows, as all but the lists do."""

    most_in_flight: ClassVar[int | None] = None
    takes_several_requests: ClassVar[bool] = False
    """For one change, so that a refusal of the last does not show that nothing was applied."""

    @property
    def holds_in_doubt(self) -> bool:
        return self.settings.get("in_doubt") == "hold"

    @property
    def may_remove_the_unknown(self) -> bool:
        """Whether a removal can name what Airship lacks, though the settings are right by now."""
        return bool(self.items_field) and self.mode != "remove"

    def share(self, change: Change) -> Hashable:
        """Changes can go in one request if this is the same."""
        return change.id

    def batch_size(self, change: Change) -> int:
        return 1

    def regroup(self, batches: list[list[Change]]) -> list[list[Change]]:
        """The same changes in fewer requests, if there is another way to share them."""
        return batches

    def reason_to_skip(self, change: Change) -> str | None:
        """Why the person's choices forbid this change, as far as the ledger knows them."""
        return None

    @abstractmethod
    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        """Raises `Refused`, `Needless` or an `AirshipError`. It is called from many threads."""


def subjects(batch: Sequence[Change]) -> list[str]:
    return list(dict.fromkeys([change.subject for change in batch]))
