"""Whether the value of a deletion column says that its row is deleted."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from target_airship.input.layout import DELETED_AT
from target_airship.rows import dates
from target_airship.rows.errors import BadValue
from target_airship.rows.identifiers import comparable
from target_airship.rows.values import FLAGS

_NULLS = {"", "null", "none", "nil", "undefined", "nan", "nat", "na", "n/a", "\\n", "-"}
_NEVER = {*_NULLS, "never", "infinity", "-infinity"}
_AROUND_A_NULL = "<>()[]#"  # As in `<NA>`, `(null)` and `#N/A`.
_ZEROS = re.compile(r"0[0\WTZ]*")
_FIVE_DIGITS = re.compile(r"(?:[^0-9]*+[0-9]){5}")
_EPOCH = re.compile(r"(-?[0-9]{9,30})(\.[0-9]*)?")
_YEAR = re.compile(
    r"(?<![0-9.:+])(?<! -)(?<!:[0-9]{2}-)[0-9]{4}(?![0-9])"  # Four digits that are no zone or fraction.
    r"|(?<=^[0-9]{2}\.[0-9]{2}\.)[0-9]{4}"  # 31.12.9999
    r"|^[0-9]{4}(?=[0-9]{4}(?![0-9]))"  # 99991231
)
_DIGITS_ALONE = {12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_MOST_SECONDS = 10**12


def is_deleted(value: Any, column: str) -> bool:
    word = comparable(value)
    if word.lower().strip(_AROUND_A_NULL) in _NEVER or _ZEROS.fullmatch(word):
        return False
    if (flag := FLAGS.get(word.lower())) is not None:
        return flag
    if (seconds := _seconds(word)) is not None:
        return dates.has_happened(seconds)
    latest = datetime.now(UTC) + timedelta(seconds=dates.LEEWAY_SECONDS)
    if (year := _YEAR.search(word)) and not 1970 < int(year[0]) <= latest.year:
        return False  # Whatever its day and month are, it stands for "never".
    # A tap puts a time there for no other reason. With fewer digits it may be anything, such as `-1` or `31-DEC-99`.
    if column.lower() == DELETED_AT and _FIVE_DIGITS.match(word):
        return True
    raise BadValue("is neither a flag nor a time, so cannot say if the row is deleted", value).in_column(
        column
    )


def _seconds(word: str) -> float | None:
    """Since 1970, if it is a time."""
    if when := dates.recognised(word):
        return when.timestamp()
    if not (epoch := _EPOCH.fullmatch(word)):
        return None
    if word.startswith("20") and (spelling := _DIGITS_ALONE.get(len(word))):
        with suppress(ValueError):
            return datetime.strptime(word, spelling).replace(tzinfo=UTC).timestamp()
    count = int(epoch[1])
    while count >= _MOST_SECONDS:  # Milliseconds, or finer.
        count //= 1000
    return count
