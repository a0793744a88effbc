import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { within } from '../deadline.js';
import type { StdioEndpoint } from '../endpoint.js';
import { type Fault, MAX_REPLY_BYTES, mayHaveRun, notSent, tooLarge } from '../fault.js';
import { stringifyJson } from '../json.js';
import { readMessages } from '../message.js';
import { NotificationErrors } from '../notification-errors.js';
import { platform } from '../platform.js';
import type { ReportingTransport } from '../transport.js';
import { ServerProcess } from './process.js';

const NEWLINE = 0x0a;
/** How long output may still arrive once the process has gone. */
const DRAIN_MS = 500;

/**
 * Lines of JSON to and from a child process. The official stdio transport signals only the direct child, keeps
 * our process alive, and doesn't say whether a message was written.
 */
export class StdioTransport implements ReportingTransport {
  onmessage: ReportingTransport['onmessage'];
  onclose: ReportingTransport['onclose'];
  onfault: ReportingTransport['onfault'];
  closeReason: Fault | undefined;
  readonly #endpoint: StdioEndpoint;
  readonly #notificationErrors = new NotificationErrors();
  #process: ServerProcess | undefined;
  #drained: Promise<unknown> = Promise.resolve();
  #closed: Promise<void> | undefined;
  /** The pieces of a line whose end has not arrived. Once it passes the size limit, the rest of it is discarded. */
  #pieces: Buffer[] = [];
  #length = 0;

  constructor(endpoint: StdioEndpoint) {
    this.#endpoint = endpoint;
  }

  async start(): Promise<void> {
    this.#process = await platform.detached(() => ServerProcess.start(this.#endpoint));
    if (this.#closed) return this.#process.stop();
    const { child } = this.#process;
    this.#drained = new Promise((resolve) => child.once('close', resolve));
    child.stdout.on('data', (chunk: Buffer) => this.#read(chunk));
    child.stdout.once('end', () => this.close());
    child.once('exit', () => this.close());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#notificationErrors.noteSent(message);
    const stdin = this.#closed ? undefined : this.#process?.child.stdin;
    const failed = !stdin || (await new Promise<unknown>((done) => stdin.write(`${stringifyJson(message)}\n`, done)));
    if (!failed) return;
    await this.close();
    throw notSent(this.closeReason?.message ?? 'the server is not running', { disconnects: true });
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    if (this.#process) {
      await this.#process.stop();
      await within(DRAIN_MS, this.#drained);
      const { stdin, stdout, stderr } = this.#process.child;
      for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
      this.closeReason = mayHaveRun(this.#process.exitReport, { disconnects: true });
    }
    this.onclose?.();
  }

  #read(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (this.#length === 0) {
        this.#deliver(chunk.toString('utf8', start, end));
      } else {
        this.#keep(chunk.subarray(start, end));
        const line = Buffer.concat(this.#pieces).toString();
        this.#pieces = [];
        this.#length = 0;
        this.#deliver(line);
      }
      start = end + 1;
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start));
  }

  #keep(piece: Buffer): void {
    if (this.#length > MAX_REPLY_BYTES) return;
    this.#length += piece.length;
    this.#pieces.push(piece);
    if (this.#length <= MAX_REPLY_BYTES) return;
    this.#pieces = [];
    this.onfault?.(tooLarge());
  }

  #deliver(line: string): void {
    for (const message of readMessages(line)) {
      if (!this.#notificationErrors.absorbs(message)) this.onmessage?.(message);
    }
  }
}
