"""What a call sends, what its answer means and when it is repeated. There is no I/O here, so both clients share it."""

import json
import random
import re
import ssl
import time
from collections.abc import Mapping
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, urlencode

from ._errors import ConnectionFailed, HooklineError
from ._json import decode, encode, format_time
from ._transport import Answer

RETRIES = 4
TIMEOUT = 90  # past a feed's longest wait
_FIRST_DELAY = 0.25
_MAX_DELAY = 30  # a longer Retry-After is left to the caller


class Request(NamedTuple):
    method: str
    path: str  # a pattern whose placeholders are filled from ids
    ids: Mapping[str, str] = {}
    query: Mapping[str, str | int | datetime | None] = {}
    body: Mapping[str, object] | bytes | None = None  # an object to encode, or JSON
    idempotency_key: str = ""
    if_match: str | None = None
    if_absent: bool = False
    repeatable: bool = False  # carrying it out twice does no harm

    def target(self) -> str:
        path = self.path.format_map({name: _segment(name, value) for name, value in self.ids.items()})
        given = {name: _parameter(name, value) for name, value in self.query.items() if value is not None}
        return f"{path}?{urlencode(given)}" if given else path

    def page(self, cursor: str | None) -> "Request":
        return self._replace(query={**self.query, "limit": self.query.get("limit") or 100, "cursor": cursor})


def common_headers(key: str) -> dict[str, str]:
    if not re.fullmatch("[ -~]+", key := key.strip()):  # or http.client would put the key in its error
        raise ValueError("the key must be one line of ASCII")
    return {"Authorization": f"Bearer {key}", "User-Agent": "hookline-python"}


class Call:
    """One request, through all its attempts."""

    def __init__(self, request: Request, headers: Mapping[str, str], retries: int) -> None:
        self.method = request.method
        self.target = request.target()
        self.headers = dict(headers)
        self.body: bytes | None = None
        if request.body is not None:
            self.body = request.body if isinstance(request.body, bytes) else encode(request.body)
            self.headers["Content-Type"] = "application/json"
        if request.idempotency_key:
            # A header's characters are written as single bytes, and the server reads UTF-8.
            self.headers["Idempotency-Key"] = request.idempotency_key.encode().decode("latin-1")
        if request.if_match is not None:
            self.headers["If-Match"] = request.if_match
        if request.if_absent:
            self.headers["If-None-Match"] = "*"
        # A repeat of a conditional edit would be refused for the first try's own change.
        self._repeatable = request.repeatable and request.if_match is None and not request.if_absent
        self._retries = retries
        self._repeats = 0
        self._may_have_acted = False

    def was_done(self, error: HooklineError | ConnectionFailed) -> bool:
        """Say whether the error only shows that an earlier attempt has deleted the object."""
        return self._may_have_acted and self.method == "DELETE" and isinstance(error, HooklineError) and error.code == "NOT_FOUND"

    def delay_after(self, error: HooklineError | ConnectionFailed) -> float:
        """Return the seconds to wait before the next attempt, or raise the error if there is to be none."""
        failure = _classify(error)
        asked = error.retry_after if isinstance(error, HooklineError) else 0
        safe = failure == "untouched" or failure == "uncertain" and self._repeatable
        if not safe or self._repeats >= self._retries or asked > _MAX_DELAY:
            raise error
        self._may_have_acted |= failure == "uncertain"
        half: float = min(_FIRST_DELAY * 2**self._repeats, _MAX_DELAY) / 2
        self._repeats += 1
        return max(asked, half) + random.uniform(0, half)


def _parameter(name: str, value: str | int | datetime) -> str:
    if isinstance(value, datetime):
        return format_time(name, value)
    return value if isinstance(value, str) else json.dumps(value)


def _classify(error: HooklineError | ConnectionFailed) -> Literal["lasting", "untouched", "uncertain"]:
    """Say whether a repeat would fail too, and if not, whether the server may have acted."""
    if isinstance(error, HooklineError):
        return "untouched" if error.status == 429 else "uncertain" if error.status >= 500 else "lasting"
    if isinstance(error.__cause__, ssl.SSLCertVerificationError):
        return "lasting"
    return "uncertain" if error.sent else "untouched"


def _segment(name: str, value: str) -> str:
    if not value:
        raise ValueError(f"{name} is empty")
    return quote(value, safe="") if value.strip(".") else "%2E" * len(value)  # dots alone would name the thing above


def document_of(answer: Answer) -> Any:
    if answer.status == 204:
        return None
    try:
        document = decode(answer.body)
    except ValueError:
        document = None  # a proxy has answered, or the URL is wrong
    if isinstance(document, dict) and answer.status // 100 == 2:
        return document
    if not isinstance(document, dict) or "code" not in document:
        document = {"code": "UNEXPECTED_ANSWER", "detail": f"something other than Hookline's API responded with {answer.status}"}
    raise HooklineError(
        document.get("detail", ""),
        answer.status,
        document["code"],
        document.get("member"),
        _seconds(answer.retry_after),
        document.get("resume_after"),
    )


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else 0
