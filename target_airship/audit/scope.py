"""Which syncs an audit compares, and what it must leave alone because the ledger cannot say who set it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from airship_plugin.errors import listed
from target_airship.ledger import auditing
from target_airship.ledger.database import Database
from target_airship.ledger.sync_ledger import SyncLedger, known_syncs
from target_airship.reporting.files import timestamp
from target_airship.rows.binding import named_pairs
from target_airship.rows.values import decode
from target_airship.state import SyncState
from target_airship.syncs.attribute_list import AttributeList
from target_airship.syncs.base import Strategy, Sync
from target_airship.syncs.named_users import NamedUsers
from target_airship.syncs.subscription_lists import SubscriptionLists
from target_airship.syncs.tags import Tags

Tag = tuple[str, str]
"""A group and a tag."""

ANY = "\0"
"""In place of a group, tag or attribute, where a sync may set whichever its rows name."""

_TYPES = (NamedUsers.type, AttributeList.type, Tags.type, SubscriptionLists.type)
_BY_USER = "named_user_id"


@dataclass(frozen=True, eq=False)
class Source:
    """A sync whose lines say something about named users."""

    ledger: SyncLedger
    state: SyncState
    is_compared: bool
    """If not, its lines serve only to explain what others' lines do not."""
    may_be_removing: bool = False
    """It has only just removed something, and has no history that says what."""


@dataclass
class Scope:
    sources: dict[int, Source] = field(default_factory=dict)
    mirror_of: dict[Tag, tuple[Source, str]] = field(default_factory=dict)
    """The mirror that answers for each tag, with the item that stands for the tag."""
    untracked_attributes: set[str] = field(default_factory=set)
    untracked_groups: set[str] = field(default_factory=set)
    """Replaced whole by a sync that keeps no lines, so that any of their tags may have come or gone."""
    untracked_tags: set[Tag] = field(default_factory=set)
    """Added by a sync that keeps no lines."""
    notes: list[str] = field(default_factory=list)
    """What is not compared, and why."""

    def tracks_attribute(self, key: str) -> bool:
        return self.untracked_attributes.isdisjoint((ANY, key, key.partition("#")[0]))

    def tracks_group(self, group: str) -> bool:
        return self.untracked_groups.isdisjoint((ANY, group))

    def tracks_every_tag(self, group: str) -> bool:
        return self.tracks_group(group) and not any(each in (group, ANY) for each, _ in self.untracked_tags)

    def tracks_tag(self, group: str, tag: str) -> bool:
        patterns = ((each, other) for each in (group, ANY) for other in (tag, ANY))
        return self.tracks_group(group) and self.untracked_tags.isdisjoint(patterns)


def sources_of(db: Database, app_key: str) -> Iterator[tuple[SyncLedger, SyncState]]:
    for ledger in known_syncs(db, app_key):
        if (state := SyncState.of(ledger)).type in _TYPES:
            yield ledger, state


def survey(
    db: Database, app_key: str, api_url: str, configured: Sequence[Sync], *, settled_before: int
) -> Scope:
    """Call it in a transaction."""
    scope, by_name = Scope(), {sync.settings.get("name"): sync for sync in configured}
    for ledger, state in sources_of(db, app_key):
        mode, notes, sync = state.identity.get("mode"), state.notes, by_name.get(ledger.name)
        if state.identity.get("api_url", api_url) != api_url:
            scope.notes.append(f"{ledger.name}: not compared, since its history is of another `api_url`.")
        elif mode in ("stream", "list"):
            _leave_out(scope, ledger.name, {*notes.attribute_keys}, {*notes.tag_groups}, _spelt(notes.tags))
        elif mode == "model" and state.type == AttributeList.type and not isinstance(sync, AttributeList):
            scope.notes.append(
                f"{ledger.name}: not compared, since only its own config says whom its rows are about."
            )
            scope.sources[ledger.id] = Source(ledger, state, is_compared=False)
        elif mode in ("model", "remove") and (state.type != AttributeList.type or _is_by_user(sync, state)):
            scope.sources[ledger.id] = Source(
                ledger, state, mode == "model", _may_be_removing(ledger, settled_before)
            )
    for index, sync in enumerate(configured):
        if _keeps_no_lines(sync):
            _leave_out(scope, sync.label(index), *_set_by(sync))
    for mirror in filter(None, map(scope.sources.get, auditing.mirrors(db, Tags.type))):
        # Until it has run, an upgraded sync is only presumed to be a mirror.
        for item in () if mirror.state.upgraded else auditing.items_held(mirror.ledger):
            if (tag := tag_of(item)) and scope.tracks_tag(*tag):
                scope.mirror_of[tag] = mirror, item
    scope.notes = list(dict.fromkeys(scope.notes))
    return scope


def tag_of(item: str) -> Tag | None:
    """None for a channel's."""
    endpoint, group, tag = decode(item)
    return (group, tag) if endpoint == "named_users" else None


def _is_by_user(sync: Sync | None, state: SyncState) -> bool:
    return sync is not None and sync.bind(state.layout).identifier == _BY_USER


def _may_be_removing(ledger: SyncLedger, settled_before: int) -> bool:
    last = decode(ledger.last_run() or "{}")
    has_just_removed = last.get("removed") and last["ended"] >= timestamp(settled_before)
    return bool(has_just_removed) and not auditing.has_history(ledger)


def _keeps_no_lines(sync: Sync) -> bool:
    forgets = "name" not in sync.settings or sync.strategy in (Strategy.FORWARD, Strategy.RESEND)
    return forgets and sync.type in _TYPES and sync.settings.get("identifier", _BY_USER) == _BY_USER


def _spelt(patterns: Sequence[tuple[str | None, str | None]]) -> set[Tag]:
    return {(group or ANY, tag or ANY) for group, tag in patterns}


def _set_by(sync: Sync) -> tuple[set[str], set[str], set[Tag]]:
    def names(setting: str) -> set[str]:
        given = sync.settings.get(setting) or {}
        if given == "all":  # A stream with a name notes the columns that it has met.
            return set() if "name" in sync.settings and sync.strategy is Strategy.FORWARD else {ANY}
        return set(named_pairs(given))

    return names("attributes"), names("tag_groups"), _spelt(sync.patterns if isinstance(sync, Tags) else [])


def _leave_out(scope: Scope, name: str, attributes: set[str], groups: set[str], tags: set[Tag]) -> None:
    names = attributes - scope.untracked_attributes | groups - scope.untracked_groups
    names |= {f"{group}:{tag}" for group, tag in tags - scope.untracked_tags}
    scope.untracked_attributes |= attributes
    scope.untracked_groups |= groups
    scope.untracked_tags |= tags
    if names:
        shown = listed(sorted(each.replace(ANY, "*") for each in names))
        scope.notes.append(
            f"{name}: keeps no record of each user's values, so these cannot be judged: {shown}."
        )
