"""The shell recipes that feed the target, as the manual has them, also when either end fails."""

import json
import shutil
import subprocess

import pytest

from tests.docs.manual import Terminal, blocks, section
from tests.support import tools
from tests.support.postgres_taps import Pipelinewise

PAGE = "docs/taps-and-loaders.md"
HEADINGS = {
    "psql": "From PostgreSQL",
    "duckdb": "From a CSV file",
    "jq": "From a JSON file",
    "tap-postgres": "From a Singer tap",
}
NAMES = [f"u{number:02}" for number in range(12)]


class Recipe:
    def __init__(self, program, sandbox, folder, request):
        self.program, self.sandbox, self.folder = program, sandbox, folder
        self.terminal = Terminal(sandbox, folder)
        self.terminal.save_files(section(PAGE, "Without Meltano"))
        (self.script,) = blocks(section(PAGE, HEADINGS[program]), "sh")
        self.database = None
        if program in ("psql", "tap-postgres"):
            self.database = request.getfixturevalue("postgres")
            self.database.execute("create table customers (id text primary key, tier text)")
            self.terminal.env["DATABASE_URL"] = self.database.url
        if program == "tap-postgres":
            tap = Pipelinewise(self.database, folder, "FULL_TABLE")
            (folder / "tap.json").write_text(json.dumps(tap.config))
            (folder / "catalog.json").write_text(json.dumps(tap.catalog))
            self.path = tap.path
        elif program == "duckdb":
            self.path = tools.program("duckdb")
        else:
            self.path = shutil.which(program) or pytest.skip(f"{program} is not installed")

    def holds(self, gold, others=()):
        rows = [*((name, "bronze") for name in others), *((name, "gold") for name in gold)]
        self.terminal.save("customers.csv", "".join(f"{a},{b}\n" for a, b in [("id", "tier"), *rows]))
        self.terminal.save("export.json", json.dumps({"customers": [{"id": a, "tier": b} for a, b in rows]}))
        if self.database:
            self.database.execute("truncate customers")
            self.database.execute("insert into customers select unnest(%s::text[]), 'gold'", [gold])

    def run(self, *, first=False, then=""):
        """`then` is put after the real program, to cut it off."""
        stand_ins = f'{self.program}() {{ "{self.path}" "$@" {then}; }}\n'
        stand_ins += 'target-airship() { command target-airship "$@" --allow-first-run; }\n' * first
        command = ["bash", "-c", stand_ins + self.script]
        return subprocess.run(command, cwd=self.folder, env=self.terminal.env, capture_output=True, text=True)

    @property
    def tagged(self):
        return sorted(name for name, user in self.sandbox.named_users.items() if user.tags.get("loyalty"))

    @property
    def state(self):
        return [path.read_text() for path in self.folder.glob("state.json")]


@pytest.fixture
def recipe(request, sandbox, tmp_path):
    return Recipe(request.param, sandbox, tmp_path, request)


@pytest.mark.parametrize("recipe", HEADINGS, indirect=True)
def test_a_recipe_mirrors_and_does_no_harm_when_either_end_fails(recipe):
    recipe.holds(NAMES)
    done = recipe.run(first=True)
    assert (done.returncode, recipe.tagged) == (0, NAMES), done.stderr
    state = recipe.state

    # Too few leave to trip the limit on removals, so that only the recipe protects them.
    recipe.holds(NAMES[1:])
    for fate in (">/dev/null; return 1", f"| sed '/{NAMES[-1]}/,$d'; return 1"):
        assert (recipe.run(then=fate).returncode != 0, recipe.tagged, recipe.state) == (True, NAMES, state), (
            fate
        )

    config = (recipe.folder / "target.json").read_text()
    (recipe.folder / "target.json").write_text(json.dumps(json.loads(config) | {"master_secret": "x" * 22}))
    assert (recipe.run().returncode != 0, recipe.tagged, recipe.state) == (True, NAMES, state)

    (recipe.folder / "target.json").write_text(config)
    done = recipe.run()
    assert (done.returncode, recipe.tagged) == (0, NAMES[1:]), done.stderr
    assert recipe.state != state or recipe.program != "tap-postgres"


@pytest.mark.parametrize("recipe", HEADINGS, indirect=True)
def test_a_recipe_fails_with_its_source_even_if_the_target_has_no_complaint(recipe):
    recipe.terminal.save(
        "target.json", (recipe.folder / "target.json").read_text().replace("mirror", "upsert")
    )
    recipe.holds(NAMES)
    assert (recipe.run(then="; return 1").returncode, recipe.tagged) == (1, NAMES)
    assert recipe.state in ([], ["{}\n"])


@pytest.mark.parametrize("recipe", ["duckdb"], indirect=True)
def test_ids_late_in_a_long_csv_file_stay_as_they_are(recipe):
    recipe.holds(["000123", "1e3"], others=range(1000, 23_000))
    assert (recipe.run(first=True).returncode, recipe.tagged) == (0, ["000123", "1e3"])


@pytest.mark.parametrize("recipe", ["jq"], indirect=True)
def test_an_id_that_jq_could_round_stops_the_recipe(recipe):
    recipe.holds([1, 12345678901234567])
    done = recipe.run(first=True)
    assert (done.returncode != 0, "export the IDs as text" in done.stderr, recipe.tagged) == (True, True, [])
