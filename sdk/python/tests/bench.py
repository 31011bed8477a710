"""Time publishing through the client against bare requests with a ready-made body."""

import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from secrets import token_hex
from statistics import median

from hookline import Client, types

URL, KEY = os.environ["HOOKLINE_URL"], os.environ["HOOKLINE_KEY"]
local = threading.local()


def bare(body: bytes) -> None:
    if not hasattr(local, "connection"):
        local.connection = HTTPConnection(URL.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {KEY}", "Idempotency-Key": token_hex(16)}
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


with Client(URL, KEY) as client:
    client.put_workspace("bench")
    for lines, callers in ((20, 1), (20, 32), (18_000, 1)):
        data = {"lines": [{"sku": f"sku-{n}", "name": "x" * 16, "n": n} for n in range(lines)]}
        event: types.EventInput = {"type": "order.paid", "data": data}
        body = json.dumps(event, separators=(",", ":")).encode()
        rounds = [(rate(partial(bare, body), callers), rate(partial(client.publish, "bench", event), callers)) for _ in range(5)]
        bare_rate, client_rate = map(median, zip(*rounds))
        print(f"{len(body)} bytes, {callers} at a time: bare {bare_rate:.0f}/s, client {client_rate:.0f}/s")
