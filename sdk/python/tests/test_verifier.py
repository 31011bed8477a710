import base64
import hmac
import json
import os
import subprocess
import sys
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

    def test_every_contract_gives_the_results_that_gos_verifier_does(self) -> None:
        vectors = json.loads(Path(os.environ["CONTRACT_VECTORS"]).read_bytes())
        self.assertTrue(vectors)
        for vector in vectors:
            as_wsgi_reads_them = {name: value.encode().decode("latin-1") for name, value in vector["headers"].items()}
            for headers in vector["headers"], as_wsgi_reads_them:
                with self.subTest(vector["name"]):
                    result = "ok"
                    try:
                        verifier = Verifier(vector["contract"], vector["secrets"], url=vector["url"], now=lambda: float(vector["now"]))
                        verifier.verify(headers, base64.b64decode(vector["body_base64"]))
                    except VerificationError as error:
                        result = error.code
                    except ValueError as error:
                        self.assertRegex(str(error), "^the contract ")
                        result = "bad_contract"
                    self.assertEqual(result, vector["result"])

    def test_braces_in_a_schemes_preamble_and_prefix_stay_text(self) -> None:
        headers = {"X-Hookline-Signature": "{v}=" + hmac.digest(b"s", b"{type}1}}b", "sha256").hex(), "webhook-id": "1"}
        verifier = Verifier("sha256", "s", preamble="{type}{id}}}", prefix="{v}=")
        verifier.verify(headers, b"b")
        self.assertRaises(VerificationError, verifier.verify, headers, b"c")

    def test_max_age_admits_older_timestamps_but_no_later_ones(self) -> None:
        headers = {"X-Webhook-Signature": "t=9000,v1=" + hmac.digest(b"s", b"9000.b", "sha256").hex()}
        Verifier("timestamped", "s", max_age=3600, now=lambda: 9000 + 3600).verify(headers, b"b")
        for now in 9000 + 3601, 9000 - 301:
            with self.assertRaises(VerificationError) as caught:
                Verifier("timestamped", "s", max_age=3600, now=lambda: now).verify(headers, b"b")
            self.assertEqual(caught.exception.code, "stale_timestamp")

    def test_only_public_keys_need_cryptography(self) -> None:
        program = """import sys; sys.modules["cryptography"] = None
from hookline import Verifier
Verifier({"header": "S"}, "secret")
Verifier({"header": "S", "algorithm": "ed25519"}, "key")"""
        failure = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
        self.assertIn("ImportError: ed25519 needs the package cryptography", failure)
