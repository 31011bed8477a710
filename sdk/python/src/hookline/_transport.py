import http.client
import os
import select
import socket
import ssl
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from ._errors import ConnectionFailed

CONNECT_TIMEOUT = 10
IDLE_TIMEOUT = 60  # before the server's own


class Answer(NamedTuple):
    status: int
    retry_after: str
    body: bytes


class Server(NamedTuple):
    host: str
    port: int
    prefix: str
    tls: ssl.SSLContext | None


def locate(url: str, ssl_context: ssl.SSLContext | None) -> Server:
    base = urlsplit(url)
    if base.scheme not in ("http", "https") or not base.hostname:
        raise ValueError("the URL must look like https://hooks.example.com")
    tls = (ssl_context or ssl.create_default_context()) if base.scheme == "https" else None
    return Server(base.hostname, base.port or (443 if tls else 80), base.path.rstrip("/"), tls)


class _Idle(NamedTuple):
    connection: http.client.HTTPConnection
    since: float
    process: int

    def usable(self) -> bool:
        # A forked worker must not share its parent's connection.
        if self.process != os.getpid() or time.monotonic() - self.since > IDLE_TIMEOUT:
            return False
        return not readable(self.connection.sock)  # as it is once the server has closed it


def readable(sock: socket.socket) -> bool:
    if not hasattr(select, "poll"):  # Windows; elsewhere select() fails on descriptors past 1023
        return bool(select.select([sock], [], [], 0)[0])
    poll = select.poll()
    poll.register(sock, select.POLLIN)
    return bool(poll.poll(0))


def _parts(response: http.client.HTTPResponse) -> Iterator[bytes]:
    yield from iter(response.read1, b"")
    if response.length:  # a proxy may have given a length, which read1 does not check
        raise http.client.IncompleteRead(b"", response.length)


class Transport:
    """Makes single requests over kept connections, from any number of threads."""

    def __init__(self, url: str, timeout: float, ssl_context: ssl.SSLContext | None) -> None:
        self._server = locate(url, ssl_context)
        self._timeout = timeout
        self._idle: deque[_Idle] = deque()  # append and pop are atomic

    def send(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Answer:
        connection = self._reuse() or self._connect()
        try:
            with suppress(ConnectionError, ssl.SSLEOFError):  # a large body may be refused before it is all sent
                connection.request(method, self._server.prefix + path, body, headers)
            response = connection.getresponse()
            answer = Answer(response.status, response.headers.get("Retry-After", ""), response.read())
        except BaseException as error:
            connection.close()
            if isinstance(error, (OSError, http.client.HTTPException)):
                raise ConnectionFailed(f"no answer from Hookline: {error}") from error
            raise
        if not response.will_close:
            self._idle.append(_Idle(connection, time.monotonic(), os.getpid()))
        return answer

    @contextmanager
    def stream(self, path: str, headers: dict[str, str]) -> Iterator[Answer | Iterator[bytes]]:
        """Get the parts of a 200's body as they arrive, or else the whole refusal, over a connection of its own."""
        with closing(self._connect()) as connection:
            try:
                connection.request("GET", self._server.prefix + path, None, headers)
                response = connection.getresponse()
                if response.status == 200:
                    yield _parts(response)
                else:
                    yield Answer(response.status, response.headers.get("Retry-After", ""), response.read())
            except (OSError, http.client.HTTPException) as error:
                raise ConnectionFailed(f"the file was cut off: {error}") from error

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().connection.close()

    def _reuse(self) -> http.client.HTTPConnection | None:
        with suppress(IndexError):
            while not (idle := self._idle.pop()).usable():
                idle.connection.close()
            return idle.connection
        return None

    def _connect(self) -> http.client.HTTPConnection:
        host, port, _, tls = self._server
        timeout = min(self._timeout, CONNECT_TIMEOUT)
        connection = (
            http.client.HTTPSConnection(host, port, timeout=timeout, context=tls)
            if tls
            else http.client.HTTPConnection(host, port, timeout=timeout)
        )
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            raise ConnectionFailed(f"cannot connect to Hookline: {error}", sent=False) from error
        connection.sock.settimeout(self._timeout)
        return connection
