/** JSON that is sent byte for byte, as an event's `data` or an event type's `example` or `schema`. */
export class RawJSON {
  readonly text: string;

  /**
   * Throws unless `json` is one JSON value: anything more could add members to the request.
   * That takes as long as parsing it. Turn `check` off only for what an encoder has written.
   */
  constructor(json: string | Uint8Array, { check = true }: { check?: boolean } = {}) {
    this.text = typeof json === "string" ? json : new TextDecoder("utf-8", { fatal: true }).decode(json);
    if (check) JSON.parse(this.text);
  }

  toJSON(): never {
    throw new TypeError("RawJSON must be a member's whole value, such as all of an event's data");
  }
}

/** JSON.stringify for an object whose own members may be RawJSON. */
export function encode(object: object): string {
  let members = "";
  for (const [name, value] of Object.entries(object)) {
    const text: string | undefined = value instanceof RawJSON ? value.text : JSON.stringify(value);
    if (text !== undefined) members += `${members && ","}${JSON.stringify(name)}:${text}`;
  }
  return `{${members}}`;
}
