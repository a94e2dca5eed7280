"""One named user, as Airship has them and as the ledger's lines say they should be. It does no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from airship_client.named_users import UNSCOPED
from target_airship.audit.scope import Scope, Source, Tag, tag_of
from target_airship.audit.values import has_expired, is_same
from target_airship.ledger.auditing import StoredLine
from target_airship.ledger.tables import Status
from target_airship.rows.values import decode
from target_airship.syncs.notes import Notes
from target_airship.syncs.subscription_lists import SubscriptionLists
from target_airship.syncs.tags import Tags

_tag_of = lru_cache(maxsize=10_000)(tag_of)


class Kind(StrEnum):
    MATCHING = "matching"
    MISSING = "missing"
    DIFFERENT = "different"
    EXTRA = "extra"
    UNSETTLED = "unsettled"  # It was sent minutes ago, or a row about the user is yet to be accepted.
    NO_SUCH_USER = "no such user"
    ERASED = "erased"  # It would be extra, but every sync skips the user.
    UNSUBSCRIBED = "unsubscribed"


DRIFT = (Kind.MISSING, Kind.DIFFERENT, Kind.EXTRA)


class Profile(msgspec.Struct, array_like=True):
    """What Airship has for a named user."""

    tags: dict[str, list[str]]
    attributes: dict[str, Any]
    subscriptions: dict[str, set[str]]


class Finding(NamedTuple):
    kind: Kind
    source: Source
    line: StoredLine | None
    """None for an extra tag."""
    item: dict[str, str] | None = None
    sent: Any = None
    found: Any = None


class Standard(NamedTuple):
    """What is the same for every user."""

    scope: Scope
    now: int
    settled_before: int
    shows_json: bool
    """Whether Airship lists JSON attributes, which it does not promise."""


class _Send(NamedTuple):
    line: StoredLine
    value: Any


class Comparison:
    def __init__(
        self, standard: Standard, lines: Sequence[StoredLine], *, is_in_motion: bool, troubled: Sequence[int]
    ) -> None:
        """`troubled` has the IDs of the syncs that could not send some row about the user."""
        self._troubled = troubled
        self._standard = standard
        self._scope = standard.scope
        self._is_in_motion = is_in_motion
        self._lines: list[StoredLine] = []
        self._attributes: dict[str, list[_Send]] = defaultdict(list)
        self._groups: dict[str, list[_Send]] = defaultdict(list)
        self._tags: dict[Tag, list[StoredLine]] = defaultdict(list)
        self._subscriptions: dict[str, list[StoredLine]] = defaultdict(list)
        for line in lines:
            self._file(line)

    def findings(self, profile: Profile | None) -> Iterator[Finding]:
        if profile is None:
            one_each = {line.sync_id: line for line in self._lines if line.body}
            found = [self._finding(Kind.NO_SUCH_USER, [line]) for line in one_each.values()]
        else:
            found = [*self._of_attributes(profile), *self._of_groups(profile), *self._of_items(profile)]
            found += self._extras(profile)
        return (each for each in found if each.source.is_compared)

    def to_send_again(self, drifted: Sequence[StoredLine]) -> set[StoredLine]:
        """A profile's line is sent whole, so the lines whose values it would overwrite must follow it."""
        again, before = set(drifted), 0
        while before != (before := len(again)):
            for sends in (*self._attributes.values(), *self._groups.values()):
                if resent := [line for line, _ in sends if line in again]:
                    syncs, since = {line.sync_id for line in resent}, min(line.at for line in resent)
                    again.update(line for line, _ in sends if line.sync_id in syncs or line.at >= since)
        for (group, _), lines in self._tags.items():
            if any(line in again for line, _ in self._groups.get(group, ())):
                again.update(self._standing_tags(group, lines))
        return {line for line in again if line.body and line.status in (Status.ACCEPTED, Status.DRIFTED)}

    def overruled(self) -> set[StoredLine]:
        """The profiles' lines that hold something which a `remove` sync has taken away since, or that another sync may
        have set since without keeping a line."""
        found: set[StoredLine] = set()
        for sent, is_tracked in (
            (self._attributes, self._scope.tracks_attribute),
            (self._groups, self._scope.tracks_every_tag),
        ):
            found |= {line for name, sends in sent.items() if not is_tracked(name) for line, _ in sends}
        for sends in (*self._attributes.values(), *self._groups.values()):
            cleared_at = _removed_at(line for line, _ in sends)
            found |= {line for line, value in sends if value not in (None, []) and line.at <= cleared_at}
        for (group, tag), lines in self._tags.items():
            sends, removed_at = self._groups.get(group, []), _removed_at(lines)
            found |= {line for line, tags in sends if tag in tags and line.at <= removed_at}
        return found

    def _standing_tags(self, group: str, lines: list[StoredLine]) -> list[StoredLine]:
        """A `remove` sync that clears a group takes each of its tags away."""
        clears = [line for line, _ in self._groups.get(group, ()) if line.body is None]
        return _in_force(lines + clears)

    def _file(self, line: StoredLine) -> None:
        state = self._scope.sources[line.sync_id].state
        if state.type == Tags.type:
            if not (tag := _tag_of(line.item)):
                return
            self._tags[tag].append(line)
        elif state.type == SubscriptionLists.type:
            self._subscriptions[line.item].append(line)
        else:
            body = _cleared(state.notes) if line.body is None else decode(line.body or "{}")
            for part, sends in (("attributes", self._attributes), ("tags", self._groups)):
                for name, value in body.get(part, {}).items():
                    sends[name].append(_Send(line, value))
        self._lines.append(line)

    def _of_attributes(self, profile: Profile) -> Iterator[Finding]:
        standard = self._standard
        for key, sends in self._attributes.items():
            if not (self._scope.tracks_attribute(key) and (standard.shows_json or "#" not in key)):
                continue
            found, latest = profile.attributes.get(key), _latest(sends)
            if any(is_same(sent, found) or has_expired(sent, standard.now) for _, sent in latest):
                kind = Kind.MATCHING
            else:
                kind = Kind.MISSING if found is None else Kind.DIFFERENT
            yield self._of_sends(kind, sends, latest[-1], {"attribute": key}, found)

    def _of_groups(self, profile: Profile) -> Iterator[Finding]:
        for group, sends in self._groups.items():
            if not self._scope.tracks_group(group):
                continue
            found, latest = set(profile.tags.get(group, ())), _latest(sends)
            if any(self._is_explained(group, send, found) for send in latest):
                kind = Kind.MATCHING
            else:
                kind = Kind.DIFFERENT if found else Kind.MISSING
            yield self._of_sends(kind, sends, latest[-1], {"group": group}, sorted(found))

    def _is_explained(self, group: str, send: _Send, found: set[str]) -> bool:
        """Whether tags syncs account for each way in which a group differs from what was sent."""
        for tag in found.symmetric_difference(send.value):
            lines = self._tags.get((group, tag), ())
            if tag in found:
                is_explained = any(line.body for line in lines)
            else:
                is_explained = any(line.body is None and line.at >= send.line.at for line in lines)
            if not is_explained and self._scope.tracks_tag(group, tag):
                return False
        return True

    def _of_items(self, profile: Profile) -> Iterator[Finding]:
        for (group, tag), lines in self._tags.items():
            if self._scope.tracks_group(group):
                kind = Kind.MATCHING if tag in profile.tags.get(group, ()) else Kind.MISSING
                yield from self._of_item(
                    kind, self._standing_tags(group, lines), {"group": group, "tag": tag}
                )
        for item, lines in self._subscriptions.items():
            list_id, scope = decode(item)
            is_subscribed = not profile.subscriptions.get(list_id, set()).isdisjoint((scope, UNSCOPED))
            kind = Kind.MATCHING if is_subscribed else Kind.UNSUBSCRIBED
            yield from self._of_item(kind, _in_force(lines), {"list": list_id, "scope": scope})

    def _of_item(self, kind: Kind, lines: list[StoredLine], item: dict[str, str]) -> Iterator[Finding]:
        return (self._finding(kind, [line], item) for line in lines)

    def _extras(self, profile: Profile) -> Iterator[Finding]:
        # A row that a tags sync could not send may have any tag.
        may_be_given = any(self._scope.sources[each].state.type == Tags.type for each in self._troubled)
        for group, tags in profile.tags.items():
            for tag in tags:
                if (mirror := self._scope.mirror_of.get((group, tag))) and not self._was_given(group, tag):
                    kind = (
                        Kind.UNSETTLED
                        if may_be_given or self._is_in_motion or mirror[0].may_be_removing
                        else Kind.EXTRA
                    )
                    yield Finding(kind, mirror[0], None, {"group": group, "tag": tag})

    def _was_given(self, group: str, tag: str) -> bool:
        by_tags = any(line.body for line in self._tags.get((group, tag), ()))
        return by_tags or any(tag in sent for _, sent in self._groups.get(group, ()))

    def _of_sends(
        self, kind: Kind, sends: list[_Send], last: _Send, item: dict[str, str], found: Any
    ) -> Finding:
        return self._finding(kind, [last.line, *(line for line, _ in sends)], item, last.value, found)

    def _finding(self, kind: Kind, lines: list[StoredLine], *details: Any) -> Finding:
        """About the first of the lines. Any of them can make it too early to tell."""
        # An uncertain line with no row to retry would stay so for good, and is therefore judged like any other.
        is_pending = any(line.status == Status.UNCERTAIN and line.sync_id in self._troubled for line in lines)
        if is_pending and kind is not Kind.NO_SUCH_USER:
            kind = Kind.UNSETTLED
        elif kind is not Kind.MATCHING:
            is_recent = any(line.at >= self._standard.settled_before for line in lines)
            kind = Kind.UNSETTLED if is_recent or self._is_in_motion else kind
        return Finding(kind, self._scope.sources[lines[0].sync_id], lines[0], *details)


def _latest(sends: list[_Send]) -> list[_Send]:
    """Those that may have had the last word, oldest first: all of the sync that sent last.

    Within a sync a later time proves nothing, since a retry or a refresh leaves out what later rows have set.
    """
    if len(sends) == 1:
        return sends
    last = max(line.at for line, _ in sends)
    syncs = {line.sync_id for line, _ in sends if line.at == last}
    return sorted((send for send in sends if send.line.sync_id in syncs), key=lambda send: send.line.at)


def _removed_at(lines: Iterable[StoredLine]) -> int:
    return max((line.at for line in lines if line.body is None), default=-1)


def _in_force(lines: list[StoredLine]) -> list[StoredLine]:
    """The lines of one tag or subscription that a row still stands behind, and no `remove` sync has undone."""
    removed_at = _removed_at(lines)
    return [
        line
        for line in lines
        if line.body is not None and line.at > removed_at and line.status != Status.LAPSED
    ]


def _cleared(notes: Notes) -> dict[str, Any]:
    """What a `remove` sync of named users has done to each."""
    return {
        "attributes": dict.fromkeys(notes.attribute_keys.values()),
        "tags": dict.fromkeys(notes.tag_groups, ()),
    }
