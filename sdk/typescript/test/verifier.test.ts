import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { type Scheme, Verifier } from "hookline";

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
