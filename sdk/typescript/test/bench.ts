// Times publishing through the client against bare requests with a ready-made body.
import { randomUUID } from "node:crypto";
import http from "node:http";

import { Client } from "hookline";

import { setting } from "./helpers.js";

const [url, key] = [setting("HOOKLINE_URL"), setting("HOOKLINE_KEY")];
const client = new Client(url, key);
const agent = new http.Agent({ keepAlive: true });

function bare(body: string): Promise<unknown> {
  const headers = { authorization: `Bearer ${key}`, "idempotency-key": randomUUID() };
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
  const body = JSON.stringify(event);
  const rounds: [number, number][] = [];
  while (rounds.length < 5) rounds.push([await rate(() => bare(body), callers), await rate(() => client.publish("bench", event), callers)]);
  const median = (i: 0 | 1) => rounds.map((round) => round[i]).sort((a, b) => a - b)[2];
  console.log(`${body.length} bytes, ${callers} at a time: bare ${median(0)}/s, client ${median(1)}/s`);
}
