import base64
import hmac
import re
import time
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, Protocol

Scheme = Literal["standard", "timestamped", "sha256"]
Encoding = Literal["hex", "base64"]
# The first two are faults of the receiver's set-up, and the rest of the request.
Code = Literal["no_secret", "malformed_secret", "missing_signature", "malformed_header", "mismatch", "stale_timestamp"]

_TOLERANCE = 300  # the seconds by which a signed timestamp may be early or late


class Headers(Protocol):
    """A dict, or the headers of any web framework's request."""

    def items(self) -> Iterable[tuple[str, str]]:
        ...


class VerificationError(Exception):
    """Holds neither a secret nor the expected signature."""

    def __init__(self, message: str, code: Code = "mismatch") -> None:
        super().__init__(message)
        self.code = code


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
    """Checks that requests were signed by a holder of the secret."""

    def __init__(
        self,
        scheme: Scheme,
        secrets: str | Iterable[str],
        *,
        signature_header: str | None = None,
        id_header: str = "webhook-id",
        timestamp_header: str = "webhook-timestamp",
        preamble: str | None = None,
        prefix: str | None = None,
        encoding: Encoding | None = None,
        separator: str | None = None,
        now: Callable[[], float] = time.time,
    ) -> None:
        """Accept one secret, or several while rotating. An empty or malformed one raises, so that it is noticed.

        The keywords are for what the sender's profile changes. preamble is signed
        ahead of the body, and may hold {id} and {timestamp}. prefix precedes each
        signature, and separator stands between them.
        """
        if scheme not in _FORMATS:
            raise ValueError("the scheme must be standard, timestamped or sha256")
        self._keys = [_key(scheme, secret) for secret in ([secrets] if isinstance(secrets, str) else secrets)]
        if not self._keys:
            raise VerificationError("no signing secret was given", "no_secret")
        usual = _FORMATS[scheme]
        self._format = usual._replace(
            header=signature_header or usual.header,
            preamble=usual.preamble if preamble is None else preamble,
            prefix=usual.prefix if prefix is None else prefix,
            encoding=encoding or usual.encoding,
            separator=separator or usual.separator,
        )
        self._id_header, self._timestamp_header, self._now = id_header, timestamp_header, now

    def verify(self, headers: Headers, body: bytes) -> None:
        """Raise VerificationError unless some signature matches some secret. body is the request's, as it arrived."""
        if not isinstance(body, (bytes, bytearray)):
            raise TypeError("the body must be the bytes that arrived, not text or parsed JSON")
        form = self._format
        value = _lookup(headers, form.header, form.separator)
        if not value:
            raise VerificationError(f"the request has no {form.header} header", "missing_signature")
        items = [item.strip() for item in value.split(form.separator)]

        values = {
            "{id}": self._id(headers) if "{id}" in form.preamble else "",
            "{timestamp}": self._timestamp(headers, items) if "{timestamp}" in form.preamble else "",
        }
        signed = re.sub(r"\{id\}|\{timestamp\}", lambda match: values[match[0]], form.preamble).encode(errors="replace") + body
        expected = [self._sign(key, signed) for key in self._keys]
        if not any(hmac.compare_digest(item, one) for item in items if item.isascii() for one in expected):
            raise VerificationError("no signature matches the body and the secret", "mismatch")
        if values["{timestamp}"] and abs(int(self._now()) - int(values["{timestamp}"])) > _TOLERANCE:
            raise VerificationError("the signature's timestamp is over 5 minutes from now", "stale_timestamp")

    def _sign(self, key: bytes, signed: bytes) -> str:
        mac = hmac.digest(key, signed, "sha256")
        return self._format.prefix + (mac.hex() if self._format.encoding == "hex" else base64.b64encode(mac).decode())

    def _id(self, headers: Headers) -> str:
        if value := _lookup(headers, self._id_header, ","):
            return value
        raise VerificationError(f"{self._id_header} is missing", "malformed_header")

    def _timestamp(self, headers: Headers, items: list[str]) -> str:
        if self._format.inline_timestamp:
            where, text = "the item t=", next((item[2:] for item in items if item.startswith("t=")), "")
        else:
            where, text = self._timestamp_header, _lookup(headers, self._timestamp_header, ",")
        if not re.fullmatch("0|[1-9][0-9]{0,17}", text):
            raise VerificationError(f"{where} must hold Unix seconds", "malformed_header")
        return text


def _key(scheme: Scheme, secret: str) -> bytes:
    """The scheme decides how a secret becomes a key, never the look of the secret."""
    if not secret or secret == "whsec_":
        raise VerificationError("a signing secret is empty", "no_secret")
    if scheme != "standard":
        return secret.encode()
    encoded = secret.strip().removeprefix("whsec_").rstrip("=")
    if not re.fullmatch("[A-Za-z0-9+/]+", encoded) or len(encoded) % 4 == 1:
        raise VerificationError("a signing secret is not base64 after whsec_", "malformed_secret")
    return base64.b64decode(encoded + "==")


def _lookup(headers: Headers, name: str, separator: str) -> str:
    return separator.join(value for key, value in headers.items() if key.lower() == name.lower()).strip()
