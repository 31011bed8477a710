import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { TestContext } from "node:test";

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: run these tests with go test ./sdk`);
  return value;
}

export interface Seen {
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
  port: number | undefined;
}

export type Reply = (response: ServerResponse, request: Seen) => unknown;

export function reply(status: number, body = "{}", headers = {}): Reply {
  return (response) => response.writeHead(status, headers).end(body);
}

export const hangUp: Reply = (response) => response.destroy();

/** Starts a loopback server that gives its replies in turn, and then repeats the last. */
export async function serve(t: TestContext, ...replies: Reply[]) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const one = { url: request.url ?? "", headers: request.headers, port: request.socket.remotePort, body: await buffer(request) };
    replies[Math.min(seen.push(one), replies.length) - 1]?.(response, one);
    server.emit("seen");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  async function wait(count: number): Promise<Seen> {
    while (seen.length < count) await once(server, "seen");
    return seen[count - 1] as Seen;
  }
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen, wait, server };
}

export async function all<T>(list: AsyncIterable<T>): Promise<T[]> {
  const items = [];
  for await (const item of list) items.push(item);
  return items;
}
