"""Writes the models in examples/sql, which need no dbt, from those in dbt_airship.

Run it with dbt's Python, which has Jinja: .tools/dbt/bin/python scripts/plain_sql.py [FOLDER]
"""

import re
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import jinja2
import yaml

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "dbt_airship"
MODELS = ("airship_events", "airship_engagement", "airship_uplift")
HEADER = "-- Written by scripts/plain_sql.py from dbt_airship. See docs/sql-models.md.\n"

# Without dbt, nothing can look at the loader's tables first. So `events` is read as it is, and no other table.
UNIQUE_EVENTS = """\
-- A loader that appends holds an event twice if Airship repeated it or a run was cut short.
select distinct on (id) *
from {{ source('airship', 'events') }}
order by id, processed, "offset"
"""
STAND_INS = {"airship_messages": "int_airship__push_bodies"}


def standalone(model: str) -> str:
    """The model, with each one that it needs as a CTE, unless that is among MODELS."""
    ctes: dict[str, str] = {}

    def ref(name: str) -> str:
        if name in MODELS:
            return f"{{{{ ref('{name}') }}}}"
        name = STAND_INS.get(name, name)
        alias = name.rpartition("__")[2].removeprefix("airship_").replace("events", "unique_events")
        if alias not in ctes:
            ctes[alias] = UNIQUE_EVENTS if name == "stg_airship__events" else render(name)
        return alias

    def render(name: str) -> str:
        [path] = PACKAGE.glob(f"models/*/{name}.sql")
        return templates.from_string(path.read_text()).render()

    templates = _templates()
    templates.globals["ref"] = ref
    templates.globals["airship"] = templates.from_string(_macros()).module
    purpose, _, query = render(model).strip().partition("\n")
    query = query.strip()
    own_ctes = re.match(r"((?:--.*\n)*)with ", query)
    query = re.sub(r"with ", "", query, count=1) if own_ctes else query
    needed = ",\n\n".join(
        f"{name} as (\n{textwrap.indent(sql.strip(), '    ')}\n)" for name, sql in ctes.items()
    )
    return f"{purpose}\n{HEADER}\nwith {needed}{',' if own_ctes else ''}\n\n{query}\n"


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(undefined=jinja2.StrictUndefined)
    defaults = yaml.safe_load((PACKAGE / "dbt_project.yml").read_text())["vars"]
    target = SimpleNamespace(type="postgres")
    templates.globals |= {"var": defaults.__getitem__, "config": lambda **_: "", "target": target}
    return templates


def _macros() -> str:
    """In one module, where they call each other without the package's name."""
    sources = ((PACKAGE / "macros" / name).read_text() for name in ("sql.sql", "engagement.sql"))
    return "".join(sources).replace("airship.", "")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "examples/sql"
    for model in MODELS:
        (folder / f"{model}.sql").write_text(standalone(model))
