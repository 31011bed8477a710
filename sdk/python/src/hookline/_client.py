from collections.abc import Iterable
from typing import cast

from . import types
from ._async_operations import AsyncOperations
from ._call import Request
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
        return cast(types.Receipt, self._call(_publish(workspace, event, idempotency_key)))

    def publish_batch(self, events: Iterable[types.BatchEvent]) -> list[types.Receipt]:
        """Store events all or none, and return their receipts in order. Missing idempotency keys are made up."""
        return cast(types.BatchReceipt, self._call(_publish_batch(events)))["data"]

    def broadcast(self, event: types.BroadcastInput, *, idempotency_key: str | None = None) -> types.Broadcast:
        """Store an event that the server then publishes in every workspace. An idempotency key is made up unless given."""
        return cast(types.Broadcast, self._call(_broadcast(event, idempotency_key)))


class AsyncClient(AsyncOperations):
    """Is Client for asyncio: await its calls, and read its lists and exports with async for. Share one among a loop's tasks."""

    async def publish(self, workspace: str, event: types.EventInput, *, idempotency_key: str | None = None) -> types.Receipt:
        """See Client.publish."""
        return cast(types.Receipt, await self._call(_publish(workspace, event, idempotency_key)))

    async def publish_batch(self, events: Iterable[types.BatchEvent]) -> list[types.Receipt]:
        """See Client.publish_batch."""
        return cast(types.BatchReceipt, await self._call(_publish_batch(events)))["data"]

    async def broadcast(self, event: types.BroadcastInput, *, idempotency_key: str | None = None) -> types.Broadcast:
        """See Client.broadcast."""
        return cast(types.Broadcast, await self._call(_broadcast(event, idempotency_key)))


def _publish(workspace: str, event: types.EventInput, key: str | None) -> Request:
    path = "/v1/workspaces/{workspace}/events"
    return Request("POST", path, ids={"workspace": workspace}, body=event, idempotency_key=key or new_idempotency_key(), repeatable=True)


def _publish_batch(events: Iterable[types.BatchEvent]) -> Request:
    encoded = (encode({**event, "idempotency_key": event.get("idempotency_key") or new_idempotency_key()}) for event in events)
    return Request("POST", "/v1/events/batch", body=b'{"events":[%b]}' % b",".join(encoded), repeatable=True)


def _broadcast(event: types.BroadcastInput, key: str | None) -> Request:
    return Request("POST", "/v1/events/broadcast", body=event, idempotency_key=key or new_idempotency_key(), repeatable=True)
