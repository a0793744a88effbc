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

  /** When a question last awaited its answer. Deadlines restart from here, so that a slow person causes no timeout. */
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
      // An older server receives this error's message, so the handler's own text, which may be private, goes in `help`.
      throw new Fault('protocol', 'the onElicit handler failed', { help: messageOf(error) });
    } finally {
      this.#open--;
      this.#lastAnswer = performance.now();
    }
  }
}
