/** One server-sent event. */
export interface ServerEvent {
  name: string;
  id: string | undefined;
  data: string;
}

/**
 * Splits a response into events, by the rules of the HTML standard. `events.rs` of the Rust runtime has the same. The
 * official transport has a parser, but gives no way to get at an event's text.
 */
export class EventReader {
  /** How many bytes have arrived since the last complete event. */
  pendingBytes = 0;
  /** How long the server wants us to wait before we connect again, if it has said so. */
  retryMs: number | undefined;
  /** It drops a byte order mark at the start. */
  readonly #decoder = new TextDecoder();
  #line = '';
  #afterCarriageReturn = false;
  #name = '';
  #id: string | undefined;
  #data: string[] = [];

  /** The events that this chunk completes. */
  read(chunk: Uint8Array): ServerEvent[] {
    const text = this.#decoder.decode(chunk, { stream: true });
    const pieces = text.slice(this.#afterCarriageReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n|\r|\n/);
    if (text !== '') this.#afterCarriageReturn = text.endsWith('\r');
    this.pendingBytes += chunk.length;
    pieces[0] = this.#line + pieces[0];
    this.#line = pieces.pop() ?? '';
    return pieces.flatMap((line) => this.#take(line) ?? []);
  }

  #take(line: string): ServerEvent | undefined {
    if (line === '') return this.#endEvent();
    const colon = line.indexOf(':');
    const field = colon < 0 ? line : line.slice(0, colon);
    const value = line.slice(field.length + (line[field.length + 1] === ' ' ? 2 : 1));
    if (field === 'data') this.#data.push(value);
    else if (field === 'event') this.#name = value;
    // In a browser, an empty id forgets the last one. Like the official client we keep it, so that the reply can still
    // be fetched.
    else if (field === 'id' && value !== '' && !value.includes('\0')) this.#id = value;
    else if (field === 'retry' && /^\d+$/.test(value)) this.retryMs = Number(value);
    return undefined;
  }

  #endEvent(): ServerEvent {
    const event = { name: this.#name, id: this.#id, data: this.#data.join('\n') };
    [this.#name, this.#id, this.#data, this.pendingBytes] = ['', undefined, [], 0];
    return event;
  }
}
