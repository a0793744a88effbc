import type { RequestOptions } from '@modelcontextprotocol/client';
import type { Progress } from './types.js';

let progressTokens = 0;

/** Passes a task's progress notifications and status messages to the call. */
export class TaskProgress {
  readonly token = `task-${++progressTokens}`;
  readonly #onProgress: RequestOptions['onprogress'];
  #statusMessage = '';
  #statusMessages = 0;
  #latest: Progress | undefined;

  constructor({ onprogress }: RequestOptions) {
    this.#onProgress = onprogress;
  }

  readonly report = (progress: Progress): void => {
    this.#latest = progress;
    this.#deliver(progress);
  };

  /** Reports a new status message as progress. It has the server's latest figures or, for lack of any, a count. */
  reportStatus(message: string): void {
    if (message === '' || message === this.#statusMessage) return;
    this.#statusMessage = message;
    this.#deliver({ progress: ++this.#statusMessages, ...this.#latest, message });
  }

  #deliver(progress: Progress): void {
    try {
      this.#onProgress?.(progress);
    } catch {
      // As in any other call, an exception in the caller's `onProgress` does not end the call.
    }
  }
}
