"""Adding, removing and setting tags, on named users and channels alike."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from msgspec import Meta, field

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Caller, Kind
from airship_sandbox.errors import Refusal, invalid
from airship_sandbox.shapes import Strict
from airship_sandbox.state.audience import Profile

Tag = Annotated[str, Meta(min_length=1, max_length=128)]
Groups = dict[str, Annotated[list[Tag], Meta(max_length=100)]]

PROBLEMS = {"missing": "do not exist", "deactivated": "are deactivated", "secure": "are secure"}


class TagChanges(Strict):
    add: Groups = field(default_factory=dict)
    remove: Groups = field(default_factory=dict)
    set: Groups = field(default_factory=dict)

    def __post_init__(self) -> None:
        if bool(self.set) == bool(self.add or self.remove):
            raise ValueError("Give add, remove or both, or else set alone")
        for group, tags in self.add.items():
            if both := {*tags}.intersection(self.remove.get(group, ())):
                raise ValueError(f"The tag '{min(both)}' is both added to and removed from '{group}'")


class CheckedTags(NamedTuple):
    changes: TagChanges
    usable: frozenset[str]
    warnings: list[str]

    def require_some(self) -> None:
        """Only a request that is partly valid gets a 200."""
        if not self.usable:
            reason = " ".join(self.warnings)
            raise Refusal(403, reason) if PROBLEMS["secure"] in reason else invalid(reason)

    def apply(self, profiles: Iterable[Profile]) -> None:
        add, remove, replace = self.changes.add, self.changes.remove, self.changes.set
        for profile in profiles:
            for group in self.usable:
                tags = set() if replace else profile.tags.get(group, set())
                tags = tags.union((replace or add).get(group, ())).difference(remove.get(group, ()))
                if tags:
                    profile.tags[group] = tags
                else:
                    profile.tags.pop(group, None)


def check_tags(airship: Airship, caller: Caller, changes: TagChanges) -> CheckedTags:
    allowed = ("active", "secure") if caller.kind is Kind.MASTER_SECRET else ("active",)
    groups = changes.add | changes.remove | changes.set
    states = {group: airship.project.tag_groups.get(group, "missing") for group in groups}
    warnings = [
        f"The following tag groups {problem}: {','.join(group for group in states if states[group] == state)}"
        for state, problem in PROBLEMS.items()
        if state not in allowed and state in states.values()
    ]
    if airship.audience.secure_group_fails_request and "secure" in set(states.values()).difference(allowed):
        raise Refusal(403, " ".join(warnings))
    return CheckedTags(changes, frozenset(group for group in states if states[group] in allowed), warnings)
