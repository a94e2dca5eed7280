"""The part of Handlebars that messages mostly use. Like the real one, it shows an unknown name as nothing."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

TAG = re.compile(r"(\\\{\{|\{\{\{.*?\}\}\}|\{\{.*?\}\})", re.DOTALL)
ARGUMENT = re.compile(r""""[^"]*"|'[^']*'|\S+""")
BLOCKS = "if", "unless", "each", "with"


class Tag(NamedTuple):
    words: list[str]
    raw: bool = False
    inside: tuple[list["str | Tag"], list["str | Tag"]] | None = None  # Before and after `else`.


def render(template: str, context: dict[str, Any], *, as_html: bool = False) -> str:
    """Raises `ValueError` if the template is malformed."""
    nodes, _ = _parse(iter(TAG.split(template)), closing=None)
    return _render(nodes, context, as_html)


def _parse(pieces: Iterator[str], closing: str | None) -> tuple[list[str | Tag], list[str | Tag]]:
    branches: tuple[list[str | Tag], list[str | Tag]] = [], []
    nodes = branches[0]
    for piece in pieces:
        if piece == "\\{{" or "{{" not in piece:
            nodes.append("{{" if piece == "\\{{" else piece)
            continue
        words = ARGUMENT.findall(piece.strip("{}~")) if TAG.fullmatch(piece) else []
        match words:
            case ["else"] if closing:
                nodes = branches[1]
            case [word] if closing and word == f"/{closing}":
                return branches
            case [word, _] if word[0] == "#" and word[1:] in BLOCKS:
                nodes.append(Tag(words, inside=_parse(pieces, word[1:])))
            case [word, *_] if word[0] == "!":
                pass
            case [word, *_] if word[0] not in "#/":
                nodes.append(Tag(words, raw=piece.startswith("{{{")))
            case _:
                raise ValueError(f"Malformed Handlebars: {piece[:60]}")
    if closing:
        raise ValueError(f"Malformed Handlebars: #{closing} is never closed")
    return branches


def _render(nodes: list[str | Tag], context: dict[str, Any], as_html: bool) -> str:
    return "".join(node if isinstance(node, str) else _render_tag(node, context, as_html) for node in nodes)


def _render_tag(tag: Tag, context: dict[str, Any], as_html: bool) -> str:
    values = [_value(word, context) for word in tag.words]
    if tag.inside is None:
        value = next(filter(None, values[1:]), None) if tag.words[0] == "$def" else values[0]
        text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        return html.escape(text) if as_html and not tag.raw else text
    helper, subject, (then, otherwise) = tag.words[0], values[1], tag.inside
    if bool(subject) == (helper == "#unless"):
        return _render(otherwise, context, as_html)
    if helper in ("#if", "#unless"):
        return _render(then, context, as_html)
    items = subject if helper == "#each" and isinstance(subject, list) else [subject]
    scopes = (context | (item if isinstance(item, dict) else {}) | {"this": item} for item in items)
    return "".join(_render(then, scope, as_html) for scope in scopes)


def _value(word: str, context: Any) -> Any:
    if word[0] in "\"'":
        return word[1:-1]
    for key in word.split("."):
        context = context.get(key) if isinstance(context, dict) else None
    return context
