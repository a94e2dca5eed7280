"""What a sync type learns from its input and from Airship, and needs in a later step or a later run."""

from dataclasses import dataclass, field
from functools import cached_property

import msgspec


@dataclass
class ListHeader:
    """The columns of this run's file. Plain JSON shows its columns row by row, so it can grow."""

    identifier: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """What follows the identifier, each with the input's column behind it."""
    has_grown: bool = False
    """Some lines were written before it had them all."""


class Notes(msgspec.Struct, omit_defaults=True, dict=True):
    """Its fields are stored with the sync's state."""

    attribute_keys: dict[str, str] = {}
    """The attributes that it sets, each with its key in Airship. A row that has left has no columns to say so."""
    tag_groups: dict[str, str] = {}
    """Likewise the tag groups that it replaces."""
    tags: list[tuple[str | None, str | None]] = []
    """Each (group, tag) that a stream has added. None stands for whichever its rows named."""
    uninstalled_before: int = 0
    """The first record after the last run in which its requests were uninstalls."""
    creating: str = ""
    """The list that it was about to create."""
    created: str = ""
    uploaded: str = ""

    @cached_property
    def header(self) -> ListHeader:
        return ListHeader()
