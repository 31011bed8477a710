"""A client for the Hookline webhook server, and a verifier of its signatures."""

from . import types
from ._client import Client
from ._errors import ConnectionFailed, HooklineError
from ._json import RawJSON
from ._verifier import VerificationError, Verifier

__all__ = ["Client", "ConnectionFailed", "HooklineError", "RawJSON", "VerificationError", "Verifier", "types"]
