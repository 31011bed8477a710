import asyncio
import json
import unittest
from typing import Any, cast
from unittest.mock import AsyncMock, patch

from hookline import AsyncClient, Client, ConnectionFailed, HooklineError, RawJSON
from stub import Reply, Stub
from test_retries import CASES
from test_server import KEY, URL


class AsyncTest(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        self.client = await self.enterAsyncContext(AsyncClient(URL, KEY))
        self.workspace = (await self.client.put_workspace(self.id()))["id"]

    def test_it_has_every_method(self) -> None:
        self.assertEqual(*({name for name in dir(kind) if name[0] != "_"} for kind in (Client, AsyncClient)))

    async def test_tasks_publish_list_and_export(self) -> None:
        await self.client.create_endpoint(self.workspace)
        receipts = await asyncio.gather(*(self.client.publish(self.workspace, {"type": "a", "data": "é" * 5000}) for _ in range(20)))
        receipts += await self.client.publish_batch([{"workspace": self.workspace, "type": "b", "data": RawJSON("1.10")}])
        listed = [event["id"] async for event in self.client.list_events(self.workspace, limit=8)]
        self.assertCountEqual(listed, [receipt["id"] for receipt in receipts])
        file = b"".join([part async for part in self.client.export_deliveries(self.workspace, format="jsonl")])
        self.assertCountEqual([json.loads(line)["event_id"] for line in file.splitlines()], listed)

    async def test_many_tasks_share_few_connections(self) -> None:
        with Stub(Reply(200)) as stub:
            async with AsyncClient(stub.url, "key", max_connections=3) as client:
                await asyncio.gather(*(client.get_workspace("a") for _ in range(12)))
            self.assertEqual(len({stub.seen.get_nowait().port for _ in range(12)}), 3)
        self.assertRaises(ValueError, AsyncClient, URL, KEY, max_connections=0)

    async def test_refusals(self) -> None:
        with self.assertRaises(HooklineError):
            await anext(self.client.export_deliveries("missing"))
        with self.assertRaises(HooklineError) as caught:
            await self.client.publish(self.workspace, {"type": "a", "data": "x" * (20 << 20)})
        self.assertEqual(caught.exception.status, 413)
        with self.assertRaisesRegex(ValueError, "one line"):
            await self.client.publish(self.workspace, {"type": "a", "data": 1}, idempotency_key="a\r\nX: y")
        cut_off = Reply(200, b"3\r\nid\n\r\n", {"Transfer-Encoding": "chunked"}, then_close=True)
        with Stub(cut_off) as broken, self.assertRaises(ConnectionFailed):
            [part async for part in AsyncClient(broken.url, KEY).export_deliveries("a")]

    async def test_a_long_poll_can_be_cancelled_or_time_out_and_blocks_nothing(self) -> None:
        endpoint = (await self.client.create_endpoint(self.workspace))["id"]
        with self.assertRaises(TimeoutError):
            await asyncio.wait_for(self.client.get_feed(self.workspace, endpoint, wait=60), 0.05)
        with self.assertRaisesRegex(ConnectionFailed, "timed out"):
            await AsyncClient(URL, KEY, retries=0, timeout=0.05).get_feed(self.workspace, endpoint, wait=60)
        feed, _ = await asyncio.gather(
            self.client.get_feed(self.workspace, endpoint, wait=60), self.client.publish(self.workspace, {"type": "a", "data": 1})
        )
        self.assertEqual(feed["next_after"], 1)

    async def test_it_repeats_the_same_calls(self) -> None:
        for name, call, replies, requests, want in CASES:
            with self.subTest(name), Stub(*replies) as stub, patch("asyncio.sleep", AsyncMock()):
                got: object = "ok"
                try:
                    async with AsyncClient(stub.url, "key", retries=2) as client:
                        await cast(Any, call)(client)
                except HooklineError as error:
                    got = error.status
                except ConnectionFailed:
                    got = "no answer"
                self.assertEqual((stub.seen.qsize(), got), (requests, want))

    async def test_a_connection_is_kept_until_the_server_closes_it(self) -> None:
        with Stub(Reply(201), Reply(201, then_close=True)) as stub:
            async with AsyncClient(stub.url, "key", retries=0) as client:
                await client.create_endpoint("a")
                await client.create_endpoint("a")
                self.assertTrue(stub.hung_up.wait(30))
                await client.create_endpoint("a")
        first, second, third = (stub.seen.get().port for _ in range(3))
        self.assertEqual((first == second, second == third), (True, False))
