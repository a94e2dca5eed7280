"""Expected failures: each ends the run with one message and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class Failure(Exception):
    """The message names the cause and the fix."""


class SettingsError(Failure):
    pass


def did_you_mean(wrong: str, valid: Iterable[str]) -> str:
    """A sentence to append, with its leading space; empty if nothing is close."""
    by_lower = {name.lower(): name for name in valid}
    close = get_close_matches(wrong.lower(), by_lower, n=1)
    return f" Did you mean `{by_lower[close[0]]}`?" if close else ""


def listed(names: Iterable[object], most: int = 30) -> str:
    quoted = [f"`{name}`" for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more or "none"
