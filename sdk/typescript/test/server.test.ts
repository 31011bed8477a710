import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, ConnectionError, newIdempotencyKey, RawJSON, Verifier, type VerifierOptions } from "hookline";

import { all, type Reply, reply, serve, setting } from "./helpers.js";

const [url, key] = [setting("HOOKLINE_URL"), setting("HOOKLINE_KEY")];
const client = new Client(url, key);
const fragile = '{"z":9007199254740993, "a":1.10,"h":"<&>é"}';

const profiles: Record<string, Omit<VerifierOptions, "secrets">> = {
  standard: { scheme: "standard" },
  timestamped: { scheme: "timestamped" },
  flat: { scheme: "sha256" },
  custom: { scheme: "sha256", preamble: "{timestamp}:", prefix: "", encoding: "base64", signatureHeader: "X-Hmac", timestampHeader: "X-Time" },
};

for (const [profile, options] of Object.entries(profiles)) {
  test(`raw data arrives byte for byte and verifies under ${profile}`, async (t) => {
    const receiver = await serve(t, reply(200));
    await client.putWorkspace(profile, { profile });
    const endpoint = await client.createEndpoint(profile, { url: receiver.url, event_types: ["*"] });
    const verifier = new Verifier({ ...options, secrets: ["whsec_b3RoZXI=", endpoint.signing_secret ?? ""] });
    await client.publish(profile, { type: "a", data: new RawJSON(fragile) });
    await client.publishBatch([{ workspace: profile, type: "a", data: new RawJSON(Buffer.from(fragile)) }]);
    for (const { headers, body } of [await receiver.wait(1), await receiver.wait(2)]) {
      assert.ok(body.includes(fragile.slice(1, -1)), body.toString());
      verifier.verify(headers, body);
      assert.throws(() => verifier.verify(headers, `${body} `), { code: "mismatch" });
    }
  });
}

test("big integers are read back whole, and can be published again", async () => {
  await client.putWorkspace("big");
  const text = String.raw`{"z":9007199254740993,"list":[-9007199254740993, 9007199254740991,0.12345678901234568,1e21],
    "text":"\\\": 9007199254740993,\\","9007199254740993":18446744073709551616}`;
  const data = {
    z: 9007199254740993n,
    list: [-9007199254740993n, 9007199254740991, 0.12345678901234568, 1e21],
    text: '\\": 9007199254740993,\\',
    "9007199254740993": 18446744073709551616n,
  };
  for (const [given, read] of [[new RawJSON(text), data], [data, data], [data.z, data.z]]) {
    const { id } = await client.publish("big", { type: "a", data: given });
    assert.deepEqual((await client.getEvent("big", id)).data, read);
  }
});

test("lists go through every page", async () => {
  await client.putWorkspace("pages");
  const receipts = await client.publishBatch([1, 2, 3, 4, 5].map((data) => ({ workspace: "pages", type: "a", data })));
  const events = await all(client.listEvents("pages", { limit: 2 }));
  assert.deepEqual(events.map((event) => event.id).reverse(), receipts.map((receipt) => receipt.id));
  assert.deepEqual(await all(client.listDeliveries("pages", { status: "failed", since: "2020-01-01T00:00:00+01:00" })), []);
});

test("a publish whose answer is lost is stored once", async (t) => {
  await client.putWorkspace("lost");
  const forward = (answer: boolean): Reply => async (response, { url: path, headers, body }) => {
    const passed = { authorization: `${headers.authorization}`, "idempotency-key": `${headers["idempotency-key"] ?? ""}` };
    const upstream = await fetch(url + path, { method: "POST", headers: passed, body: body.toString() });
    return answer ? response.writeHead(upstream.status).end(await upstream.text()) : response.destroy();
  };
  const proxy = await serve(t, forward(false), forward(true), forward(false), forward(true));
  const flaky = new Client(proxy.url, key);
  await flaky.publish("lost", { type: "a", data: 1 });
  await flaky.publishBatch([{ workspace: "lost", type: "a", data: 2 }]);
  assert.equal(proxy.seen.length, 4);
  assert.deepEqual((await all(client.listEvents("lost"))).map((event) => event.data), [2, 1]);
});

test("the caller's idempotency key is the same alone and in a batch", async () => {
  await client.putWorkspace("once");
  const first = await client.publish("once", { type: "a", data: null }, { idempotencyKey: "clé-€" });
  assert.deepEqual(await client.publishBatch([{ workspace: "once", type: "a", data: null, idempotency_key: "clé-€" }]), [first]);
});

test("a broadcast is stored once under its key", async (t) => {
  await client.setPause({ paused: true }); // It must not reach the other tests' workspaces.
  t.after(() => client.setPause({ paused: false }));
  const send = () => client.broadcast({ type: "a", data: 1 }, { idempotencyKey: "clé-€" });
  const { id } = await send();
  assert.equal((await send()).id, id);
  assert.equal((await client.cancelBroadcast(id)).published, 0);
});

test("refusals name their cause, and ids stay ids", async () => {
  await client.putWorkspace("ids");
  await assert.rejects(client.publish("ids", { type: "", data: 1 }), { name: "HooklineError", status: 422, member: "type" });
  for (const id of ["..", "a/../..", "a?b"]) await assert.rejects(client.deleteEndpoint("ids", id), { code: "NOT_FOUND" });
  await assert.rejects(client.deleteEndpoint("ids", ""), /id is empty/);
  // @ts-expect-error: the types know the values
  await assert.rejects(client.createEndpoint("ids", { ordering: "random" }), { status: 422 });
  assert.equal(await client.deleteWorkspace("ids"), undefined);
});

test("a conditional edit overwrites nothing, and is not repeated in doubt", async (t) => {
  const stale = { status: 412, code: "PRECONDITION_FAILED" };
  const { etag } = await client.putWorkspace("edits", {}, { ifAbsent: true });
  await assert.rejects(client.putWorkspace("edits", {}, { ifAbsent: true }), stale);
  await client.putWorkspace("edits", { name: "First" }, { ifMatch: etag });
  await assert.rejects(client.deleteWorkspace("edits", { ifMatch: etag }), stale);
  const broken = await serve(t, reply(503));
  await assert.rejects(new Client(broken.url, key).putWorkspace("edits", {}, { ifMatch: etag }), { status: 503 });
  assert.equal(broken.seen.length, 1);
});

test("a rewound feed says where to resume", async () => {
  await client.putWorkspace("rewound");
  await client.putEndpoint("rewound", "reader", { event_types: ["*"] });
  await client.publish("rewound", { type: "a", data: 1 });
  const feed = await client.getFeed("rewound", "reader");
  await client.deleteEndpoint("rewound", "reader");
  await client.putEndpoint("rewound", "reader", { event_types: ["*"] });
  const next = client.getFeed("rewound", "reader", { after: feed.next_after, after_id: feed.next_after_id ?? "" });
  await assert.rejects(next, { code: "FEED_REWOUND", resumeAfter: 0 });
});

test("raw JSON is one whole value", async () => {
  assert.throws(() => new RawJSON('1,"subject":"x"'), SyntaxError);
  await assert.rejects(client.publish("none", { type: "a", data: { inner: new RawJSON("1") } }), /whole value/);
});

test("the server judges raw JSON that is not checked", async () => {
  await client.putWorkspace("unchecked");
  const { id } = await client.publish("unchecked", { type: "a", data: new RawJSON('["é"]', { check: false }) });
  assert.deepEqual((await client.getEvent("unchecked", id)).data, ["é"]);
  await assert.rejects(client.publish("unchecked", { type: "a", data: new RawJSON("[", { check: false }) }), { name: "HooklineError" });
});

test("a made-up key is a UUID that begins with the time", () => {
  const [before, key, after] = [Date.now(), newIdempotencyKey(), Date.now()];
  assert.match(key, /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  const time = parseInt(key.replace("-", "").slice(0, 12), 16);
  assert.ok(before <= time && time <= after);
});

test("the log is exported as it arrives, and a file that is cut off throws", async (t) => {
  await client.putWorkspace("export");
  await client.createEndpoint("export", {});
  await client.publish("export", { type: "orders/paid", subject: "ada", data: 1 });
  const file = Buffer.concat(await all(client.exportDeliveries("export", { format: "jsonl", event_type: "orders/*" })));
  assert.equal(JSON.parse(file.toString()).subject, "ada");
  await assert.rejects(all(client.exportDeliveries("missing")), { code: "NOT_FOUND" });
  assert.deepEqual(await client.eraseSubject("export", { subject: "ada" }), { erased: 1 });

  const broken = await serve(t, (response) => response.write("id\n", () => response.destroy()));
  await assert.rejects(all(new Client(broken.url, key).exportDeliveries("export")), ConnectionError);
});
