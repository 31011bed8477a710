import hmac
import json
import os
import unittest
from base64 import b64decode
from pathlib import Path

from hookline import BatchEntry, VerificationError, Verifier


class BatchTest(unittest.TestCase):
    def test_a_batch_from_a_server_is_verified_and_split_byte_for_byte(self) -> None:
        sample = json.loads(Path(os.environ["BATCH_SAMPLE"]).read_bytes())
        verifier, body = Verifier("sha256", sample["secret"]), sample["body"].encode()
        want = [BatchEntry(body=b64decode(entry.pop("body_base64")), **entry) for entry in sample["entries"]]
        self.assertEqual(verifier.verify_batch(sample["headers"], body), want)
        self.assertRaises(VerificationError, verifier.verify_batch, sample["headers"], body + b" ")
        for other in b"{}", b'{"events":[{"id":"a"}]}', b'{"events":[{"id":':
            signature = "sha256=" + hmac.digest(sample["secret"].encode(), other, "sha256").hex()
            self.assertIsNone(verifier.verify_batch({"X-Hookline-Signature": signature}, other))
