import { isUtf8 } from "node:buffer";

import type { Check } from "./algorithms.js";
import { type BatchEntry, splitBatch } from "./batch.js";
import { type Carrier, CompiledContract, type Contract, isoTime } from "./contract.js";
import { VerificationError } from "./verification-error.js";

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
  /** How old a signed timestamp may be; 300 by default. Raise it for messages that wait in a queue. */
  maxAgeSeconds?: number;
  /** Milliseconds since 1970; Date.now by default. */
  now?: () => number;
}

/** Any sender's contract, and what its receiver holds. */
export interface ContractOptions {
  contract: Contract;
  /** Secrets, or public keys under an asymmetric algorithm. List two while rotating. */
  secrets: readonly string[];
  /** The endpoint's URL as the sender has it, without a user name or password. Needed if the contract signs {url}. */
  url?: string;
  /** POST by default. */
  method?: string;
  /** How old a signed timestamp may be; 300 by default. Raise it for messages that wait in a queue. */
  maxAgeSeconds?: number;
  /** Milliseconds since 1970; Date.now by default. */
  now?: () => number;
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

/** A longer form is signed as it stands, which bounds the work of sorting a body that is not yet verified. */
const maxFormFields = 10000;

const wholeNumber = /^(0|[1-9]\d{0,17})$/;
/** Reads each placeholder that shows a request's age, as Unix milliseconds or NaN. */
const clocks = new Map<string, (text: string) => number>([
  ["timestamp", (text) => (wholeNumber.test(text) ? Number(text) * 1000 : Number.NaN)],
  ["timestamp_ms", (text) => (wholeNumber.test(text) ? Number(text) : Number.NaN)],
  ["timestamp_iso", (text) => (new RegExp(`^${isoTime}$`).test(text) ? Date.parse(text) : Number.NaN)],
]);

/** Checks that requests were signed by a holder of the secret, or of the private key. */
export class Verifier {
  readonly #contract: CompiledContract;
  readonly #checks: Check[];
  readonly #known: Record<string, string>;
  readonly #maxAgeSeconds: number;
  readonly #now: () => number;

  /** Throws if the contract or any secret cannot be used, so that the mistake is noticed at start-up. */
  constructor(options: VerifierOptions | ContractOptions) {
    const { contract, secrets, url = "", method = "POST", now = Date.now } = "contract" in options ? options : fromScheme(options);
    const compiled = new CompiledContract(contract);
    if (secrets.length === 0) throw new VerificationError("no_secret", "no signing secret was given");
    this.#checks = secrets.map((secret) => {
      if (!secret || secret === "whsec_") throw new VerificationError("no_secret", "a signing secret is empty");
      return compiled.algorithm.withKey(secret, compiled.keyForm);
    });
    if (!url && compiled.covers("url")) throw new VerificationError("no_url", "the signature covers the URL, and the verifier was given none");
    this.#contract = compiled;
    this.#known = { url, method };
    this.#maxAgeSeconds = options.maxAgeSeconds ?? tolerance;
    this.#now = now;
  }

  /** Throws a VerificationError unless some signature matches some secret. `body` is the request's, as it arrived. */
  verify(headers: RequestHeaders, body: Uint8Array | string): void {
    if (typeof body !== "string" && !ArrayBuffer.isView(body)) throw new TypeError("the body must be the bytes that arrived, not parsed JSON");
    const { source, signs, signature, carriers, encoding } = this.#contract;
    const value = this.#lookup(headers, source.header, source.separator || ",");
    if (!value) throw new VerificationError("missing_signature", `the request has no ${source.header} header`);
    const items = source.separator ? value.split(source.separator).map((item) => item.trim()) : [value];

    const bytes = typeof body === "string" ? Buffer.from(body) : Buffer.from(body.buffer, body.byteOffset, body.byteLength);
    const values = { ...this.#known };
    for (const carrier of carriers) values[carrier.name] = this.#read(carrier, headers, items);
    const signed = Buffer.concat(
      signs.map((part) => {
        if (typeof part === "string") return Buffer.from(part);
        if (part.name === "body") return bytes;
        return part.name === "form" ? sortedForm(bytes) : Buffer.from(values[part.name] as string);
      }),
    );
    // Buffer.from passes over what it cannot decode, so only text that it would write again counts.
    const signatures = items.flatMap((item) => {
      const text = signature.read(item);
      return text && Buffer.from(text, encoding).toString(encoding) === text ? [Buffer.from(text, encoding)] : [];
    });
    if (!this.#checks.some((check) => check(signed, signatures))) throw new VerificationError("mismatch", "no signature matches the body and the secret");

    for (const [name, clock] of clocks) {
      const text = values[name];
      if (!text) continue;
      const age = Math.floor(this.#now() / 1000) - Math.floor(clock(text) / 1000);
      if (!(-tolerance <= age && age <= this.#maxAgeSeconds)) {
        throw new VerificationError("stale_timestamp", "the signature's timestamp is too far from now");
      }
    }
  }

  /** Verifies a request, and returns its events in order. `undefined` means that it is genuine, but not a batch. */
  verifyBatch(headers: RequestHeaders, body: Uint8Array | string): BatchEntry[] | undefined {
    this.verify(headers, body);
    return splitBatch(typeof body === "string" ? body : new TextDecoder().decode(body));
  }

  #read({ name, header, read }: Carrier, headers: RequestHeaders, items: string[]): string {
    const text = (header ? [this.#lookup(headers, header, ",")] : items).flatMap((item) => read(item) ?? [])[0] ?? "";
    if ((!text && name !== "subject") || Number.isNaN(clocks.get(name)?.(text))) {
      throw new VerificationError("malformed_header", `${header ?? this.#contract.source.header} holds no valid ${name}`);
    }
    return text;
  }

  #lookup(headers: RequestHeaders, name: string, separator: string): string {
    const alias = this.#contract.source.aliases?.[name];
    return lookup(headers, name, separator) || (alias ? lookup(headers, alias, separator) : "");
  }
}

function fromScheme(options: VerifierOptions): ContractOptions {
  const scheme = schemes[options.scheme];
  if (!scheme) throw new TypeError("give a contract, or the scheme standard, timestamped or sha256");
  const separator = options.separator ?? scheme.separator;
  const time = (options.inlineTimestamp ?? scheme.inlineTimestamp) ? `t={timestamp}${separator}` : "";
  const contract = {
    header: options.signatureHeader ?? scheme.header,
    key: options.scheme === "standard" ? "whsec" : "text",
    signs: `${asTemplate(options.preamble ?? scheme.preamble, /(\{id\}|\{timestamp\})/)}{body}`,
    value: `${time}${asTemplate(options.prefix ?? scheme.prefix, /(?!)/)}{signature}`,
    encoding: options.encoding ?? scheme.encoding,
    separator,
    headers: { [options.idHeader ?? "webhook-id"]: "{id}", [options.timestampHeader ?? "webhook-timestamp"]: "{timestamp}" },
  };
  return { contract, secrets: options.secrets, now: options.now };
}

/** Keeps as text the braces of everything but the given placeholders. */
function asTemplate(text: string, placeholders: RegExp): string {
  const pieces = text.split(placeholders);
  if (!pieces.some((piece, i) => i % 2 === 0 && piece.includes("{"))) return text;
  return pieces.map((piece, i) => (i % 2 === 0 ? piece.replace(/[{}]/g, "$&$&") : piece)).join("");
}

function lookup(headers: RequestHeaders, name: string, separator: string): string {
  const entries = Symbol.iterator in headers ? [...(headers as Headers)] : Object.entries(headers);
  const wanted = name.toLowerCase();
  const value = entries
    .flatMap(([key, lines]) => (key.toLowerCase() === wanted ? (lines ?? []) : []))
    .join(separator)
    .replace(/^[ \t\r\n]+|(?<![ \t\r\n])[ \t\r\n]+$/g, "");
  // Senders write UTF-8, which Node and fetch hand over as Latin-1.
  const bytes = Buffer.from(value, "latin1");
  return bytes.toString("latin1") === value && isUtf8(bytes) ? bytes.toString() : value;
}

/** Leaves out no field, however malformed, since that field would then be unsigned. Latin-1 keeps every byte. */
function sortedForm(body: Buffer): Buffer {
  const written = body.toString("latin1").split("&", maxFormFields + 1);
  if (written.length > maxFormFields) return body;
  const decode = (text: string) =>
    /%(?![0-9a-f]{2})/i.test(text) ? text : text.replaceAll("+", " ").replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  const order = (a: string, b: string) => Number(a > b) - Number(a < b);
  const fields = written
    .map((field) => {
      const [name = ""] = field.split("=", 1);
      return { name: decode(name), value: decode(field.slice(name.length + 1)) };
    })
    .sort((a, b) => order(a.name, b.name) || order(a.value, b.value))
    .filter((field, i, all) => field.name !== all[i - 1]?.name || field.value !== all[i - 1]?.value);
  return Buffer.from(fields.map(({ name, value }) => name + value).join(""), "latin1");
}
