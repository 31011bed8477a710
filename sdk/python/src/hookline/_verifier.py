import re
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol
from urllib.parse import unquote_to_bytes

from ._batch import BatchEntry, split_batch
from ._contract import ISO_TIME, Carrier, Contract, Placeholder
from ._verification_error import VerificationError

Scheme = Literal["standard", "timestamped", "sha256"]
Encoding = Literal["hex", "base64"]

_TOLERANCE = 300  # the seconds by which a signed timestamp may be early or late
_TIMES = ("timestamp", "timestamp_ms", "timestamp_iso")
# A longer form is signed as it stands, which bounds the work of sorting a body that is not yet verified.
_MAX_FORM_FIELDS = 10000


class Headers(Protocol):
    """A dict, or the headers of any web framework's request."""

    def items(self) -> Iterable[tuple[str, str]]:
        ...


class _Format(NamedTuple):
    header: str
    preamble: str
    prefix: str
    encoding: Encoding
    separator: str
    inline_timestamp: bool


_FORMATS = {
    "standard": _Format("webhook-signature", "{id}.{timestamp}.", "v1,", "base64", " ", False),
    "timestamped": _Format("X-Webhook-Signature", "{timestamp}.", "v1=", "hex", ",", True),
    "sha256": _Format("X-Hookline-Signature", "", "sha256=", "hex", ",", False),
}


class Verifier:
    """Checks that requests were signed by a holder of the secret, or of the private key."""

    def __init__(
        self,
        scheme: Scheme | Mapping[str, Any],
        secrets: str | Iterable[str],
        *,
        url: str = "",
        method: str = "POST",
        signature_header: str | None = None,
        id_header: str = "webhook-id",
        timestamp_header: str = "webhook-timestamp",
        preamble: str | None = None,
        prefix: str | None = None,
        encoding: Encoding | None = None,
        separator: str | None = None,
        max_age: float = _TOLERANCE,
        now: Callable[[], float] = time.time,
    ) -> None:
        """Take a scheme's name or a sender's contract, and one secret or public key, or several while rotating.

        Whatever cannot be used raises here, so that it is noticed. url is the endpoint's as the
        sender has it, without a user name or password, and is needed if the contract signs {url}.

        The keywords from signature_header to separator change a named scheme. preamble is signed
        ahead of the body, and may hold {id} and {timestamp}. prefix precedes each
        signature, and separator stands between them.

        max_age is how many seconds old a signed timestamp may be. Raise it for messages that wait in a queue.
        """
        if isinstance(scheme, Mapping):
            self._contract = Contract(scheme)
        elif scheme in _FORMATS:
            usual = _FORMATS[scheme]
            separator = separator or usual.separator
            inline = "t={timestamp}" + separator if usual.inline_timestamp else ""
            self._contract = Contract({
                "header": signature_header or usual.header,
                "key": "whsec" if scheme == "standard" else "text",
                "signs": _as_template(usual.preamble if preamble is None else preamble, r"(\{id\}|\{timestamp\})") + "{body}",
                "value": inline + _as_template(usual.prefix if prefix is None else prefix, "(?!)") + "{signature}",
                "encoding": encoding or usual.encoding,
                "separator": separator,
                "headers": {id_header: "{id}", timestamp_header: "{timestamp}"},
            })
        else:
            raise ValueError("give a contract, or the scheme standard, timestamped or sha256")
        secrets = [secrets] if isinstance(secrets, str) else list(secrets)
        if not secrets or any(not secret or secret == "whsec_" for secret in secrets):
            raise VerificationError("a signing secret is missing or empty", "no_secret")
        self._checks = [self._contract.algorithm.with_key(secret, self._contract.key_form) for secret in secrets]
        if not url and Placeholder("url") in self._contract.signs:
            raise VerificationError("the signature covers the URL, and the verifier was given none", "no_url")
        self._known = {"url": url, "method": method}
        self._max_age = max_age
        self._now = now

    def verify(self, headers: Headers, body: bytes) -> None:
        """Raise VerificationError unless some signature matches some secret. body is the request's, as it arrived."""
        if not isinstance(body, (bytes, bytearray)):
            raise TypeError("the body must be the bytes that arrived, not text or parsed JSON")
        contract = self._contract
        value = self._lookup(headers, contract.header, contract.separator or ",")
        if not value:
            raise VerificationError(f"the request has no {contract.header} header", "missing_signature")
        items = [item.strip(" \t") for item in value.split(contract.separator)] if contract.separator else [value]
        values = self._known | {carrier.name: self._read(carrier, headers, items) for carrier in contract.carriers}

        def fill(part: str | Placeholder) -> bytes:
            if isinstance(part, str):
                return part.encode()
            if part.name == "form":
                return _sorted_form(bytes(body))
            return body if part.name == "body" else values[part.name].encode(errors="backslashreplace")

        signed = b"".join(map(fill, contract.signs))
        signatures = [signature for item in items if (signature := contract.signature_in(item))]
        if not any(check(signed, signatures) for check in self._checks):
            raise VerificationError("no signature matches the body and the secret", "mismatch")
        ages = (int(self._now()) - _seconds(name, values[name]) for name in _TIMES if name in values)
        if not all(-_TOLERANCE <= age <= self._max_age for age in ages):
            raise VerificationError("the signature's timestamp is too far from now", "stale_timestamp")

    def verify_batch(self, headers: Headers, body: bytes) -> list[BatchEntry] | None:
        """Verify a request, and return its events in order. None means that it is genuine, but not a batch."""
        self.verify(headers, body)
        return split_batch(bytes(body))

    def _read(self, carrier: Carrier, headers: Headers, items: list[str]) -> str:
        texts = [self._lookup(headers, carrier.header, ",")] if carrier.header else items
        text = next((found for found in map(carrier.read, texts) if found is not None), "")
        malformed = VerificationError(f"{carrier.header or self._contract.header} holds no valid {carrier.name}", "malformed_header")
        if not text and carrier.name != "subject":
            raise malformed
        if carrier.name in _TIMES:
            try:
                _seconds(carrier.name, text)
            except ValueError:
                raise malformed from None
        return text

    def _lookup(self, headers: Headers, name: str, separator: str) -> str:
        alias = self._contract.aliases.get(name)
        return _lookup(headers, name, separator) or (_lookup(headers, alias, separator) if alias else "")


def _as_template(text: str, placeholders: str) -> str:
    """Keep as text the braces of everything but the given placeholders."""
    pieces = re.split(placeholders, text)
    if any("{" in piece for piece in pieces[::2]):
        pieces[::2] = [piece.replace("{", "{{").replace("}", "}}") for piece in pieces[::2]]
    return "".join(pieces)


def _seconds(name: str, text: str) -> int:
    if not re.fullmatch(ISO_TIME if name == "timestamp_iso" else "0|[1-9][0-9]{0,17}", text, re.ASCII):
        raise ValueError(name)
    if name == "timestamp_iso":
        return int(datetime.fromisoformat(text).timestamp())
    return int(text) // 1000 if name == "timestamp_ms" else int(text)


def _lookup(headers: Headers, name: str, separator: str) -> str:
    value = separator.join(value for key, value in headers.items() if key.lower() == name.lower()).strip(" \t\r\n")
    try:
        return value.encode("latin-1").decode()  # Senders write UTF-8, which WSGI and most frameworks hand over as Latin-1.
    except UnicodeError:
        return value


def _sorted_form(body: bytes) -> bytes:
    """Leave out no field, however malformed, since that field would then be unsigned."""
    if body.count(b"&") >= _MAX_FORM_FIELDS:
        return body
    fields = {(_unescape(name), _unescape(value)) for name, _, value in (field.partition(b"=") for field in body.split(b"&"))}
    return b"".join(name + value for name, value in sorted(fields))


def _unescape(text: bytes) -> bytes:
    return text if re.search(b"%(?![0-9A-Fa-f]{2})", text) else unquote_to_bytes(text.replace(b"+", b" "))
