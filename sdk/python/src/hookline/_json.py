import json
from codecs import BOM_UTF8
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NoReturn


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _whole_number(digits: str) -> float:
    try:
        return int(digits)
    except ValueError:  # past Python's limit on digits, which must not hide the rest of a page
        return float(digits)


def format_time(name: str, moment: datetime) -> str:
    """Write RFC 3339, in UTC. A naive datetime is refused, since it could mean UTC or this machine's time."""
    if moment.utcoffset() is None:
        raise ValueError(f"{name} is a naive datetime; give it a time zone, as datetime.now(UTC) or .astimezone() does")
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _nested_time(value: object) -> str:
    if isinstance(value, datetime):
        return format_time("a nested value", value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


_decoder = json.JSONDecoder(parse_int=_whole_number)
_checker = json.JSONDecoder(parse_int=len, parse_float=len, parse_constant=_refuse_constant)  # numbers may be of any size
# Looking for cycles slows every publish. One still ends in a RecursionError.
_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":"), default=_nested_time)


class RawJSON:
    """JSON that is sent byte for byte, as an event's data or an event type's example or schema."""

    def __init__(self, value: str | bytes, *, check: bool = True) -> None:
        """Raise ValueError unless value is one JSON value: anything more could add members to the request.

        That takes as long as parsing it. Turn check off only for what an encoder has written.
        """
        self.encoded = value.encode() if isinstance(value, str) else value.removeprefix(BOM_UTF8)
        if check:
            _checker.decode(value if isinstance(value, str) else self.encoded.decode())


def encode(members: Mapping[str, object]) -> bytes:
    """Write an object whose own members may be RawJSON."""
    pieces: list[bytes] = []  # joined once, since one of them may be large
    for name, value in members.items():
        if isinstance(value, datetime):
            value = format_time(name, value)
        pieces += b",", _encode(name), b":", value.encoded if isinstance(value, RawJSON) else _encode(value)
    return b"".join([b"{", *pieces[1:], b"}"])


def decode(text: bytes) -> Any:
    return _decoder.decode(text.decode())


def _encode(value: object) -> bytes:
    return _encoder.encode(value).encode()
