"""The reference's lists of fields are those of real files, and the architecture page's code runs."""

import json
import re
import shutil

from tests.docs.manual import ROOT, blocks, first_cells, names, section

REPORTS = "docs/reference/reports.md"


def test_the_fields_of_the_report_and_the_other_files(terminal):
    tag = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": ["vip"]}}
    syncs = [
        {"name": "gold", "where": {"tier": "gold"}, **tag},
        {"name": "silver", "where": {"tier": "silver"}, **tag},
        {"name": "everyone", "type": "static_list"},
    ]
    paths = {f"{name}_path": name for name in ("report", "plan", "rejects", "request_log")}
    terminal.save(
        "target.json", json.dumps({"app_key": "...", "master_secret": "...", "syncs": syncs, **paths})
    )

    def run(tier, flags):
        tiers = [("ann", tier), ("bob", "gold"), ("cy", "silver"), (None, "gold")]
        rows = [{"named_user_id": name, "tier": each, "_row_count": 4} for name, each in tiers]
        terminal.save("rows.json", json.dumps(rows))
        terminal.run(f"target-airship --config target.json {flags} < rows.json")
        (report,) = terminal.read("report")
        return {*report, *(name for sync in report["syncs"] for name in sync)}

    reported = run("silver", "--allow-first-run") | run("gold", "--dry-run")
    assert names(first_cells(section(REPORTS, "The report"))) == reported

    described = dict(
        re.findall(r"^\| `(\w+)_path` \| (.*)", section(REPORTS, "The other files"), re.MULTILINE)
    )
    assert {name: names([line]) - {"error"} for name, line in described.items()} == {
        name: {field for line in terminal.read(name) for field in line}
        for name in ("plan", "rejects", "request_log")
    }


def test_the_architecture_pages_sync_type_needs_only_its_file_and_its_registration(terminal, sandbox):
    page = section("docs/architecture.md", "Adding a sync type")
    shutil.copytree(ROOT / "target_airship", terminal.folder / "target_airship")
    terminal.save_files(page)
    registry = terminal.folder / "target_airship/syncs/__init__.py"
    for context, added in re.findall(r"^ (.*\n)\+(.*\n)", blocks(page, "diff")[0], re.MULTILINE):
        registry.write_text(registry.read_text().replace(context, context + added))

    channel = sandbox.audience.add_channel("ios")
    config = {"app_key": "...", "master_secret": "...", "syncs": [{"stream": "channel_owners"}]}
    terminal.save("target.json", json.dumps(config))
    terminal.save("rows.jsonl", json.dumps({"channel_id": channel.id, "named_user_id": "ann"}))
    target = "python -m target_airship --config target.json"
    log = terminal.run(f"{target} --check; {target} < rows.jsonl; {target} < rows.jsonl").stderr
    assert channel.named_user_id == "ann"
    assert re.findall(r"sent \d, unchanged \d", log) == ["sent 1, unchanged 0", "sent 0, unchanged 1"]
