"""The `airship-sandbox` command."""

import argparse
import json
import signal
import sys
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from importlib.util import find_spec
from pathlib import Path

import msgspec

from airship_sandbox.sandbox import LOOPBACK, Sandbox
from airship_sandbox.state.project import Project
from airship_sandbox.summary import summarize

DEFAULT_PORT = 8787


def main(argv: list[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    options.run(options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="airship-sandbox", description="A local Airship to try and test against."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="serve on loopback until interrupted")
    serve.set_defaults(run=_serve)
    add = serve.add_argument
    add("--port", type=int, default=DEFAULT_PORT, help="0 picks a free one (default: %(default)s)")
    add("--json", action="store_true", help="print the URL and credentials as one line of JSON")
    add("--events", type=int, default=0, metavar="N", help="start with a backlog of N events")
    add("--compliance-events", type=int, default=0, metavar="N", help="the same for the compliance stream")
    add("--seed", type=int, default=0, help="of the backlog and of random faults")
    add("--keepalive", type=float, default=1.0, metavar="SECONDS", help="on an idle stream (default: 1)")
    add("--gzip", choices=["never", "asked", "always"], default="never", help="when to compress the stream")
    add("--latency-ms", type=float, default=0, metavar="MS", help="wait this long before each answer")
    add("--fault-rate", type=float, default=0, metavar="SHARE", help="fail this share of requests, 0 to 1")
    add("--no-history", action="store_true", help="count requests, events, tags and list rows, and keep none")
    add("--list-seconds", type=float, default=0, metavar="SECONDS", help="how long a list takes to process")
    add(
        "--attribute",
        action="append",
        default=[],
        metavar="ID[:TYPE]",
        help="define one: text, number, date, json",
    )
    add("--tag-group", action="append", default=[], metavar="NAME", help="define one")
    add("--project", type=Path, metavar="FILE", help="define more from a JSON file")

    state = commands.add_parser("state", help="show what a running sandbox holds")
    state.set_defaults(run=_show_state)
    state.add_argument("--port", type=int, default=DEFAULT_PORT, help="(default: %(default)s)")
    state.add_argument("--json", action="store_true", help="print all of it as JSON")
    return parser


def _serve(options: argparse.Namespace) -> None:
    if not find_spec("aiohttp"):
        sys.exit("airship-sandbox needs the `sandbox` extra. In the checkout: pip install '.[sandbox]'")
    sandbox = _build(options)
    try:
        with sandbox:
            signals: list[int] = []  # Not an Event: a handler that interrupted its holder would deadlock.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda number, _: signals.append(number))
            _announce(sandbox, as_json=options.json)
            while not signals:
                time.sleep(0.1)
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot serve on port {options.port}: {error}. Choose another with --port.")


def _build(options: argparse.Namespace) -> Sandbox:
    sandbox = Sandbox(
        port=options.port, latency=options.latency_ms / 1000, keep_history=not options.no_history
    )
    sandbox.stream.keepalive_seconds = options.keepalive
    sandbox.stream.gzip = options.gzip
    sandbox.lists.processing_seconds = options.list_seconds
    _define(sandbox.project, options)
    sandbox.events.generate(options.events, seed=options.seed)
    sandbox.compliance.generate(options.compliance_events, seed=options.seed)
    if options.fault_rate:
        sandbox.faults.random(options.fault_rate, seed=options.seed)
    return sandbox


def _define(project: Project, options: argparse.Namespace) -> None:
    attributes = {
        name: kind or "text" for name, _, kind in (each.partition(":") for each in options.attribute)
    }
    flags = {"attributes": attributes, "tag_groups": dict.fromkeys(options.tag_group, "active")}
    try:
        if options.project:
            project.extend(msgspec.json.decode(options.project.read_bytes(), type=Project))
        project.extend(msgspec.convert(flags, Project))
    except (OSError, msgspec.DecodeError) as error:
        sys.exit(f"Cannot define the project: {error}")


def _show_state(options: argparse.Namespace) -> None:
    try:
        with closing(HTTPConnection(LOOPBACK, options.port, timeout=60)) as connection:
            connection.request("GET", "/sandbox/state")
            text = connection.getresponse().read().decode()
        summary = summarize(json.loads(text))
    except (OSError, OverflowError, HTTPException, ValueError, KeyError):
        sys.exit(f"No sandbox answers on port {options.port}. Run `airship-sandbox serve`, or give --port.")
    print(text if options.json else summary)


def _announce(sandbox: Sandbox, *, as_json: bool) -> None:
    settings = {"api_url": sandbox.url, **sandbox.credentials.as_dict()}
    if as_json:
        print(json.dumps(settings), flush=True)
        return
    settings["private_key"] = "(shown with --json)"
    lines = [f"  {name:<18}{value}" for name, value in settings.items()]
    print("The Airship sandbox is serving. Ctrl-C stops it.", "", *lines, sep="\n", flush=True)
