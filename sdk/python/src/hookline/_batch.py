import json
import re
from base64 import b64decode
from collections.abc import Iterator
from typing import NamedTuple

_START = b'{"events":[{"id":'  # how each of Hookline's batches begins
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[\[\]{},]')
_ENTRY_DEPTH = 3  # within the batch, its list and an entry


class BatchEntry(NamedTuple):
    """One event of a batch."""

    id: str
    """The delivery's id. Drop repeats by this."""
    type: str
    sequence: int
    body: bytes
    """What a request of its own would carry, byte for byte."""
    content_type: str
    headers: dict[str, str]
    """For an event from a source, its provider's own headers that describe it."""


def split_batch(body: bytes) -> list[BatchEntry] | None:
    """Return a batch's events, or None if the body is not a batch."""
    if not body.startswith(_START):
        return None
    try:
        return [_entry(fields) for fields in _written_fields(body)] or None
    except (KeyError, TypeError, ValueError):
        return None


def _written_fields(batch: bytes) -> Iterator[dict[str, bytes]]:
    """Yield each entry's fields as they are written, since parsing a body would change its numbers and spaces."""
    depth = start = 0
    fields: dict[str, bytes] = {}
    for token in _TOKEN.finditer(batch):
        if token[0] in b"{[":
            if (depth := depth + 1) == _ENTRY_DEPTH:
                fields, start = {}, token.end()
        elif token[0] in b",}]":
            if depth == _ENTRY_DEPTH:
                name, _, value = batch[start:token.start()].partition(b":")
                fields[json.loads(name)], start = value, token.end()
            if token[0] != b"," and (depth := depth - 1) == _ENTRY_DEPTH - 1:
                yield fields


def _entry(written: dict[str, bytes]) -> BatchEntry:
    body = written.pop("body")
    fields = {name: json.loads(value) for name, value in written.items()}
    if "encoding" in fields:
        body = b64decode(json.loads(body), validate=True)
    content_type = fields.get("content_type", "application/json")
    return BatchEntry(fields["id"], fields["type"], fields["sequence"], body, content_type, fields.get("headers", {}))
