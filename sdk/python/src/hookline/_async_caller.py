import asyncio
import ssl
from collections.abc import AsyncIterator
from typing import Any, Self

from ._async_transport import AsyncTransport
from ._call import RETRIES, TIMEOUT, Call, Request, common_headers, document_of
from ._errors import ConnectionFailed, HooklineError
from ._transport import Answer


class AsyncCaller:
    """Is Caller for asyncio."""

    def __init__(
        self,
        url: str,
        key: str,
        *,
        retries: int = RETRIES,
        timeout: float = TIMEOUT,
        ssl_context: ssl.SSLContext | None = None,
        max_connections: int = 100,
    ) -> None:
        """Take the same arguments as Client, and the most calls to have open at once. Further ones wait their turn."""
        self._headers = common_headers(key)
        self._transport = AsyncTransport(url, timeout, ssl_context, max_connections)
        self._retries = retries

    async def close(self) -> None:
        """Close the connections that are not in use. The client still works afterwards."""
        self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(self, request: Request) -> Any:
        call = Call(request, self._headers, self._retries)
        while True:
            try:
                return document_of(await self._transport.send(call.method, call.target, call.headers, call.body))
            except (HooklineError, ConnectionFailed) as error:
                if call.was_done(error):
                    return None
                delay = call.delay_after(error)
            await asyncio.sleep(delay)

    async def _download(self, request: Request) -> AsyncIterator[bytes]:
        async with self._transport.stream(request.target(), self._headers) as answer:
            if isinstance(answer, Answer):
                document_of(answer)
            else:
                async for part in answer:
                    yield part

    async def _list(self, request: Request) -> AsyncIterator[Any]:
        cursor = None
        while True:
            page = await self._call(request.page(cursor))
            for item in page["data"]:
                yield item
            if (cursor := page["next_cursor"]) is None:
                return
