import { createHmac, timingSafeEqual } from "node:crypto";

/** How a secret becomes a key, and by default what is signed. */
export type Scheme = "standard" | "timestamped" | "sha256";

/** What is signed, and how the header is written. */
export interface Format {
  /** Signed ahead of the body. It may hold {id} and {timestamp}. */
  preamble: string;
  /** Precedes each signature, as "sha256=" does. */
  prefix: string;
  encoding: "hex" | "base64";
  /** Stands between the header's items. */
  separator: string;
  /** The timestamp is the header's item "t=", and has no header of its own. */
  inlineTimestamp: boolean;
}

/** A scheme and secrets, and whatever the sender's profile changes. */
export interface VerifierOptions extends Partial<Format> {
  scheme: Scheme;
  /** List two while rotating. */
  secrets: readonly string[];
  signatureHeader?: string;
  idHeader?: string;
  timestampHeader?: string;
  /** Milliseconds since 1970; Date.now by default. */
  now?: () => number;
}

/** The first two are faults of the receiver's set-up, and the rest of the request. */
export type VerificationCode = "no_secret" | "malformed_secret" | "missing_signature" | "malformed_header" | "mismatch" | "stale_timestamp";

/** Holds neither a secret nor the expected signature. */
export class VerificationError extends Error {
  override readonly name = "VerificationError";
  readonly code: VerificationCode;

  constructor(code: VerificationCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** The headers of a fetch Request, or of a Node request. */
export type RequestHeaders = Headers | Record<string, string | string[] | undefined>;

/** The seconds by which a signed timestamp may be early or late. */
const tolerance = 300;

const schemes: Record<Scheme, Format & { header: string }> = {
  standard: { header: "webhook-signature", preamble: "{id}.{timestamp}.", prefix: "v1,", encoding: "base64", separator: " ", inlineTimestamp: false },
  timestamped: { header: "X-Webhook-Signature", preamble: "{timestamp}.", prefix: "v1=", encoding: "hex", separator: ",", inlineTimestamp: true },
  sha256: { header: "X-Hookline-Signature", preamble: "", prefix: "sha256=", encoding: "hex", separator: ",", inlineTimestamp: false },
};

/** Checks that requests were signed by a holder of the secret. */
export class Verifier {
  readonly #keys: Buffer[];
  readonly #format: Format;
  readonly #headers: { signature: string; id: string; timestamp: string };
  readonly #now: () => number;

  /** Throws if any secret is empty or malformed, so that the mistake is noticed at start-up. */
  constructor(options: VerifierOptions) {
    const scheme = schemes[options.scheme];
    if (!scheme) throw new TypeError("the scheme must be standard, timestamped or sha256");
    if (options.secrets.length === 0) throw new VerificationError("no_secret", "no signing secret was given");
    this.#keys = options.secrets.map((secret) => keyOf(options.scheme, secret));
    this.#format = {
      preamble: options.preamble ?? scheme.preamble,
      prefix: options.prefix ?? scheme.prefix,
      encoding: options.encoding ?? scheme.encoding,
      separator: options.separator ?? scheme.separator,
      inlineTimestamp: options.inlineTimestamp ?? scheme.inlineTimestamp,
    };
    this.#headers = {
      signature: options.signatureHeader ?? scheme.header,
      id: options.idHeader ?? "webhook-id",
      timestamp: options.timestampHeader ?? "webhook-timestamp",
    };
    this.#now = options.now ?? Date.now;
  }

  /** Throws a VerificationError unless some signature matches some secret. `body` is the request's, as it arrived. */
  verify(headers: RequestHeaders, body: Uint8Array | string): void {
    if (typeof body !== "string" && !ArrayBuffer.isView(body)) throw new TypeError("the body must be the bytes that arrived, not parsed JSON");
    const { preamble, prefix, encoding, separator } = this.#format;
    const value = lookup(headers, this.#headers.signature, separator);
    if (!value) throw new VerificationError("missing_signature", `the request has no ${this.#headers.signature} header`);
    const items = value.split(separator).map((item) => item.trim());

    const id = preamble.includes("{id}") ? this.#id(headers) : "";
    const timestamp = preamble.includes("{timestamp}") ? this.#timestamp(headers, items) : "";
    const signed = preamble.replace(/\{id\}|\{timestamp\}/g, (name) => (name === "{id}" ? id : timestamp));
    const given = items.map((item) => Buffer.from(item));
    const matches = this.#keys.some((key) => {
      const expected = Buffer.from(prefix + createHmac("sha256", key).update(signed).update(body).digest(encoding));
      return given.some((item) => item.length === expected.length && timingSafeEqual(item, expected));
    });
    if (!matches) throw new VerificationError("mismatch", "no signature matches the body and the secret");
    if (timestamp && Math.abs(Math.floor(this.#now() / 1000) - Number(timestamp)) > tolerance) {
      throw new VerificationError("stale_timestamp", "the signature's timestamp is over 5 minutes from now");
    }
  }

  #id(headers: RequestHeaders): string {
    const id = lookup(headers, this.#headers.id, ",");
    if (!id) throw new VerificationError("malformed_header", `${this.#headers.id} is missing`);
    return id;
  }

  #timestamp(headers: RequestHeaders, items: string[]): string {
    const [where, text] = this.#format.inlineTimestamp
      ? ["the item t=", items.find((item) => item.startsWith("t="))?.slice(2) ?? ""]
      : [this.#headers.timestamp, lookup(headers, this.#headers.timestamp, ",")];
    if (!/^(0|[1-9]\d{0,17})$/.test(text)) throw new VerificationError("malformed_header", `${where} must hold Unix seconds`);
    return text;
  }
}

/** The scheme decides how a secret becomes a key, never the look of the secret. */
function keyOf(scheme: Scheme, secret: string | undefined): Buffer {
  if (!secret || secret === "whsec_") throw new VerificationError("no_secret", "a signing secret is empty");
  if (scheme !== "standard") return Buffer.from(secret);
  const encoded = secret.trim().replace(/^whsec_|=+$/g, "");
  if (!/^[A-Za-z0-9+/]+$/.test(encoded) || encoded.length % 4 === 1) {
    throw new VerificationError("malformed_secret", "a signing secret is not base64 after whsec_");
  }
  return Buffer.from(encoded, "base64");
}

function lookup(headers: RequestHeaders, name: string, separator: string): string {
  const entries = Symbol.iterator in headers ? [...(headers as Headers)] : Object.entries(headers);
  const wanted = name.toLowerCase();
  return entries.flatMap(([key, value]) => (key.toLowerCase() === wanted ? (value ?? []) : [])).join(separator).trim();
}
