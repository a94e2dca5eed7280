"""Naming what was sent in place of JSON."""

import re

_SEE_RECIPES = "Use a tap that reads it, or convert it as docs/taps-and-loaders.md shows."
_SIGNATURES = {
    b"PK\x03\x04": "begins an Excel workbook or a ZIP archive. Export the rows as JSON, or as CSV for a CSV tap.",
    b"\xd0\xcf\x11\xe0": "begins an Excel workbook. Export the rows as JSON, or as CSV for a CSV tap.",
    b"PAR1": f"begins a Parquet file, which this target does not read. {_SEE_RECIPES}",
    b"\x1f\x8b": "begins a gzip file. Pipe it through `gunzip` first.",
}
_LONE_HEADER = re.compile(r'(?!null\b)"?[A-Za-z_]\w*"?\r?\n[^{\s]')
_SEPARATOR = re.compile(r"[,;\t|]")
_NOT_IN_A_HEADER = re.compile(r"[{=]|: |\d:\d|[.!]\s*$")


def other_format(start: bytearray) -> str | None:
    return next((what for signature, what in _SIGNATURES.items() if start.startswith(signature)), None)


def other_text(text: str, *, is_first: bool) -> str:
    """`text` starts where an object should."""
    if "\n-" in text and "---" in text:
        return "It looks like a table from psql: add -A and -t, and select row_to_json(t)."
    if is_first and _is_csv(text):
        return f"It looks like CSV, which this target does not read. {_SEE_RECIPES}"
    if is_first and text.startswith('"'):
        return "Send Singer messages, or one JSON object for each row."
    return (
        "Send Singer messages, or one JSON object for each row. If it is a log line or a warning, "
        "the program that printed it must write such text to standard error."
    )


def _is_csv(text: str) -> bool:
    header, _, rest = text.partition("\n")
    if rest.startswith("{") or _NOT_IN_A_HEADER.search(header):
        return False
    if not (separator := _SEPARATOR.search(header)):
        return bool(_LONE_HEADER.match(text))
    # Prose has a space after its commas. A header may too, but then its rows have as many.
    mark = separator[0]
    return f"{mark} " not in header or rest.partition("\n")[0].count(mark) == header.count(mark)
