"""What a handler takes and gives, and how a request finds its handler. Free of any server library."""

from __future__ import annotations

import re
import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import unquote

import msgspec

from airship_sandbox.credentials import Access, Caller
from airship_sandbox.errors import Refusal, invalid

if TYPE_CHECKING:
    from airship_sandbox.airship import Airship

JSON = "application/vnd.urbanairship+json"
CSV = "application/vnd.urbanairship+csv"
NDJSON = "application/vnd.urbanairship+x-ndjson"


@dataclass(slots=True)
class Call:
    headers: Mapping[str, str]
    query: Mapping[str, str]
    origin: str
    caller: Caller
    name: str  # The variable segments of the path, unescaped and joined by slashes.
    body: bytes
    upload: IO[bytes] | None  # In place of `body`, on routes that take a file.

    def parse(self, shape: Any) -> Any:
        """The body, checked against a msgspec type."""
        if "json" not in self.headers.get("Content-Type", ""):
            raise Refusal(415, "The Content-Type must be application/json.")
        try:
            return _decoder(shape).decode(self.body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            reason, _, path = str(error).partition(" - at `$")
            raise invalid(reason, path.strip(".`")) from None


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape, float_hook=Decimal)


@dataclass(slots=True)
class Reply:
    status: int
    body: bytes | dict[str, Any] | AsyncIterator[bytes] = b""
    headers: dict[str, str] = field(default_factory=dict)


def ok(**members: Any) -> Reply:
    """A 200, with those of the members that are not empty."""
    return Reply(200, {"ok": True, **{name: value for name, value in members.items() if value}})


def done(status: int = 200, /, **members: Any) -> Reply:
    """For the operations whose answer has an `operation_id`."""
    return Reply(status, ok(operation_id=str(uuid.uuid4()), **members).body)


Handler = Callable[["Airship", Call], Reply]


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    path: str  # `{}` stands for one segment.
    handler: Handler
    access: Access | None  # None where the handler needs no Airship credential.
    media_type: str | None = JSON  # What the Accept header must name.
    needs_app_key: bool = False
    takes_file: bool = False


class Router:
    """A fixed path wins over a variable one, so a named user called `tags` is out of reach, as at Airship."""

    def __init__(self, routes: Iterable[Route]) -> None:
        by_path: dict[str, dict[str, Route]] = {}
        for route in routes:
            by_path.setdefault(route.path, {})[route.method] = route
        self._fixed = {path: methods for path, methods in by_path.items() if "{}" not in path}
        self._variable = [
            (re.compile(path.replace("{}", "([^/]+)")), methods)
            for path, methods in by_path.items()
            if "{}" in path
        ]

    def find(self, method: str, raw_path: str) -> tuple[Route, str]:
        methods, name = self._match(raw_path.removesuffix("/"))
        if method not in methods:
            raise Refusal(405)
        return methods[method], name

    def _match(self, path: str) -> tuple[dict[str, Route], str]:
        if path in self._fixed:
            return self._fixed[path], ""
        for pattern, methods in self._variable:
            if match := pattern.fullmatch(path):
                return methods, unquote("/".join(match.groups()))
        raise Refusal(404)
