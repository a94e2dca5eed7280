"""Why a record is not sent."""

from decimal import Decimal

_EXAMPLE = " Got "
_LONGEST_EXAMPLE = 60
_WRAPPERS = {
    "$date",
    "$oid",
    "$uuid",
    "$timestamp",
    "$numberInt",
    "$numberLong",
    "$numberDouble",
    "$numberDecimal",
}
WRAPPED = "is in MongoDB's Extended JSON; export the plain value in its place"


class BadRow(Exception):
    """The row is rejected. The message is the reason."""


class BadValue(BadRow):
    """A converter's refusal, which whoever knows the column completes with `in_column`."""

    def __init__(self, problem: str, value: object = None) -> None:
        problem = WRAPPED if is_wrapped(value) else problem
        shown = str(value) if isinstance(value, Decimal) else repr(value)
        shown = shown if len(shown) <= _LONGEST_EXAMPLE else shown[:_LONGEST_EXAMPLE] + "…"
        super().__init__(f"{problem}." if value is None else f"{problem}.{_EXAMPLE}{shown}.")

    def in_column(self, column: str) -> BadRow:
        return BadRow(f"Column `{column}` {self}")


class Skip(Exception):
    """The row is in the model, with nothing to send. The message is the reason."""


class Ignored(Skip):
    """The row is not this sync's."""


class Anonymous(Ignored):
    """It names nobody, and `skip_anonymous` is set."""


class Unsaid(Skip):
    """The record does not say what the row holds, which is not to say that it holds nothing."""


class Deleted(Skip):
    """The row has left the model."""


class DeletedElsewhere(Deleted):
    """And its values do not match `where`, so it may never have been this sync's."""


def is_wrapped(value: object) -> bool:
    """Such as `{"$date": ...}`, which stands for a single value and is no object of the user's."""
    return type(value) is dict and len(value) == 1 and not _WRAPPERS.isdisjoint(value)


def without_example(reason: str) -> str:
    """The part of a reason that rows with the same fault share."""
    return reason.partition(_EXAMPLE)[0]
