import base64
import hmac
import json
import os
import unittest
from pathlib import Path

from hookline import VerificationError, Verifier


class VerifierTest(unittest.TestCase):
    def test_vectors(self) -> None:
        vectors = json.loads(Path(os.environ["SIGNATURE_VECTORS"]).read_bytes())["verify"]
        self.assertTrue(vectors)
        for vector in vectors:
            with self.subTest(vector["name"]):
                result = "ok"
                try:
                    verifier = Verifier(vector["scheme"], vector["secrets"], now=lambda: float(vector["now"]))
                    verifier.verify(vector["headers"], base64.b64decode(vector["body_base64"]))
                except VerificationError as error:
                    result = error.code
                self.assertEqual(result, vector["result"])

    def test_a_string_is_one_secret_and_not_many_letters(self) -> None:
        signed_with_s = "sha256=" + hmac.digest(b"s", b"", "sha256").hex()
        Verifier("sha256", "s").verify({"X-Hookline-Signature": signed_with_s}, b"")
        with self.assertRaises(VerificationError):
            Verifier("sha256", "secret").verify({"X-Hookline-Signature": signed_with_s}, b"")
