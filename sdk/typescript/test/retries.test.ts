import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { Client } from "hookline";

import { hangUp, type Reply, reply, serve } from "./helpers.js";

type Call = (client: Client) => Promise<unknown>;
const get: Call = (client) => client.getWorkspace("a");
const create: Call = (client) => client.createEndpoint("a");
const remove: Call = (client) => client.deleteWorkspace("a");
const notFound = reply(404, '{"code":"NOT_FOUND"}');

const cases: [name: string, Call, Reply[], requests: number, error?: object][] = [
  ["a read is repeated", get, [reply(503), hangUp, reply(200)], 3],
  ["retries run out", get, [reply(502, "<html>")], 3, { code: "UNEXPECTED_ANSWER", status: 502 }],
  ["a refusal is final", get, [notFound], 1, { code: "NOT_FOUND" }],
  ["a redirect is not followed", create, [reply(301, "", { location: "/" })], 1, { status: 301 }],
  ["a page is not an answer", get, [reply(200, "<html>")], 1, { code: "UNEXPECTED_ANSWER" }],
  ["a create is not repeated after a 5xx", create, [reply(500)], 1, { status: 500 }],
  ["a create is not repeated after a lost answer", create, [hangUp], 1, { name: "ConnectionError", sent: true }],
  ["a create is repeated after a 429", create, [reply(429), reply(201)], 2],
  ["a long Retry-After is left to the caller", get, [reply(429, "", { "retry-after": "31" })], 1, { retryAfter: 31 }],
  ["a repeated delete finds its work done", remove, [hangUp, notFound], 2],
  ["a rotation to a made-up secret is not repeated", (client) => client.rotateSecret("a", "b"), [reply(500)], 1, { status: 500 }],
  ["a rotation to a given secret is", (client) => client.rotateSecret("a", "b", { signing_secret: "s" }), [reply(500), reply(200)], 2],
];

describe("retries", { concurrency: true }, () => {
  for (const [name, call, replies, requests, error] of cases) {
    test(name, async (t) => {
      const stub = await serve(t, ...replies);
      const result = call(new Client(stub.url, "key", { retries: 2 }));
      await (error ? assert.rejects(result, error) : result);
      assert.equal(stub.seen.length, requests);
    });
  }
});

test("calls share a connection, and keep the URL's path", async (t) => {
  const stub = await serve(t, reply(200));
  const client = new Client(`${stub.url}/hooks/`, "key");
  await get(client);
  await get(client);
  assert.equal(stub.seen[0]?.port, stub.seen[1]?.port);
  assert.equal(stub.seen[0]?.url, "/hooks/v1/workspaces/a");
});

test("a silent server is given up on, or the call aborted", async (t) => {
  const stub = await serve(t, () => {});
  const controller = new AbortController();
  const call = new Client(stub.url, "key").getWorkspace("a", { signal: controller.signal });
  await stub.wait(1);
  controller.abort();
  await assert.rejects(call, { name: "AbortError" });
  await assert.rejects(create(new Client(stub.url, "key", { timeout: 20 })), /timed out/);
});

test("a refused connection is known to have sent nothing", async (t) => {
  const stub = await serve(t);
  stub.server.close();
  await assert.rejects(create(new Client(stub.url, "key", { retries: 0 })), { name: "ConnectionError", sent: false });
});
