"""Time publishing through the client against bare requests that start from the same input."""

import asyncio
import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import median

from hookline import AsyncClient, Client, RawJSON, new_idempotency_key, types

URL, KEY = os.environ["HOOKLINE_URL"], os.environ["HOOKLINE_KEY"]
local = threading.local()


def bare(body: bytes) -> None:
    if not hasattr(local, "connection"):
        local.connection = HTTPConnection(URL.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {KEY}", "Idempotency-Key": new_idempotency_key()}
    local.connection.request("POST", "/v1/workspaces/bench/events", body, headers)
    response = local.connection.getresponse()
    assert response.read() and response.status == 202


def rate(publish: Callable[[], object], callers: int) -> float:
    start = time.monotonic()

    def work(_: int) -> int:
        count = 0
        while time.monotonic() - start < 0.5:
            publish()
            count += 1
        return count

    with ThreadPoolExecutor(callers) as pool:
        return sum(pool.map(work, range(callers))) / (time.monotonic() - start)


async def async_rate(event: types.EventInput, callers: int) -> float:
    start = time.monotonic()

    async def work(client: AsyncClient) -> int:
        count = 0
        while time.monotonic() - start < 0.5:
            await client.publish("bench", event)
            count += 1
        return count

    async with AsyncClient(URL, KEY) as client:
        counts: list[int] = await asyncio.gather(*(work(client) for _ in range(callers)))
    return sum(counts) / (time.monotonic() - start)


def compare(client: Client, lines: int, callers: int) -> None:
    data = {"lines": [{"sku": f"sku-{n}", "name": "x" * 16, "n": n} for n in range(lines)]}
    event: types.EventInput = {"type": "order.paid", "data": data}
    encode = json.JSONEncoder(separators=(",", ":")).encode
    ready, body = encode(data).encode(), encode(event).encode()
    ways: dict[str, Callable[[], object]] = {
        "objects, bare": lambda: bare(encode(event).encode()),
        "objects, client": lambda: client.publish("bench", event),
        "JSON, bare": lambda: bare(body),
        "JSON, client": lambda: client.publish("bench", {"type": "order.paid", "data": RawJSON(ready, check=False)}),
        "JSON, checked": lambda: client.publish("bench", {"type": "order.paid", "data": RawJSON(ready)}),
    }
    rounds = [
        [*(rate(way, callers) for way in ways.values()), asyncio.run(async_rate(event, callers))] for _ in range(11)
    ]
    rates = (f"{name} {median(rates):.0f}/s" for name, rates in zip([*ways, "objects, async client"], zip(*rounds)))
    print(f"{len(body)} bytes, {callers} at a time:", "; ".join(rates))


with Client(URL, KEY) as client:
    client.put_workspace("bench")
    for lines, callers in ((20, 1), (20, 32), (18_000, 1)):
        compare(client, lines, callers)
