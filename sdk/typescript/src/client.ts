import type { CallOptions } from "./caller.js";
import { encode } from "./json.js";
import { newIdempotencyKey } from "./keys.js";
import { Operations } from "./operations.js";
import type { BatchEvent, BatchReceipt, Broadcast, BroadcastInput, EventInput, Receipt } from "./types.js";

export interface PublishOptions extends CallOptions {
  /** For 24 hours, a repeat under this key from any process gets the first answer. */
  idempotencyKey?: string;
}

function keyHeader(options?: PublishOptions): string {
  // Node writes a header's characters as single bytes, and the server reads UTF-8.
  return options?.idempotencyKey ? Buffer.from(options.idempotencyKey).toString("latin1") : newIdempotencyKey();
}

/** Calls one Hookline server. It keeps its connections open, so make one and share it. */
export class Client extends Operations {
  /** Stores an event and its deliveries. An idempotency key is made up unless given, so retries cannot publish twice. */
  publish(workspace: string, event: EventInput, options?: PublishOptions): Promise<Receipt> {
    return this.call({
      method: "POST",
      path: "/v1/workspaces/{workspace}/events",
      ids: { workspace },
      body: event,
      idempotencyKey: keyHeader(options),
      repeatable: true,
      signal: options?.signal,
    });
  }

  /** Stores events all or none, and returns their receipts in order. Missing idempotency keys are made up. */
  async publishBatch(events: readonly BatchEvent[], options?: CallOptions): Promise<Receipt[]> {
    const encoded = events.map((event) => encode({ ...event, idempotency_key: event.idempotency_key || newIdempotencyKey() }));
    const receipts = await this.call<BatchReceipt>({
      method: "POST",
      path: "/v1/events/batch",
      body: `{"events":[${encoded.join(",")}]}`,
      repeatable: true,
      signal: options?.signal,
    });
    return receipts.data;
  }

  /** Stores an event that the server then publishes in every workspace. An idempotency key is made up unless given. */
  broadcast(event: BroadcastInput, options?: PublishOptions): Promise<Broadcast> {
    return this.call({
      method: "POST",
      path: "/v1/events/broadcast",
      body: event,
      idempotencyKey: keyHeader(options),
      repeatable: true,
      signal: options?.signal,
    });
  }
}
