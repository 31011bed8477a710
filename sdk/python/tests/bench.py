"""Time publishing through the client against bare requests with a ready-made body."""

import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from secrets import token_hex
from statistics import median

from hookline import Client, types

URL, KEY = os.environ["HOOKLINE_URL"], os.environ["HOOKLINE_KEY"]
EVENT: types.EventInput = {"type": "order.paid", "data": {"lines": [{"sku": f"sku-{n}", "name": "x" * 16, "n": n} for n in range(20)]}}
BODY = json.dumps(EVENT, separators=(",", ":")).encode()
local = threading.local()


def bare() -> None:
    if not hasattr(local, "connection"):
        local.connection = HTTPConnection(URL.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {KEY}", "Idempotency-Key": token_hex(16)}
    local.connection.request("POST", "/v1/workspaces/bench/events", BODY, headers)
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
    for callers in (1, 32):
        rounds = [(rate(bare, callers), rate(lambda: client.publish("bench", EVENT), callers)) for _ in range(5)]
        print(f"{callers} at a time: bare {median(r[0] for r in rounds):.0f}/s, client {median(r[1] for r in rounds):.0f}/s")
