"""What the pages list is what the code declares, and their links lead somewhere."""

import ast
import json
import re
import runpy
import tomllib

import pytest

from target_airship.ledger import tables
from target_airship.syncs import TYPES
from tests.docs.manual import PAGES, ROOT, first_cells, names, section, text

PACKAGES = ("airship_client", "airship_plugin", "tap_airship_rtds", "target_airship")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """(file, anchor) for each link within the repository."""
    found = re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    broken = [
        (path, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    indexes = (ROOT / "README.md", ROOT / "docs/syncs/README.md")
    assert set(ROOT.glob("docs/**/*.md")) <= {path for index in indexes for path, _ in links(index)}


def test_the_extras_that_pages_install_exist():
    named = {
        extra
        for page in PAGES
        for extras in re.findall(r"pip install '\.\[(.+?)\]'", page.read_text())
        for extra in extras.split(",")
    }
    assert set() < named <= set(tomllib.loads(text("pyproject.toml"))["project"]["optional-dependencies"])


def test_the_generated_parts_are_up_to_date():
    rewritten = runpy.run_path(str(ROOT / "scripts/docs_tables.py"))["rewritten"]
    assert [page for page in PAGES if rewritten(page) != page.read_text()] == [], (
        "Run scripts/docs_tables.py."
    )


@pytest.mark.parametrize("kind", TYPES.values(), ids=TYPES)
def test_a_sync_types_page_lists_its_fields(kind):
    page = f"docs/syncs/{kind.type}.md"
    assert names(first_cells(section(page, "Fields"))) == {*kind.identifiers, *kind.fields_in("remove")}
    assert re.findall(r"generated: (\w+)", text(page)) == ["access", "example", "options"]


def test_troubleshooting_quotes_real_messages():
    trees = (ast.parse(path.read_text()) for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    strings = "\n".join(
        str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)
    )
    quoted = first_cells(text("docs/troubleshooting.md").partition("## No message")[0])
    assert len(quoted) > 40
    assert [each for each in quoted if not all(part.strip() in strings for part in each.split("…"))] == []


def test_the_architecture_page_names_real_modules():
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", prose(ROOT / "docs/architecture.md")))
    folders = [ROOT / each for each in ("", "tap_airship_rtds", "target_airship", "target_airship/syncs")]
    missing = {name for name in named if not any((folder / name).exists() for folder in folders)}
    assert missing == {"target_airship/syncs/channel_owners.py"}  # The reader writes that one.


def test_the_stored_formats_are_named():
    assert names(first_cells(section("docs/architecture.md", "The ledger"))) >= set(tables.stored.tables)
    assert f"Ledger format {tables.FORMAT_VERSION}" in text("CHANGELOG.md")
    assert set(json.loads(text("tests/tap/state-0.1.json"))["bookmarks"]["events"]) <= names(
        [text("CHANGELOG.md")]
    )
