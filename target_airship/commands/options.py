"""The target's command-line options, grouped by what they are for."""

from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import click

from target_airship.signals import Stop


def _flag(name: str, help: str) -> click.Option:
    return click.Option([name], is_flag=True, help=help)


def _value(name: str, metavar: str, help: str) -> click.Option:
    return click.Option([name], metavar=metavar, help=help)


OPTIONS = {
    "Before a run": [
        _flag("--check", "Try the credentials, the ledger and what the syncs name."),
        _flag("--dry-run", "Show the plan, and change nothing."),
        _flag("--allow-first-run", "Let syncs start without a history. Give it once."),
    ],
    "After a failed run": [
        _value("--approve", "NAME", "Let the guard that stopped this sync pass once."),
        _value("--retry", "NAME", "Have the sync's next run take its waiting rows."),
        _flag("--in-doubt", "With --retry: its rows in doubt too, which may then arrive twice."),
        _value("--discard", "NAME", "Drop the sync's waiting rows, and withdraw any approval."),
    ],
    "Seeing what happened": [
        _flag("--status", "Show what the ledger holds for each sync."),
        _value("--explain", "ID", "Show what each sync holds for a named user, channel, address or number."),
        _flag("--history", "Write past runs and changes to standard output, as Singer messages."),
        _flag("--audit", "Compare Airship's named users with the ledger."),
        _flag("--repair", "With --audit: correct the ledger, so that the next whole model ends the drift."),
    ],
    "Looking after the ledger": [
        _value("--forget", "NAME", "Drop one sync's history."),
        _value("--unsuppress", "ID", "Let syncs send an erased person's rows again."),
        _value("--copy-ledger", "URL", "Copy the whole ledger into an empty one."),
    ],
}

_GOES_WITH = {"in_doubt": "retry", "repair": "audit"}
_DECISIONS = ("approve", "retry", "discard", "forget", "unsuppress")


def format_options(command: click.Command, context: click.Context, formatter: click.HelpFormatter) -> None:
    ours = [option for options in OPTIONS.values() for option in options]
    groups: dict[str, Sequence[click.Parameter]] = {
        "Options": [each for each in command.get_params(context) if each not in ours],
        **OPTIONS,
    }
    for title, options in groups.items():
        with formatter.section(title):
            formatter.write_dl([line for option in options if (line := option.get_help_record(context))])


def operate(options: Mapping[str, Any], config: Mapping[str, Any], stop: Stop) -> bool:
    """Carry out the options that read no input. False if none was given."""
    given = {name: value for name, value in options.items() if value not in (None, False)}
    for extra, main in _GOES_WITH.items():
        if extra in given and main not in given:
            raise click.UsageError(f"--{extra.replace('_', '-')} goes with --{main}.")

    def command(name: str) -> Any:  # Imported only now, since SQLAlchemy is slow to import.
        return resolve_name(f"target_airship.commands.{name}")

    steps: dict[str, Callable[..., object]] = {
        "check": lambda _: command("check:check")(config, stop),
        **{
            name: lambda value, name=name: _decide(
                command("decisions:Decisions")(config, stop), name, value, given
            )
            for name in _DECISIONS
        },
        "copy_ledger": lambda url: command("copy_ledger:copy_ledger")(config, stop, url),
        "status": lambda _: command("status:status")(config, stop),
        "explain": lambda anyone: command("explain:explain")(config, stop, anyone),
        "history": lambda _: command("history:write_history")(config, stop),
        "audit": lambda _: command("audit:audit")(config, stop, repair="repair" in given),
    }
    for name in (asked := [name for name in steps if name in given]):
        steps[name](given[name])
    return bool(asked)


def _decide(decisions: Any, name: str, value: str, given: Mapping[str, Any]) -> None:
    getattr(decisions, name)(value, **({"in_doubt": "in_doubt" in given} if name == "retry" else {}))
