"""A client for the Hookline webhook server, and a verifier of its signatures."""

from . import types
from ._batch import BatchEntry
from ._client import AsyncClient, Client
from ._errors import ConnectionFailed, HooklineError
from ._json import RawJSON
from ._keys import new_idempotency_key
from ._verification_error import VerificationError
from ._verifier import Verifier

__all__ = [
    "AsyncClient",
    "BatchEntry",
    "Client",
    "ConnectionFailed",
    "HooklineError",
    "RawJSON",
    "VerificationError",
    "Verifier",
    "new_idempotency_key",
    "types",
]
