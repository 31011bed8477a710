from collections.abc import Iterable
from typing import cast

from . import types
from ._caller import Request
from ._json import encode
from ._keys import new_idempotency_key
from ._operations import Operations


class Client(Operations):
    """Calls one Hookline server. It keeps its connections open, so make one and share it among threads."""

    def publish(self, workspace: str, event: types.EventInput, *, idempotency_key: str | None = None) -> types.Receipt:
        """Store an event and its deliveries.

        For 24 hours, a repeat under the same key from any process gets the first
        answer. A key is made up unless given, so retries cannot publish twice.
        """
        request = Request(
            "POST",
            "/v1/workspaces/{workspace}/events",
            ids={"workspace": workspace},
            body=event,
            idempotency_key=idempotency_key or new_idempotency_key(),
            repeatable=True,
        )
        return cast(types.Receipt, self._call(request))

    def publish_batch(self, events: Iterable[types.BatchEvent]) -> list[types.Receipt]:
        """Store events all or none, and return their receipts in order. Missing idempotency keys are made up."""
        encoded = (encode({**event, "idempotency_key": event.get("idempotency_key") or new_idempotency_key()}) for event in events)
        request = Request("POST", "/v1/events/batch", body=b'{"events":[%b]}' % b",".join(encoded), repeatable=True)
        return cast(types.BatchReceipt, self._call(request))["data"]

    def broadcast(self, event: types.BroadcastInput, *, idempotency_key: str | None = None) -> types.Broadcast:
        """Store an event that the server then publishes in every workspace. An idempotency key is made up unless given."""
        key = idempotency_key or new_idempotency_key()
        request = Request("POST", "/v1/events/broadcast", body=event, idempotency_key=key, repeatable=True)
        return cast(types.Broadcast, self._call(request))
