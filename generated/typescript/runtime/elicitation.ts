import type { ElicitRequest, ElicitResult } from '@modelcontextprotocol/client';
import { Fault, messageOf } from './fault.js';
import type { ServerOptions } from './options.js';

/** Puts a server's questions to the program's handler, and declines them if there is none. */
export class Elicitor {
  readonly #options: () => ServerOptions;
  #open = 0;
  #lastAnswer = Number.NEGATIVE_INFINITY;

  constructor(options: () => ServerOptions) {
    this.#options = options;
  }

  /** When a question was last open. The time that a person takes to answer is not the server's silence. */
  get lastBusy(): number {
    return this.#open > 0 ? performance.now() : this.#lastAnswer;
  }

  async answer(request: ElicitRequest['params']): Promise<ElicitResult> {
    const { onElicit } = this.#options();
    if (!onElicit) return { action: 'decline' };
    this.#open++;
    try {
      return await onElicit(request);
    } catch (error) {
      // An older server is sent the message, so the program's own words go in the help.
      throw new Fault('protocol', 'the onElicit handler failed', { help: messageOf(error) });
    } finally {
      this.#open--;
      this.#lastAnswer = performance.now();
    }
  }
}
