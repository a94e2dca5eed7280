"""The target's settings, declared once. Each sync type adds its own in `options`."""

from functools import cache
from typing import Any

from airship_plugin.settings import PROJECT_SETTINGS, Schema, closed, secret, setting, token
from target_airship.syncs import TYPES
from target_airship.syncs.base import Strategy, Sync
from target_airship.syncs.declaring import Scope, identifying, not_identifying

_PERCENT: dict[str, Any] = {"minimum": 0, "maximum": 100}
_SCALAR = ["string", "number", "boolean", "null"]
_NAME: dict[str, Any] = {"minLength": 1, "pattern": r"^[^\x00]+$", "patternMeans": "text"}

SYNC_SETTINGS = {
    "stream": identifying(
        setting("string", "The stream to read, by its exact name. Optional for plain JSON.", **_NAME),
        Scope.FIRING,
    ),
    "type": identifying(
        setting(
            "string", "The sync type. Defaults to `stream`, if that is the name of one.", enum=list(TYPES)
        ),
        Scope.EVERY_SYNC,
    ),
    "name": identifying(
        setting("string", "What the ledger knows the sync by. Defaults to `stream`.", **_NAME)
    ),
    "renamed_from": identifying(
        setting("string", "The sync's former name, whose history it takes over.", **_NAME)
    ),
    "mode": identifying(setting("string", "What a row and its absence mean."), Scope.EVERY_SYNC),
    "columns": identifying(
        setting(
            "object",
            "`{field: column}`, where the two are not named alike. Null unbinds a field.",
            additionalProperties={"type": ["string", "null"]},
        ),
        Scope.UNNAMED,
    ),
    "values": identifying(setting("object", "`{field: constant}`."), Scope.UNNAMED),
    "identifier": identifying(setting("string", "Which identifier to use, if the stream has several.")),
    "key": identifying(
        setting(
            "array",
            "The columns that identify a row. Defaults to the stream's key, and then to the identifier.",
            items={"type": "string"},
            minItems=1,
        ),
        Scope.EVERY_SYNC,
    ),
    "where": identifying(
        setting(
            "object",
            "`{column: value or list}`. Only rows that match all of these are synced.",
            additionalProperties={"type": [*_SCALAR, "array"], "items": {"type": _SCALAR}, "minItems": 1},
        ),
        Scope.FIRING,
        Scope.UNNAMED,
    ),
    "deleted_column": identifying(
        setting("string", "A flag or a time that marks a row as deleted, as `_sdc_deleted_at` does."),
        Scope.FIRING,
    ),
} | not_identifying(
    {
        "skip_anonymous": setting(
            "boolean", "Skip rows with no identifier instead of rejecting them.", default=False
        ),
        "resync": setting(
            "boolean", "Send unchanged rows again. Events, messages and subscriptions are not.", default=False
        ),
        "trust_end_of_input": setting(
            "boolean", "Take the end of input as proof that the model is whole.", default=False
        ),
        "max_removed_percent": setting(
            "number",
            "A guard trips if more than this share of what the sync holds would go.",
            default=25,
            **_PERCENT,
        ),
    }
)

_WHICH_AIRSHIP = ("app_key", "region", "api_url")

SETTINGS = closed(
    {name: identifying(PROJECT_SETTINGS[name], Scope.EVERY_SYNC) for name in _WHICH_AIRSHIP}
    | not_identifying(
        {
            "master_secret": token("The project's master secret. Give one kind of credentials."),
            "access_token": token("A bearer token."),
            "client_id": setting(
                "string", "An OAuth client's ID; give `client_secret` or `private_key` with it."
            ),
            "client_secret": token("The OAuth client's secret."),
            "private_key": secret("The OAuth client's private key, as PEM text."),
            "syncs": setting("array", "What to send where.", items={"type": "object"}, minItems=1),
            "ledger_url": secret(
                "Where the ledger is: SQLite or PostgreSQL. Defaults to SQLite in your data folder.",
                secretIf="[:=@]",  # A bare file name holds no password, and masking it would garble its error.
            ),
            "allow_first_run": setting(
                "boolean",
                "Let syncs that need a history start without one. Give it once.",
                default=False,
            ),
            "resync": setting("boolean", "Turn on `resync` for every sync.", default=False),
            "dry_run": setting(
                "boolean", "Show the plan, and change nothing in Airship or the ledger.", default=False
            ),
            "input_format": setting(
                "string", "What the input is.", enum=["auto", "singer", "json"], default="auto"
            ),
            "max_rejected_percent": setting(
                "number",
                "A sync fails if more than this share of its rows is rejected. Ten rejected rows or fewer fail it "
                "only if it has no others.",
                default=10,
                **_PERCENT,
            ),
            "concurrency": setting(
                "integer", "The most requests in flight.", minimum=1, maximum=256, default=32
            ),
            "max_requests_per_second": setting(
                "number", "A limit on the rate of requests.", exclusiveMinimum=0
            ),
            "max_retries": setting(
                "integer", "Retries of a request that is safe to repeat.", minimum=0, default=5
            ),
            "request_timeout_seconds": setting(
                "number", "How long to wait for an answer.", exclusiveMinimum=0, maximum=3600, default=60
            ),
            "rejects_path": setting(
                "string", "A JSON Lines file to which rejected and in-doubt rows are added."
            ),
            "report_path": setting("string", "A file for the run's summary as JSON."),
            "plan_path": setting(
                "string",
                "A JSON Lines file for the changes of a dry run or a tripped guard, and for an audit's findings.",
            ),
            "history_days": setting(
                "integer", "How long the ledger keeps history; 0 keeps none.", minimum=0, default=30
            ),
            "request_log_path": setting(
                "string", "A JSON Lines file to which every request and response is added."
            ),
            "alert_urls": setting(
                "array",
                "Apprise URLs to notify of a failure or new rejections.",
                items={"type": "string"},
                secret=True,
                writeOnly=True,
            ),
        }
    ),
    "app_key",
    "syncs",
)


@cache
def sync_schema(kind: type[Sync]) -> Schema:
    """The settings of one sync type, less those that could have no effect on it."""
    properties = SYNC_SETTINGS | dict(kind.options)
    default = {} if kind.mode_must_be_given else {"default": next(iter(kind.modes))}
    properties["mode"] = properties["mode"] | {"enum": list(kind.modes), **default}
    properties["identifier"] = properties["identifier"] | {"enum": list(kind.identifiers)}
    if not kind.identifiers:
        del properties["identifier"], properties["skip_anonymous"]
    if "mirror" not in kind.modes:
        if not kind.sends.has_consent:
            del properties["max_removed_percent"]
        if Strategy.FIRE_ONCE not in kind.modes.values():
            del properties["trust_end_of_input"]
    return closed(properties)
