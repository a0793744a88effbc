import { abortable } from './abort.js';
import type { Root } from './options.js';

/** How long a server gets to ask after the handshake, and to apply an answer. */
const MOMENT_MS = 100;
/** How long a server that has asked before gets to ask again after a change. */
const ASKING_AGAIN_MS = 1000;

/**
 * Gives one connection's server the program's roots.
 *
 * A server from before MCP 2026-07-28 asks by itself, after the handshake and after each change, and never says when
 * the roots apply. A call that overtook that exchange would run on the old ones, so calls are held back for a moment.
 */
export class RootsFeed {
  readonly #current: () => readonly Root[] | undefined;
  /** The roots that the server was last given, and last told of, as JSON. */
  #given: string | undefined;
  #announced: string;
  #hold: { ended: Promise<void>; end(): void; timer?: ReturnType<typeof setTimeout> } | undefined;

  constructor(current: () => readonly Root[] | undefined) {
    this.#current = current;
    this.#announced = this.#json();
  }

  noteHandshake(): void {
    this.#holdFor(MOMENT_MS);
  }

  /** The result of `roots/list`. Some servers ask in every call, so only roots that are new to it hold calls back. */
  give(holdsCalls: boolean): { roots: Root[] } {
    const json = this.#json();
    if (holdsCalls && json !== this.#given) this.#holdFor(MOMENT_MS);
    this.#given = this.#announced = json;
    return { roots: JSON.parse(json) };
  }

  /** Announces a change, if there has been one, and waits until the server can be expected to have applied it. */
  async untilApplied(announce: () => Promise<void>, signal: AbortSignal | undefined): Promise<void> {
    const json = this.#json();
    if (json !== this.#announced) {
      this.#announced = json;
      if (this.#given !== undefined && this.#given !== json) this.#holdFor(ASKING_AGAIN_MS);
      // If the connection is lost, the call that follows fails too, and says why.
      announce().catch(() => {});
    }
    await abortable(this.#hold?.ended ?? Promise.resolve(), signal);
  }

  #json(): string {
    return JSON.stringify(this.#current() ?? []);
  }

  /** All calls wait for one promise, so they go on in the order in which they came. */
  #holdFor(ms: number): void {
    if (!this.#hold) {
      let end = (): void => {};
      const ended = new Promise<void>((resolve) => {
        end = resolve;
      });
      this.#hold = { ended, end };
    }
    const hold = this.#hold;
    clearTimeout(hold.timer);
    hold.timer = setTimeout(() => {
      this.#hold = undefined;
      hold.end();
    }, ms);
  }
}
