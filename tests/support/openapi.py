"""Checks requests against Airship's own OpenAPI files, so that the sandbox is not the only judge."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from jsonschema import Draft4Validator, FormatChecker
from jsonschema.exceptions import best_match

from airship_sandbox.traffic import Request
from tests.support import openapi_errata as errata
from tests.support.openapi_errata import Spec

SPECS = Path(__file__).resolve().parents[3] / "shared" / "airship"
WITHOUT_SPECS = "Airship's OpenAPI files are absent, so requests are not checked against them"
CHECKS_PER_SHAPE = 3

FORMATS = FormatChecker(["uuid", "email"])


@FORMATS.checks("date-time")
def _is_airship_time(value: object) -> bool:
    """Not RFC 3339: Airship's date-times are in UTC and have no offset."""
    return not isinstance(value, str) or bool(
        re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?", value)
    )


def specs_are_present() -> bool:
    return (SPECS / "rest-openapi.json").exists()


def problems(requests: Iterable[Request]) -> list[str]:
    """Each distinct way in which these requests depart from the specs."""
    found: dict[str, None] = {}
    seen: Counter[Hashable] = Counter()
    for request in requests:
        operation = find(request.method, request.path.removesuffix("/"))
        if operation is None:
            found[f"{request.method} {request.path}: no such operation"] = None
            continue
        shape = operation, request.credential, tuple(request.query), _outline(request.body)
        seen[shape] += 1
        if seen[shape] <= CHECKS_PER_SHAPE:
            found |= {f"{request.method} {operation.path}: {each}": None for each in operation.check(request)}
    return list(found)


def _outline(body: bytes) -> Hashable:
    """A body's keys and rough size: a few requests can stand for the thousands that differ only in values."""
    return frozenset(re.findall(rb'"([\w#-]+)": ?(["\[{ntf]?)', body)), len(body).bit_length()


@dataclass(frozen=True, eq=False)
class Operation:
    method: str
    path: str
    pattern: re.Pattern[str]
    definition: Spec
    parameters: list[Spec]
    spec: Spec

    def check(self, request: Request) -> Iterator[str]:
        yield from self._check_credentials(request)
        yield from self._check_accept(request.headers.get("Accept", ""))
        yield from self._check_parameters(request)
        yield from self._check_body(request)

    def _check_credentials(self, request: Request) -> Iterator[str]:
        allowed = {name for option in self.definition.get("security", [{}]) for name in option or ["none"]}
        if not allowed & (schemes := _schemes(request)):
            yield f"takes {', '.join(sorted(allowed))}, not {' or '.join(sorted(schemes))}"

    def _check_accept(self, accept: str) -> Iterator[str]:
        if self.path == "/token":
            return
        kind = (
            "x-ndjson"
            if self.path.startswith("/api/events")
            else "csv"
            if self.path.endswith("/errors")
            else "json"
        )
        if not re.fullmatch(rf"application/vnd\.urbanairship\+{kind}; ?version=3;?", accept):
            yield f"wrong Accept header {accept!r}"

    def _check_parameters(self, request: Request) -> Iterator[str]:
        in_path = self.pattern.match(request.path.removesuffix("/")).groupdict()
        given = {
            "header": request.headers,
            "query": request.query,
            "path": {k: unquote(v) for k, v in in_path.items()},
        }
        for parameter in self.parameters:
            name, schema = parameter["name"], parameter.get("schema", {})
            if (value := given[parameter["in"]].get(name)) is not None:
                is_number = schema.get("type") == "integer" and value.isdecimal()
                yield from self._validate(int(value) if is_number else value, schema, name)
            elif parameter.get("required"):
                yield f"the {parameter['in']} parameter {name} is missing"
        for name in request.query.keys() - {each["name"] for each in self.parameters}:
            yield f"unknown query parameter {name}"

    def _check_body(self, request: Request) -> Iterator[str]:
        content = self.definition.get("requestBody", {}).get("content", {})
        media_type = request.headers.get("Content-Type", "").partition(";")[0]
        if not content and not request.body:
            return
        if media_type not in content:
            yield f"takes no body of type {media_type!r}"
        elif media_type != "text/csv":
            try:
                body = (
                    request.json
                    if media_type == "application/json"
                    else dict(parse_qsl(request.body.decode()))
                )
            except ValueError:
                yield "the body cannot be read"
            else:
                yield from self._validate(body, content[media_type]["schema"], "body")

    def _validate(self, value: Any, schema: Spec, name: str) -> Iterator[str]:
        validator = Draft4Validator({**schema, "components": self.spec["components"]}, format_checker=FORMATS)
        if error := best_match(validator.iter_errors(value)):
            yield f"{name}{error.json_path[1:]}: {error.message[:300]}"


def _schemes(request: Request) -> set[str]:
    """What the credential could be. A wrong secret is the user's mistake; a wrong kind is the client's."""
    scheme = request.headers.get("Authorization", "").partition(" ")[0]
    if scheme == "Basic":
        return {"basicOauth" if request.path == "/token" else "basicAuth"}
    if scheme != "Bearer":
        return {scheme or "none"}
    if request.credential == "none":
        return {"bearerAuth", "oauth2Token"}
    return {"oauth2Token" if request.credential == "oauth_token" else "bearerAuth"}


def find(method: str, path: str) -> Operation | None:
    return next((each for each in _operations(method) if each.pattern.match(path)), None)


@cache
def _operations(method: str) -> list[Operation]:
    found = []
    for spec in _specs():
        for path, item in spec["paths"].items():
            if definition := item.get(method.lower()):
                pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path) + "$")
                declared = item.get("parameters", []) + definition.get("parameters", [])
                parameters = [_resolved(spec, each) for each in declared]
                found.append(Operation(method, path, pattern, definition, parameters, spec))
    return sorted(found, key=lambda each: each.path.count("{"))  # A fixed path wins over a variable one.


def _resolved(spec: Spec, parameter: Spec) -> Spec:
    return (
        spec["components"]["parameters"][parameter["$ref"].split("/")[-1]]
        if "$ref" in parameter
        else parameter
    )


@cache
def _specs() -> list[Spec]:
    return [_load("rest", errata.REST), _load("rtds", errata.RTDS)]


def _load(name: str, corrections: list[errata.Erratum]) -> Spec:
    spec = json.loads((SPECS / f"{name}-openapi.json").read_bytes())
    for correct in corrections:
        correct(spec)
    for node in errata.nodes(spec):
        # The files leave most objects open, which would let any misspelt key through.
        if isinstance(node.get("properties"), dict) and isinstance(node.get("type", ""), str):
            node.setdefault("additionalProperties", False)
    return spec
