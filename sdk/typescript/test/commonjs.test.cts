// This is compiled as Node 16 resolves modules, under which CommonJS cannot use an ES module's declarations.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, HooklineError, RawJSON, type Receipt } from "hookline";

test("the package works from CommonJS, with its types", async () => {
  const client = new Client(process.env.HOOKLINE_URL ?? "", process.env.HOOKLINE_KEY ?? "");
  const { id } = await client.putWorkspace(`commonjs-${process.pid}`);
  const receipt: Receipt = await client.publish(id, { type: "order.paid", data: new RawJSON("[1.10]") });
  assert.deepEqual((await client.getEvent(id, receipt.id)).data, [1.1]);
  // @ts-expect-error An event needs a type.
  await assert.rejects(client.publish(id, { data: 1 }), HooklineError);
});

test("both forms export the same names, and are one copy where Node can require an ES module", async () => {
  const [required, imported] = [require("hookline"), await import("hookline")];
  const names = (exports: object) => Object.keys(exports).filter((name) => name !== "__esModule").sort();
  assert.deepEqual(names(required), names(imported));
  assert.equal(required.RawJSON === imported.RawJSON, Boolean(process.features.require_module));
});
