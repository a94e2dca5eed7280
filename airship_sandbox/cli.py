"""The `airship-sandbox` command."""

import argparse
import json
import signal
import sys
import threading
from importlib.util import find_spec

from airship_sandbox.sandbox import Sandbox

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
    add("--no-history", action="store_true", help="count requests, events and list rows without keeping them")
    return parser


def _serve(options: argparse.Namespace) -> None:
    if not find_spec("aiohttp"):
        sys.exit("airship-sandbox needs its extra: pip install 'airship-singer[sandbox]'")
    sandbox = _build(options)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        with sandbox:
            _announce(sandbox, as_json=options.json)
            stop.wait()
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot serve on port {options.port}: {error}. Choose another with --port.")


def _build(options: argparse.Namespace) -> Sandbox:
    sandbox = Sandbox(
        port=options.port, latency=options.latency_ms / 1000, keep_history=not options.no_history
    )
    sandbox.stream.keepalive_seconds = options.keepalive
    sandbox.stream.gzip = options.gzip
    sandbox.events.generate(options.events, seed=options.seed)
    sandbox.compliance.generate(options.compliance_events, seed=options.seed)
    if options.fault_rate:
        sandbox.faults.random(options.fault_rate, seed=options.seed)
    return sandbox


def _announce(sandbox: Sandbox, *, as_json: bool) -> None:
    settings = {"api_url": sandbox.url, **sandbox.credentials.as_dict()}
    if as_json:
        print(json.dumps(settings), flush=True)
        return
    settings["private_key"] = "(shown with --json)"
    lines = [f"  {name:<18}{value}" for name, value in settings.items()]
    print("The Airship sandbox is serving. Ctrl-C stops it.", "", *lines, sep="\n", flush=True)
