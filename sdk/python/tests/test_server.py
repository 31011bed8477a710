import json
import os
import pickle
import time
import unittest
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from http.client import HTTPConnection
from importlib.resources import files

from hookline import Client, ConnectionFailed, HooklineError, RawJSON, VerificationError, Verifier, new_idempotency_key
from stub import HANG_UP, Reply, Seen, Stub

URL, KEY = os.environ["HOOKLINE_URL"], os.environ["HOOKLINE_KEY"]
FRAGILE = '{"z":9007199254740993, "a":1.10,"h":"<&>é"}'

PROFILES: dict[str, Callable[[list[str]], Verifier]] = {
    "standard": lambda secrets: Verifier("standard", secrets),
    "timestamped": lambda secrets: Verifier("timestamped", secrets),
    "flat": lambda secrets: Verifier("sha256", secrets),
    "custom": lambda secrets: Verifier(
        "sha256", secrets, preamble="{timestamp}:", prefix="", encoding="base64", signature_header="X-Hmac", timestamp_header="X-Time"
    ),
}


def forward(seen: Seen) -> Reply:
    with closing(HTTPConnection(URL.removeprefix("http://"))) as connection:
        connection.request("POST", seen.path, seen.body, dict(seen.headers.items()))
        response = connection.getresponse()
        return Reply(response.status, response.read())


def forward_and_hang_up(seen: Seen) -> Reply:
    forward(seen)
    return HANG_UP


class ServerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.client = Client(URL, KEY)
        self.addCleanup(self.client.close)
        self.workspace = self.client.put_workspace(self.id())["id"]

    def test_the_package_is_marked_as_typed(self) -> None:
        self.assertTrue(files("hookline").joinpath("py.typed").is_file())

    def test_datetimes_are_taken_unless_they_are_naive(self) -> None:
        now = datetime.now(timezone(timedelta(hours=5, minutes=45)))
        later = now.replace(microsecond=0) + timedelta(days=1)
        receipt = self.client.publish(self.workspace, {"type": "a", "data": {"at": datetime(2027, 1, 2, tzinfo=UTC)}, "deliver_at": later})
        event = self.client.get_event(self.workspace, receipt["id"])
        self.assertEqual((datetime.fromisoformat(event["deliver_at"]), event["data"]), (later, {"at": "2027-01-02T00:00:00Z"}))
        self.assertEqual(len(list(self.client.list_events(self.workspace, since=now - timedelta(minutes=1)))), 1)
        self.assertEqual(len(list(self.client.list_events(self.workspace, since=now + timedelta(hours=1)))), 0)
        with self.assertRaisesRegex(ValueError, "^since is a naive datetime"):
            next(self.client.list_events(self.workspace, since=datetime.now()))
        with self.assertRaisesRegex(ValueError, "^deliver_at is a naive datetime"):
            self.client.publish(self.workspace, {"type": "a", "data": 1, "deliver_at": datetime.now()})
        with self.assertRaisesRegex(ValueError, "naive datetime"):
            self.client.publish(self.workspace, {"type": "a", "data": [datetime.now()]})

    def test_the_log_is_exported_and_a_file_that_is_cut_off_raises(self) -> None:
        self.client.create_endpoint(self.workspace, {})
        self.client.publish(self.workspace, {"type": "orders/paid", "subject": "ada", "data": 1})
        file = b"".join(self.client.export_deliveries(self.workspace, format="jsonl", event_type="orders/*"))
        self.assertEqual(json.loads(file)["subject"], "ada")
        with self.assertRaises(HooklineError):
            list(self.client.export_deliveries("missing"))
        self.assertEqual(self.client.erase_subject(self.workspace, subject="ada"), {"erased": 1})

        cut_off = Reply(200, b"3\r\nid\n\r\n", {"Transfer-Encoding": "chunked"}, then_close=True)
        with Stub(cut_off) as broken, Client(broken.url, KEY) as client, self.assertRaises(ConnectionFailed):
            list(client.export_deliveries("any"))

    def test_raw_data_arrives_byte_for_byte_and_verifies(self) -> None:
        for profile, make_verifier in PROFILES.items():
            with self.subTest(profile), Stub(Reply(200)) as receiver:
                self.client.put_workspace(profile, {"profile": profile})
                endpoint = self.client.create_endpoint(profile, {"url": receiver.url, "event_types": ["*"]})
                verifier = make_verifier(["whsec_b3RoZXI=", endpoint["signing_secret"]])
                self.client.publish(profile, {"type": "a", "data": RawJSON(FRAGILE)})
                self.client.publish_batch([{"workspace": profile, "type": "a", "data": RawJSON(FRAGILE.encode())}])
                for _ in range(2):
                    seen = receiver.seen.get(timeout=30)
                    self.assertIn(FRAGILE[1:-1].encode(), seen.body)
                    verifier.verify(seen.headers, seen.body)
                    self.assertRaises(VerificationError, verifier.verify, seen.headers, seen.body + b" ")

    def test_a_conditional_edit_overwrites_nothing_and_is_not_repeated_in_doubt(self) -> None:
        etag = self.client.get_workspace(self.workspace)["etag"]
        with self.assertRaisesRegex(HooklineError, "exists already"):
            self.client.put_workspace(self.workspace, if_absent=True)
        self.client.put_workspace(self.workspace, {"name": "First"}, if_match=etag)
        with self.assertRaisesRegex(HooklineError, "has changed"):
            self.client.delete_workspace(self.workspace, if_match=etag)
        with Stub(Reply(503)) as broken, Client(broken.url, KEY) as client:
            self.assertRaises(HooklineError, client.put_workspace, self.workspace, if_match=etag)
            self.assertEqual(broken.seen.qsize(), 1)

    def test_threads_share_a_client_and_lists_go_through_every_page(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            ids = list(pool.map(lambda n: self.client.publish(self.workspace, {"type": "a", "data": n})["id"], range(20)))
        events = self.client.list_events(self.workspace, limit=3)
        self.assertCountEqual([(event["data"], event["id"]) for event in events], enumerate(ids))
        self.assertEqual(list(self.client.list_notifications(self.workspace, unread=True)), [])
        self.assertEqual(list(self.client.list_deliveries(self.workspace, since="2020-01-01T00:00:00+01:00")), [])

    def test_a_publish_whose_answer_is_lost_is_stored_once(self) -> None:
        with Stub(forward_and_hang_up, forward, forward_and_hang_up, forward) as proxy, Client(proxy.url, KEY) as flaky:
            flaky.publish(self.workspace, {"type": "a", "data": 1})
            flaky.publish_batch([{"workspace": self.workspace, "type": "a", "data": 2}])
        self.assertEqual(proxy.seen.qsize(), 4)
        self.assertEqual([event["data"] for event in self.client.list_events(self.workspace)], [2, 1])

    def test_a_broadcast_whose_answer_is_lost_is_stored_once(self) -> None:
        self.client.set_pause({"paused": True})  # It must not reach the other tests' workspaces.
        self.addCleanup(self.client.set_pause, {"paused": False})
        with Stub(forward_and_hang_up, forward) as proxy, Client(proxy.url, KEY) as flaky:
            broadcast = flaky.broadcast({"type": "from.python", "data": 1})
        self.assertEqual(self.client.cancel_broadcast(broadcast["id"])["published"], 0)
        self.assertEqual([b["id"] for b in self.client.list_broadcasts() if b["type"] == "from.python"], [broadcast["id"]])

    def test_the_callers_idempotency_key_is_the_same_alone_and_in_a_batch(self) -> None:
        first = self.client.publish(self.workspace, {"type": "a", "data": None}, idempotency_key="clé-€")
        again = self.client.publish_batch([{"workspace": self.workspace, "type": "a", "data": None, "idempotency_key": "clé-€"}])
        self.assertEqual(again, [first])

    def test_refusals_name_their_cause(self) -> None:
        with self.assertRaises(HooklineError) as caught:
            self.client.publish(self.workspace, {"type": "", "data": 1})
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.status, error.member), (422, "type"))

    def test_a_rewound_feed_says_where_to_resume(self) -> None:
        self.client.put_endpoint(self.workspace, "reader", {"event_types": ["*"]})
        self.client.publish(self.workspace, {"type": "a", "data": 1})
        feed = self.client.get_feed(self.workspace, "reader")
        self.client.delete_endpoint(self.workspace, "reader")
        self.client.put_endpoint(self.workspace, "reader", {"event_types": ["*"]})
        with self.assertRaises(HooklineError) as caught:
            self.client.get_feed(self.workspace, "reader", after=feed["next_after"], after_id=feed["next_after_id"])
        self.assertEqual((caught.exception.code, caught.exception.resume_after), ("FEED_REWOUND", 0))

    def test_ids_stay_ids(self) -> None:
        for id in ["..", "a/../..", "a?b"]:
            self.assertRaisesRegex(HooklineError, "no such endpoint", self.client.delete_endpoint, self.workspace, id)
        self.assertRaisesRegex(ValueError, "id is empty", self.client.delete_endpoint, self.workspace, "")
        self.client.delete_workspace(self.workspace)

    def test_raw_json_is_one_whole_value(self) -> None:
        for text in ['1,"subject":"x"', "NaN", ""]:
            self.assertRaises(ValueError, RawJSON, text)
        self.assertRaises(TypeError, self.client.publish, self.workspace, {"type": "a", "data": [RawJSON("1")]})

    def test_the_server_judges_raw_json_that_is_not_checked(self) -> None:
        receipt = self.client.publish(self.workspace, {"type": "a", "data": RawJSON('["é"]'.encode(), check=False)})
        self.assertEqual(self.client.get_event(self.workspace, receipt["id"])["data"], ["é"])
        self.assertRaises(HooklineError, self.client.publish, self.workspace, {"type": "a", "data": RawJSON("[", check=False)})

    def test_a_body_far_past_the_limit_gets_its_refusal(self) -> None:
        with self.assertRaises(HooklineError) as refused:
            self.client.publish(self.workspace, {"type": "a", "data": "x" * 30_000_000})
        self.assertEqual(refused.exception.status, 413)

    def test_a_saved_file_and_an_endless_number_are_read_back(self) -> None:
        self.client.publish(self.workspace, {"type": "a", "data": RawJSON(b"\xef\xbb\xbf[1, " + b"9" * 5000 + b"]\r\n")})
        self.assertEqual([event["data"] for event in self.client.list_events(self.workspace)], [[1, float("inf")]])

    def test_a_made_up_key_is_a_uuid_that_begins_with_the_time(self) -> None:
        before, key, after = time.time_ns() // 10**6, uuid.UUID(new_idempotency_key()), time.time_ns() // 10**6
        self.assertEqual(key.version, 7)
        self.assertTrue(before <= key.int >> 80 <= after)
