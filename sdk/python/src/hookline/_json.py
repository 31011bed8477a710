import json
from collections.abc import Mapping
from typing import NoReturn


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_checker = json.JSONDecoder(parse_int=len, parse_float=len, parse_constant=_refuse_constant)  # numbers may be of any size
# Looking for cycles slows every publish. One still ends in a RecursionError.
_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":"))


class RawJSON:
    """JSON that is sent byte for byte, as an event's data or an event type's example or schema."""

    def __init__(self, value: str | bytes) -> None:
        """Raise ValueError unless value is one JSON value: anything more could add members to the request."""
        self.text = value if isinstance(value, str) else value.decode()
        _checker.decode(self.text)


def encode(members: Mapping[str, object]) -> str:
    """Write an object whose own members may be RawJSON."""
    pairs = (
        f"{_encoder.encode(name)}:{value.text if isinstance(value, RawJSON) else _encoder.encode(value)}"
        for name, value in members.items()
    )
    return "{" + ",".join(pairs) + "}"
