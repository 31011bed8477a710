/** One event of a batch. */
export interface BatchEntry {
  /** The delivery's id. Drop repeats by this. */
  id: string;
  type: string;
  sequence: number;
  /** What a request of its own would carry, byte for byte. */
  body: Buffer;
  contentType: string;
  /** For an event from a source, its provider's own headers that describe it. */
  headers: Record<string, string>;
}

interface ParsedEntry extends Pick<BatchEntry, "id" | "type" | "sequence"> {
  body: unknown;
  encoding?: string;
  content_type?: string;
  headers?: Record<string, string>;
}

/** How each of Hookline's batches begins. */
const batchStart = '{"events":[{"id":';
/** Within the batch, its list and an entry. */
const entryDepth = 3;

/** Returns a batch's events, or undefined if the text is not a batch. */
export function splitBatch(text: string): BatchEntry[] | undefined {
  if (!text.startsWith(batchStart)) return undefined;
  try {
    const { events }: { events: ParsedEntry[] } = JSON.parse(text);
    const bodies = writtenBodies(text);
    if (bodies.length !== events.length) return undefined;
    return events.map(({ id, type, sequence, body, encoding, content_type = "application/json", headers = {} }, i) => ({
      id,
      type,
      sequence,
      body: encoding ? Buffer.from(body as string, "base64") : Buffer.from(bodies[i] as string),
      contentType: content_type,
      headers,
    }));
  } catch {
    return undefined;
  }
}

/** Returns each entry's body as it is written, since parsing it would change its numbers and spaces. */
function writtenBodies(batch: string): string[] {
  const name = '"body":';
  const bodies: string[] = [];
  let inString = false;
  let depth = 0;
  let fieldStart = 0;
  for (const { 0: token, index = 0 } of batch.matchAll(/\\.|["{}[\],]/g)) {
    if (token === '"') inString = !inString;
    if (inString || token === '"') continue;
    const opens = token === "{" || token === "[";
    if (opens) depth++;
    if (depth === entryDepth) {
      if (!opens && batch.startsWith(name, fieldStart)) bodies.push(batch.slice(fieldStart + name.length, index));
      fieldStart = index + 1;
    }
    if (!opens && token !== ",") depth--;
  }
  return bodies;
}
