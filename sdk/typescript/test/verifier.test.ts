import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { type Contract, type Scheme, Verifier } from "hookline";

import { setting } from "./helpers.js";

interface Vector {
  name: string;
  scheme: Scheme;
  secrets: string[];
  headers: Record<string, string>;
  body_base64: string;
  now: number;
  result: string;
}

const vectors: Vector[] = JSON.parse(readFileSync(setting("SIGNATURE_VECTORS"), "utf8")).verify;
assert.ok(vectors.length > 0);

for (const { name, scheme, secrets, headers, body_base64, now, result } of vectors) {
  test(name, () => {
    for (const form of [headers, new Headers(headers)]) {
      const verify = () => new Verifier({ scheme, secrets, now: () => now * 1000 }).verify(form, Buffer.from(body_base64, "base64"));
      if (result === "ok") verify();
      else assert.throws(verify, { name: "VerificationError", code: result });
    }
  });
}

interface ContractVector extends Omit<Vector, "scheme"> {
  contract: Contract;
  url: string;
}

test("every contract gives the results that Go's verifier does", () => {
  const all: ContractVector[] = JSON.parse(readFileSync(setting("CONTRACT_VECTORS"), "utf8"));
  assert.ok(all.length > 0);
  for (const { name, contract, secrets, url, headers, body_base64, now, result } of all) {
    const asNodeReadsThem = Object.entries(headers).map(([key, value]): [string, string] => [key, Buffer.from(value).toString("latin1")]);
    for (const form of [headers, new Headers(asNodeReadsThem)]) {
      const verify = () => new Verifier({ contract, secrets, url, now: () => now * 1000 }).verify(form, Buffer.from(body_base64, "base64"));
      if (result === "ok") assert.doesNotThrow(verify, name);
      else assert.throws(verify, result === "bad_contract" ? /^TypeError: the contract/ : { name: "VerificationError", code: result }, name);
    }
  }
});

test("braces in a scheme's preamble and prefix stay text", () => {
  const header = `{v}=${createHmac("sha256", "s").update("{type}1}}b").digest("hex")}`;
  const verifier = new Verifier({ scheme: "sha256", secrets: ["s"], preamble: "{type}{id}}}", prefix: "{v}=" });
  assert.doesNotThrow(() => verifier.verify({ "X-Hookline-Signature": header, "webhook-id": "1" }, "b"));
});

test("maxAgeSeconds admits older timestamps, but no later ones", () => {
  const headers = { "X-Webhook-Signature": `t=9000,v1=${createHmac("sha256", "s").update("9000.b").digest("hex")}` };
  const verifyAt = (seconds: number) => () =>
    new Verifier({ scheme: "timestamped", secrets: ["s"], maxAgeSeconds: 3600, now: () => seconds * 1000 }).verify(headers, "b");
  assert.doesNotThrow(verifyAt(9000 + 3600));
  assert.throws(verifyAt(9000 + 3601), { code: "stale_timestamp" });
  assert.throws(verifyAt(9000 - 301), { code: "stale_timestamp" });
});

test("a batch from a server is verified, and split byte for byte", () => {
  const { secret, headers, body, entries } = JSON.parse(readFileSync(setting("BATCH_SAMPLE"), "utf8"));
  const verifier = new Verifier({ scheme: "sha256", secrets: [secret] });
  const got = verifier.verifyBatch(headers, Buffer.from(body));
  assert.deepEqual(
    got?.map(({ body, contentType, ...rest }) => ({ ...rest, body_base64: body.toString("base64"), content_type: contentType })),
    entries,
  );
  assert.throws(() => verifier.verifyBatch(headers, `${body} `), { code: "mismatch" });
  for (const other of ["{}", '{"events":[{"id":"a"}]}', '{"events":[{"id":']) {
    const signed = { "X-Hookline-Signature": `sha256=${createHmac("sha256", secret).update(other).digest("hex")}` };
    assert.equal(verifier.verifyBatch(signed, other), undefined);
  }
});
