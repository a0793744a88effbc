import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/client';
import { NO_CODE } from './message.js';

const PARSE_ERROR = -32700;

/**
 * Tells an error that answers a notification from one that answers a call. `notification_errors.rs` of the Rust runtime
 * has the same rules.
 *
 * JSON-RPC forbids answering a notification, but some servers answer every line. Their error has no id, and over stdio
 * an error without an id fails every waiting call.
 */
export class NotificationErrors {
  /** How many notifications the server may still answer. */
  #unanswered = 0;
  /** The first request after the last notification. Once that has its reply, the server is past the notifications. */
  #nextRequest: RequestId | undefined;

  noteSent(message: JSONRPCMessage): void {
    if (!('method' in message)) return;
    if ('id' in message) {
      this.#nextRequest ??= message.id;
    } else {
      this.#unanswered++;
      this.#nextRequest = undefined;
    }
  }

  /** Whether a message from the server answers a notification, and so concerns no call. */
  absorbs(message: JSONRPCMessage): boolean {
    if (this.#unanswered === 0 || 'method' in message) return false;
    if (message.id != null) {
      if (String(message.id) === String(this.#nextRequest)) this.#unanswered = 0;
      return false;
    }
    // These are about a line that one side could not read, and a notification is easy to read.
    if (!('error' in message) || [PARSE_ERROR, NO_CODE].includes(message.error.code)) return false;
    this.#unanswered--;
    return true;
  }
}
