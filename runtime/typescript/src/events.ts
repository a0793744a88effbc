/** One server-sent event. */
export interface ServerEvent {
  data: string;
  /** Its `id` and `retry` lines, which say how to resume the stream. */
  resumption: string;
}

/** Splits a stream into events. The official transport has a parser, but gives no way to get at an event's text. */
export class EventReader {
  /** How many bytes have arrived since the last complete event. */
  pendingBytes = 0;
  readonly #decoder = new TextDecoder();
  #line = '';
  #afterCarriageReturn = false;
  #data: string[] = [];
  #resumption = '';

  /** The events that this chunk completes. */
  read(chunk: Uint8Array): ServerEvent[] {
    const text = this.#decoder.decode(chunk, { stream: true });
    const pieces = text.slice(this.#afterCarriageReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n|\r|\n/);
    this.#afterCarriageReturn = text.endsWith('\r');
    this.pendingBytes += chunk.length;
    pieces[0] = this.#line + pieces[0];
    this.#line = pieces.pop() ?? '';
    return pieces.flatMap((line) => this.#take(line) ?? []);
  }

  #take(line: string): ServerEvent | undefined {
    if (line.startsWith('data:')) this.#data.push(line.slice('data:'.length));
    else if (/^(id|retry):/.test(line)) this.#resumption += `${line}\n`;
    if (line !== '') return undefined;
    const event = { data: this.#data.join('\n'), resumption: this.#resumption };
    [this.#data, this.#resumption, this.pendingBytes] = [[], '', 0];
    return event;
  }
}
