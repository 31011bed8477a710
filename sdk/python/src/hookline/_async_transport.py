import asyncio
import http.client
import io
import re
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

from ._errors import ConnectionFailed
from ._transport import CONNECT_TIMEOUT, IDLE_TIMEOUT, Answer, locate, readable

_T = TypeVar("_T")
_PART_SIZE = 64 << 10


class _Connection:
    """Speaks HTTP/1.1, for which the standard library has no asynchronous client."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, timeout: float) -> None:
        self._reader = reader
        self._writer = writer
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._idle_since: float | None = None  # set once a response has been read that allows another

    def usable(self) -> bool:
        if self._idle_since is None or time.monotonic() - self._idle_since > IDLE_TIMEOUT:
            return False
        if self._loop is not asyncio.get_running_loop() or self._writer.is_closing() or self._reader.at_eof():
            return False
        return not readable(self._writer.get_extra_info("socket"))

    def close(self) -> None:
        if not self._loop.is_closed():
            self._writer.transport.abort()

    async def request(self, message: bytes) -> tuple[int, http.client.HTTPMessage]:
        self._idle_since = None
        self._writer.write(message)  # This does not wait, since a large body may be refused before it is all sent.
        while True:
            line, _, head = (await self._read(self._reader.readuntil(b"\r\n\r\n"))).partition(b"\r\n")
            if not (start := re.match(rb"HTTP/1\.([01]) (\d{3})", line)):
                raise http.client.BadStatusLine(repr(line[:100]))
            headers = http.client.parse_headers(io.BytesIO(head))
            if start[1] == b"0":
                headers["Connection"] = "close"
            if (status := int(start[2])) >= 200:
                return status, headers

    async def parts(self, status: int, headers: http.client.HTTPMessage) -> AsyncIterator[bytes]:
        if status in (204, 304):
            pass
        elif headers.get("Transfer-Encoding", "").lower() == "chunked":
            while size := int((await self._line()).partition(b";")[0], 16):
                async for part in self._exactly(size):
                    yield part
                await self._line()
            while await self._line():  # trailers
                pass
        elif "Content-Length" in headers:
            async for part in self._exactly(int(headers["Content-Length"])):
                yield part
        else:
            while part := await self._read(self._reader.read(_PART_SIZE)):
                yield part
        closing = "close" in "".join(headers.get_all("Connection", [])).lower()
        if not closing and not self._writer.transport.get_write_buffer_size():
            self._idle_since = time.monotonic()

    async def answer(self, status: int, headers: http.client.HTTPMessage) -> Answer:
        return Answer(status, headers.get("Retry-After", ""), b"".join([part async for part in self.parts(status, headers)]))

    async def _exactly(self, size: int) -> AsyncIterator[bytes]:
        while size > 0:
            if not (part := await self._read(self._reader.read(min(size, _PART_SIZE)))):
                raise http.client.IncompleteRead(b"", size)
            size -= len(part)
            yield part

    async def _line(self) -> bytes:
        return (await self._read(self._reader.readuntil(b"\n"))).strip()

    async def _read(self, reading: Awaitable[_T]) -> _T:
        async with asyncio.timeout(self._timeout):
            return await reading


@contextmanager
def _failing_as(message: str, sent: bool = True) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, asyncio.LimitOverrunError, http.client.HTTPException) as error:
        raise ConnectionFailed(f"{message}: {str(error) or 'timed out'}", sent) from error


class AsyncTransport:
    """Makes single requests over kept connections, from any number of tasks."""

    def __init__(self, url: str, timeout: float, ssl_context: ssl.SSLContext | None, max_connections: int) -> None:
        if max_connections < 1:
            raise ValueError("max_connections must be at least 1")
        self._server = locate(url, ssl_context)
        self._timeout = timeout
        self._max_connections = max_connections
        self._idle: list[_Connection] = []
        self._turns: tuple[asyncio.AbstractEventLoop, asyncio.Semaphore] | None = None

    async def send(self, method: str, path: str, headers: Mapping[str, str], body: bytes | None) -> Answer:
        async with self._turn():
            message = self._message(method, path, headers, body or b"")
            connection = self._reuse() or await self._connect()
            try:
                with _failing_as("no answer from Hookline"):
                    return await connection.answer(*await connection.request(message))
            finally:  # which is also reached by a call that is cancelled
                if connection.usable():
                    self._idle.append(connection)
                else:
                    connection.close()

    @asynccontextmanager
    async def stream(self, path: str, headers: Mapping[str, str]) -> AsyncIterator[Answer | AsyncIterator[bytes]]:
        """Get the parts of a 200's body as they arrive, or else the whole refusal, over a connection of its own."""
        message = self._message("GET", path, headers, b"")
        connection = await self._connect()
        try:
            with _failing_as("the file was cut off"):
                status, head = await connection.request(message)
                yield connection.parts(status, head) if status == 200 else await connection.answer(status, head)
        finally:
            connection.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _turn(self) -> asyncio.Semaphore:
        loop = asyncio.get_running_loop()
        if self._turns is None or self._turns[0] is not loop:  # A semaphore serves one loop, and a client may outlive it.
            self._turns = loop, asyncio.Semaphore(self._max_connections)
        return self._turns[1]

    def _message(self, method: str, path: str, headers: Mapping[str, str], body: bytes) -> bytes:
        host, port, prefix, tls = self._server
        authority = f"[{host}]" if ":" in host else host.encode("idna").decode()
        if port != (443 if tls else 80):
            authority += f":{port}"
        lines = [f"{method} {prefix}{path} HTTP/1.1", f"Host: {authority}", f"Content-Length: {len(body)}"]
        for name, value in headers.items():
            if re.search("[\r\n\0]", value):
                raise ValueError(f"{name} must be one line")
            lines.append(f"{name}: {value}")
        return "\r\n".join([*lines, "", ""]).encode("latin-1") + body

    def _reuse(self) -> _Connection | None:
        while self._idle:
            if (connection := self._idle.pop()).usable():
                return connection
            connection.close()
        return None

    async def _connect(self) -> _Connection:
        host, port, _, tls = self._server
        with _failing_as("cannot connect to Hookline", sent=False):
            async with asyncio.timeout(min(self._timeout, CONNECT_TIMEOUT)):
                reader, writer = await asyncio.open_connection(host, port, ssl=tls)
        return _Connection(reader, writer, self._timeout)
