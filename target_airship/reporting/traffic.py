"""Counting every request and, if asked, logging it with its response. Headers are never written."""

import threading
import time
from pathlib import Path
from typing import Any

from airship_client.errors import AirshipError
from airship_client.transport import Exchange, Payload
from airship_plugin.errors import Failure
from target_airship.reporting.files import JsonLines, timestamp
from target_airship.rows.values import decode
from target_airship.syncs.base import logger


class Traffic:
    def __init__(self, log: JsonLines | None) -> None:
        self._log = log
        self._lock = threading.Lock()
        self.requests = 0

    def observe(self, exchange: Exchange) -> None:
        with self._lock:
            self.requests += 1
        if log := self._log:
            try:
                log.write(_described(exchange))
            except Failure as failure:  # The request has been made: its outcome matters more than its log.
                self._log = None
                logger.warning("%s No more requests will be logged.", failure)


def _described(exchange: Exchange) -> dict[str, Any]:
    line = {"at": timestamp(time.time()), "method": exchange.method, "url": exchange.url}
    line |= {"request": _readable(exchange.payload), "milliseconds": round(exchange.seconds * 1000)}  # type: ignore[dict-item]
    outcome = exchange.outcome
    if isinstance(outcome, AirshipError):
        return line | {"error": str(outcome)}
    content = "(a download)" if exchange.streamed else _readable(outcome.content)
    return {**line, "status": outcome.status_code, "response": content}


def _readable(payload: Payload) -> Any:
    if isinstance(payload, Path):
        return f"({payload.stat().st_size:,} bytes of gzipped CSV)"
    try:
        return decode(payload) if payload else None
    except (ValueError, RecursionError, ArithmeticError):
        return payload and payload.decode(errors="replace")
