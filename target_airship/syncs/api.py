"""How a sync type talks to Airship, and what it makes of the answers."""

import time
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import quote

from airship_client import answers
from airship_client.credentials import Credentials
from airship_client.errors import AirshipError, Denied, NotFound, StatusError
from airship_plugin.errors import Failure

Answer = dict[str, Any]


class Api(Protocol):
    credentials: Credentials

    @property
    def skew(self) -> float | None: ...

    def get(self, path: str) -> Answer: ...

    def post(self, path: str, body: object, *, repeatable: bool = True) -> Answer: ...

    def put(self, path: str, body: object) -> Answer: ...


class Refused(Exception):
    """Every row of the batch is rejected for this reason, so there is no point in splitting it."""


class Unknown(Refused):
    """Something about this subject alone stands in the way, which says nothing of the other rows."""


class Warned(Refused):
    """Airship took the request, but not all of it."""


class Needless(Exception):
    """A look at Airship has shown that the batch is to be skipped, for this reason."""


def accepted(answer: Answer) -> Answer:
    if warnings := answers.warnings(answer):
        raise Warned(" ".join(warnings))
    if answer.get("ok") is False:
        raise Warned(str(answer.get("error") or "Airship answered that it was not ok."))
    return answer


def accepted_whole(answer: Answer) -> Answer:
    """For a request about tags or subscriptions, where a warning names a group or list that took nothing."""
    try:
        return accepted(answer)
    except Warned as warning:
        raise Refused(str(warning)) from None


def is_about_a_tag_group(error: StatusError) -> bool:
    """Such as the 403 for a secure one, which concerns only the rows that name it."""
    return error.status != 401 and "tag group" in error.reason.lower()


def found(api: Api, path: str) -> Answer | None:
    try:
        return api.get(path)
    except NotFound:
        return None


def escaped(text: str) -> str:
    return quote(text, safe="")


def airship_time(api: Api) -> int:
    """Now, by Airship's clock if an answer has shown it."""
    return int(time.time() + (api.skew or 0))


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
