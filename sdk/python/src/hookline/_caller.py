import ssl
import time
from collections.abc import Iterator
from typing import Any, Self

from ._call import RETRIES, TIMEOUT, Call, Request, common_headers, document_of
from ._errors import ConnectionFailed, HooklineError
from ._transport import Answer, Transport


class Caller:
    """Makes calls that block."""

    def __init__(
        self, url: str, key: str, *, retries: int = RETRIES, timeout: float = TIMEOUT, ssl_context: ssl.SSLContext | None = None
    ) -> None:
        """Call the server at url, such as http://127.0.0.1:8470, with an API key or the admin key.

        retries is how often a call may be repeated. timeout is how many seconds
        the server may stay silent; the default is past a feed's longest wait.
        """
        self._headers = common_headers(key)
        self._transport = Transport(url, timeout, ssl_context)
        self._retries = retries

    def close(self) -> None:
        """Close the connections that are not in use. The client still works afterwards."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, request: Request) -> Any:
        call = Call(request, self._headers, self._retries)
        while True:
            try:
                return document_of(self._transport.send(call.method, call.target, call.headers, call.body))
            except (HooklineError, ConnectionFailed) as error:
                if call.was_done(error):
                    return None
                delay = call.delay_after(error)
            time.sleep(delay)

    def _download(self, request: Request) -> Iterator[bytes]:
        """Yield a file as it arrives. One that is cut off raises ConnectionFailed, and is never repeated."""
        with self._transport.stream(request.target(), self._headers.copy()) as answer:
            if isinstance(answer, Answer):
                document_of(answer)
            else:
                yield from answer

    def _list(self, request: Request) -> Iterator[Any]:
        """Fetch page after page as the loop needs them."""
        cursor = None
        while True:
            page = self._call(request.page(cursor))
            yield from page["data"]
            if (cursor := page["next_cursor"]) is None:
                return
