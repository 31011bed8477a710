import { randomUUID } from "node:crypto";

/** Makes up a key. It is a version 7 UUID, which the server stores at the least cost, since it begins with the time. */
export function newIdempotencyKey(): string {
  const now = Date.now().toString(16).padStart(12, "0");
  return `${now.slice(0, 8)}-${now.slice(8)}-7${randomUUID().slice(15)}`;
}
