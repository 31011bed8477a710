// Times publishing through the client against bare requests that start from the same input.
import http from "node:http";

import { Client, newIdempotencyKey, RawJSON } from "hookline";

import { setting } from "./helpers.js";

const [url, key] = [setting("HOOKLINE_URL"), setting("HOOKLINE_KEY")];
const client = new Client(url, key);
const agent = new http.Agent({ keepAlive: true });

function bare(body: string): Promise<unknown> {
  const headers = { authorization: `Bearer ${key}`, "idempotency-key": newIdempotencyKey() };
  return new Promise((resolve, reject) => {
    const request = http.request(`${url}/v1/workspaces/bench/events`, { method: "POST", agent, headers }, (response) =>
      response.statusCode === 202 ? response.resume().on("end", resolve) : reject(new Error(`answered ${response.statusCode}`)),
    );
    request.on("error", reject).end(body);
  });
}

async function rate(publish: () => Promise<unknown>, callers: number): Promise<number> {
  const start = performance.now();
  let count = 0;
  await Promise.all(Array.from({ length: callers }, async () => {
    for (; performance.now() - start < 500; count++) await publish();
  }));
  return Math.round((1000 * count) / (performance.now() - start));
}

await client.putWorkspace("bench");
for (const [length, callers] of [[20, 1], [20, 32], [18_000, 1]] as const) {
  const event = { type: "order.paid", data: { lines: Array.from({ length }, (_, n) => ({ sku: `sku-${n}`, name: "x".repeat(16), n })) } };
  const [ready, body] = [JSON.stringify(event.data), JSON.stringify(event)];
  const ways = Object.entries({
    "objects, bare": () => bare(JSON.stringify(event)),
    "objects, client": () => client.publish("bench", event),
    "JSON, bare": () => bare(body),
    "JSON, client": () => client.publish("bench", { ...event, data: new RawJSON(ready, { check: false }) }),
    "JSON, checked": () => client.publish("bench", { ...event, data: new RawJSON(ready) }),
  }).map(([name, publish]) => ({ name, publish, rates: [] as number[] }));
  for (let round = 0; round < 11; round++) {
    for (const way of ways) way.rates.push(await rate(way.publish, callers));
  }
  const medians = ways.map(({ name, rates }) => `${name} ${rates.sort((a, b) => a - b)[5]}/s`);
  console.log(`${body.length} bytes, ${callers} at a time: ${medians.join("; ")}`);
}
