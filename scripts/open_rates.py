"""Runs examples/dagster once on the sandbox's campaigns, and shows the report. Started by scripts/open-rates."""

import signal
import sys
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from airship_sandbox import Sandbox
from airship_sandbox.stream.backlog import events_in_a_round
from tests.support import dagster, postgres

REPORT = """
    select message_name, channel, people_reached, open_rate, click_rate, bounce_rate
    from analytics.airship_engagement_by_message
    order by open_rate desc nulls last, message_name
"""
LINE = "{:<22}{:<15}{:>7}{:>11}{:>12}{:>13}"


def tell(sandbox: Sandbox, deployment: dagster.Deployment) -> None:
    sandbox.events.generate(events_in_a_round())
    for event in sandbox.events.all():
        if customer := (event.get("device", {}) | event.get("user", {})).get("named_user_id"):
            sandbox.audience.add_named_user(customer)
    print(f"A local Airship holds {len(sandbox.events):,} events from a shop's campaigns.")
    print("Dagster runs Meltano to load them, then dbt, then a sync back into Airship.")
    print("That takes about a minute.\n", flush=True)
    deployment.succeed("dagster", "job", "execute", "-f", "definitions.py", "-j", "first_run")

    print(LINE.format("message_name", "channel", "reached", "open_rate", "click_rate", "bounce_rate"))
    for name, channel, reached, *rates in deployment.warehouse.execute(REPORT):
        print(LINE.format(name, channel, reached, *map(percent, rates)))
    tagged = sum("engaged" in user.tags.get("loyalty", ()) for user in sandbox.named_users.values())
    print("\nA dash is a rate that Airship's events cannot show.")
    print(f"{tagged} people opened or clicked a message, and now have the tag `engaged`.")


def percent(rate: Decimal | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    programs = postgres.find_programs() or sys.exit(postgres.NOT_INSTALLED)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="airship-open-rates-")))
        server = stack.enter_context(postgres.running_server(programs))
        sandbox = stack.enter_context(Sandbox())
        tell(sandbox, stack.enter_context(dagster.deployed(folder, sandbox, server)))


if __name__ == "__main__":
    main()
