"""Reading settings from files and the environment, and refusing wrong ones without printing a secret."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import dotenv
import jsonschema

from airship_client.secrets import remember
from airship_plugin.errors import SettingsError, did_you_mean, listed
from airship_plugin.settings import Schema

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}
_BOUNDS = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "more than"}
_NOT_UTF_8 = "is not UTF-8 text. Save it as UTF-8."


def read_file(path: str) -> dict[str, Any]:
    try:
        config = json.loads(Path(path).read_bytes(), parse_constant=str)
    except OSError as error:
        # JSON given in place of a path would hold secrets.
        name = "given to --config, which takes a path and not JSON" if "{" in path else path
        raise SettingsError(f"Cannot read the config file {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"The config file {path} {_NOT_UTF_8}") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"The config file {path} is not valid JSON: {error}.") from None
    if not isinstance(config, dict):
        raise SettingsError(f"The config file {path} must hold one JSON object of settings.")
    return config


def read_environment(schema: Schema, prefix: str) -> dict[str, str]:
    try:
        dotenv.load_dotenv(path := dotenv.find_dotenv(usecwd=True), encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SettingsError(f"The file {path} {_NOT_UTF_8}") from None
    settings = {name.upper(): name for name in schema["properties"]}
    given = {
        name.removeprefix(prefix): value for name, value in os.environ.items() if name.startswith(prefix)
    }
    for name in given.keys() - settings.keys():
        swapped = [each for each in settings if sorted(each) == sorted(name)]
        if close := swapped or get_close_matches(name, settings, n=1, cutoff=0.85):
            raise SettingsError(f"{prefix}{name} is not a setting. Did you mean {prefix}{close[0]}?")
    return {settings[name]: value for name, value in given.items() if name in settings and value}


def is_true(text: str) -> bool:
    return _BOOLEANS.get(text.strip().lower(), False)


def checked(schema: Schema, config: dict[str, Any], place: str = "") -> dict[str, Any]:
    """The config tidied and with its defaults, or a `SettingsError` that lists every mistake."""
    if not (config or place):
        raise SettingsError(
            "No settings were given. Name a file with --config, or the environment with --config ENV."
        )
    config = tidied(schema, config)
    errors = jsonschema.Draft202012Validator(schema).iter_errors(config)
    if mistakes := list(dict.fromkeys(text for error in errors for text in _explained(error, place))):
        raise SettingsError(" ".join(mistakes))
    defaults = {name: rule["default"] for name, rule in schema["properties"].items() if "default" in rule}
    return {**defaults, **config}


def tidied(schema: Schema, value: Any) -> Any:
    """Settings as people type them, and as the environment carries them, in their declared types."""
    kinds = _kinds(schema)
    if isinstance(value, str) and kinds:
        value = _from_text(schema, kinds, value)
    if isinstance(value, float) and value.is_integer() and "integer" in kinds:
        value = int(value)
    if isinstance(value, dict) and (known := schema.get("properties")):
        unset = [name for name in known if value.get(name) is None]
        value = {name: tidied(known.get(name, {}), item) for name, item in value.items() if name not in unset}
    elif isinstance(value, list):
        value = [tidied(schema.get("items", {}), item) for item in value]
    if schema.get("secret"):
        for text in value if isinstance(value, list) else [value]:
            if re.search(schema.get("secretIf", ""), str(text)):
                remember(str(text))
    return value


def _from_text(schema: Schema, kinds: list[str], text: str) -> Any:
    if "string" in kinds:
        spellings = {str(choice).lower(): choice for choice in schema.get("enum", ())}
        return spellings.get(text.strip().lower(), text.strip() if "pattern" in schema else text)
    if "boolean" in kinds:
        return _BOOLEANS.get(text.strip().lower(), text)
    if "array" in kinds and "string" in _kinds(schema.get("items", {})) and not text.lstrip().startswith("["):
        return [text] if schema.get("secret") else [part.strip() for part in text.split(",")]
    with suppress(ValueError):
        return json.loads(text, parse_constant=str)
    return text


def _kinds(schema: Schema) -> list[str]:
    kind = schema.get("type", [])
    return [kind] if isinstance(kind, str) else kind


def _explained(error: jsonschema.ValidationError, root: str) -> Iterator[str]:
    """The library's own messages quote the value, which may be a secret."""
    place = _place(root, error.absolute_path)
    schema: Any = error.schema
    rule: Any = error.validator_value
    value: Any = error.instance
    match error.validator:
        case "additionalProperties":
            known = schema.get("properties", {})
            for name in (name for name in value if name not in known):
                fix = did_you_mean(name, known) or f" The settings here are {listed(known, 50)}."
                yield f"`{_place(place, [name])}` is not a setting.{fix}"
        case "required":
            yield from (f"`{_place(place, [name])}` is missing." for name in rule if name not in value)
        case "type":
            wanted = (_KINDS[kind] for kind in _kinds(schema) if kind != "null")
            yield f"`{place}` must be {' or '.join(wanted)}."
        case "enum":
            yield f"`{place}` must be one of {listed(rule)}.{did_you_mean(str(value), map(str, rule))}"
        case "minimum" | "maximum" | "exclusiveMinimum":
            yield f"`{place}` must be {_BOUNDS[str(error.validator)]} {rule}."
        case "minItems" | "minLength" | "minProperties" if rule == 1:
            yield f"`{place}` must not be empty."
        case "pattern":
            yield f"`{place}` must be {schema.get('patternMeans', f'of the form {rule}')}."
        case _:
            yield f"`{place}` is not valid. {schema.get('description', '')}".strip()


def _place(root: str, path: Iterable[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return (root + "".join(steps)).removeprefix(".")
