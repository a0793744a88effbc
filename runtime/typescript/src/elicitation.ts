import type { ElicitRequest, ElicitResult } from '@modelcontextprotocol/client';
import { Fault, messageOf } from './fault.js';
import { oneLine } from './needed-links.js';
import type { ServerOptions } from './options.js';
import { type InContext, platform } from './platform.js';
import type { Secrets } from './secrets.js';

/** Puts a server's questions to the program's handler, and declines them with a warning if there is none. */
export class Elicitor {
  /** The async context of each call under way. */
  readonly callers = new Set<InContext>();
  readonly #options: () => ServerOptions;
  readonly #server: string;
  readonly #secrets: Secrets;
  #open = 0;
  #lastAnswer = Number.NEGATIVE_INFINITY;

  constructor(options: () => ServerOptions, server: string, secrets: Secrets) {
    this.#options = options;
    this.#server = server;
    this.#secrets = secrets;
  }

  /** When a question last awaited its answer. Deadlines restart from here, so that a slow person causes no timeout. */
  get lastBusy(): number {
    return this.#open > 0 ? performance.now() : this.#lastAnswer;
  }

  async answer(request: ElicitRequest['params']): Promise<ElicitResult> {
    const { onElicit } = this.#options();
    if (!onElicit) return this.#decline(request);
    this.#open++;
    try {
      // A question does not name its call, so the caller is known only if there is no other.
      const [inCaller] = this.callers.size === 1 ? this.callers : [];
      return await (inCaller ? inCaller(() => onElicit(request)) : onElicit(request));
    } catch (error) {
      // An older server receives this error's message, so the handler's own text, which may be private, goes in `help`.
      throw new Fault('protocol', 'the onElicit handler failed', { help: messageOf(error) });
    } finally {
      this.#open--;
      this.#lastAnswer = performance.now();
    }
  }

  /** The warning is the only way in which the question, and its link, can still reach the user. */
  #decline(request: ElicitRequest['params']): ElicitResult {
    const question = oneLine(this.#secrets.hide(`${request.message} ${request.mode === 'url' ? request.url : ''}`));
    platform.warn(`${this.#server}: declined a question, for lack of \`onElicit\`: ${question}`, 'McpQuestionWarning');
    return { action: 'decline' };
  }
}
