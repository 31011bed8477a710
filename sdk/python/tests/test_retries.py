import os
import unittest
from collections.abc import Callable
from unittest.mock import Mock, patch

from hookline import Client, ConnectionFailed, HooklineError
from stub import HANG_UP, Reply, Stub

NOT_FOUND = Reply(404, b'{"code":"NOT_FOUND"}')


def get(client: Client) -> object:
    return client.get_workspace("a")


def create(client: Client) -> object:
    return client.create_endpoint("a")


# A name, a call, the replies, the requests that it makes, and how it ends.
CASES: list[tuple[str, Callable[[Client], object], list[Reply], int, object]] = [
    ("a read is repeated", get, [Reply(503), HANG_UP, Reply(200)], 3, "ok"),
    ("retries run out", get, [Reply(502, b"<html>")], 3, 502),
    ("a refusal is final", get, [NOT_FOUND], 1, 404),
    ("a redirect is not followed", create, [Reply(301, b"", {"Location": "/"})], 1, 301),
    ("a page is not an answer", get, [Reply(200, b"<html>")], 1, 200),
    ("a create is not repeated after a 5xx", create, [Reply(500)], 1, 500),
    ("a create is not repeated after a lost answer", create, [HANG_UP], 1, "no answer"),
    ("a create is repeated after a 429", create, [Reply(429), Reply(201)], 2, "ok"),
    ("a long Retry-After is left to the caller", get, [Reply(429, b"", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})], 1, 429),
    ("a repeated delete finds its work done", lambda c: c.delete_workspace("a"), [HANG_UP, NOT_FOUND], 2, "ok"),
    ("a rotation to a made-up secret is not repeated", lambda c: c.rotate_secret("a", "b"), [Reply(500)], 1, 500),
    ("a rotation to a given secret is", lambda c: c.rotate_secret("a", "b", {"signing_secret": "s"}), [Reply(500), Reply(200)], 2, "ok"),
]


@patch("time.sleep")
class RetriesTest(unittest.TestCase):
    def test_only_safe_calls_are_repeated(self, _: Mock) -> None:
        for name, call, replies, requests, want in CASES:
            with self.subTest(name), Stub(*replies) as stub, Client(stub.url, "key", retries=2) as client:
                got: object = "ok"
                try:
                    call(client)
                except HooklineError as error:
                    got = error.status
                except ConnectionFailed:
                    got = "no answer"
                self.assertEqual((stub.seen.qsize(), got), (requests, want))

    def test_retry_after_is_waited_for(self, sleep: Mock) -> None:
        with Stub(Reply(503, b"", {"Retry-After": "7"}), Reply(200)) as stub, Client(stub.url, "key") as client:
            get(client)
        self.assertAlmostEqual(sleep.call_args.args[0], 7.1, delta=0.11)

    def test_a_create_is_repeated_when_it_cannot_connect(self, sleep: Mock) -> None:
        with Stub() as stub:
            client = Client(stub.url, "key")
        self.assertRaises(ConnectionFailed, create, client)
        self.assertEqual(sleep.call_count, 4)

    def test_calls_share_a_connection_but_processes_do_not(self, _: Mock) -> None:
        with Stub(Reply(200)) as stub, Client(stub.url + "/hooks/", "key") as client:
            get(client)
            get(client)
            with patch("os.getpid", return_value=os.getpid() + 1):
                get(client)
        first, second, forked = (stub.seen.get() for _ in range(3))
        self.assertEqual(first.path, "/hooks/v1/workspaces/a")
        self.assertEqual(first.port, second.port)
        self.assertNotEqual(first.port, forked.port)

    def test_a_connection_that_the_server_closed_is_not_used(self, _: Mock) -> None:
        with Stub(Reply(201, then_close=True)) as stub, Client(stub.url, "key", retries=0) as client:
            create(client)
            self.assertTrue(stub.hung_up.wait(30))
            self.assertEqual(create(client), {})
