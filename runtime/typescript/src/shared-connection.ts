import { abortable } from './abort.js';
import type { Connection } from './connection.js';
import { backgroundTimer, type Deadline, MAX_TIMER_MS } from './deadline.js';
import type { Dialer } from './dialer.js';
import { Fault, notSent } from './fault.js';

interface ConnectAttempt {
  outcome: Promise<void>;
  controller: AbortController;
  waiters: number;
}

interface ReconnectPolicy {
  timeoutMs(): number;
  mayReconnect(): boolean;
  connected(): void;
  reconnected(reason: string): void;
}

/** The connection that all calls on a session share. It is made again whenever it is lost, until `close` is called. */
export class SharedConnection {
  readonly dialer: Dialer;
  /** How many requests have been answered. */
  answers = 0;
  /** The tasks of the calls under way. Between two tries of a poll, no connection knows of its task. */
  readonly tasks = new Set<{ cancel(): Promise<void> }>();
  readonly #policy: ReconnectPolicy;
  readonly #whenClosed = new Set<() => void>();
  /** Every connection that isn't gone yet, with the number of calls on it. */
  readonly #calls = new Map<Connection, number>();
  #current: Connection | undefined;
  #attempt: ConnectAttempt | undefined;
  #loss: Fault | undefined;
  #closed: Fault | undefined;

  constructor(dialer: Dialer, policy: ReconnectPolicy) {
    this.dialer = dialer;
    this.#policy = policy;
  }

  get isConnected(): boolean {
    return this.#current !== undefined && !this.#current.closeReason;
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  /** The connection, if there is one. Every connection taken is handed back with `release`. */
  take(): Connection | undefined {
    if (this.#current?.closeReason) this.#lose(this.#current, this.#current.closeReason);
    const connection = this.#current;
    if (connection) this.#calls.set(connection, (this.#calls.get(connection) ?? 0) + 1);
    return connection;
  }

  /** Joins the attempt to connect, or starts it, and takes the connection. */
  async connect(deadline: Deadline): Promise<Connection> {
    if (this.#closed) throw this.#closed;
    if (this.#loss && !this.#policy.mayReconnect()) {
      throw new Fault('unreachable', `reconnecting is turned off, and the connection was lost: ${this.#loss.message}`, {
        help: 'call closeMcp to start anew',
      });
    }
    this.#attempt ??= this.#dial(Math.min(Math.max(deadline.timeoutMs, this.#policy.timeoutMs()), MAX_TIMER_MS));
    const attempt = this.#attempt;
    attempt.waiters++;
    try {
      await abortable(attempt.outcome, deadline.signal);
    } finally {
      if (--attempt.waiters === 0) this.#giveUp(attempt, notSent('no call waits for the connection'));
    }
    const connection = this.take();
    if (!connection) throw notSent(this.#loss?.message ?? 'the connection was closed');
    return connection;
  }

  release(connection: Connection, fault: Fault | undefined): void {
    const calls = this.#calls.get(connection);
    if (calls === undefined) return;
    this.#calls.set(connection, calls - 1);
    if (fault?.details.disconnects) this.#lose(connection, fault);
    this.#closeIfUnused(connection);
  }

  /** Waits between two tries of a call, and ends the wait early if `close` is called. */
  async pause(ms: number, deadline: Deadline): Promise<void> {
    if (this.#closed) return;
    let wake = (): void => {};
    const woken = new Promise<void>((resolve) => {
      wake = resolve;
    });
    const timer = setTimeout(wake, ms);
    this.#whenClosed.add(wake);
    await abortable(woken, deadline.signal).finally(() => {
      clearTimeout(timer);
      this.#whenClosed.delete(wake);
    });
  }

  async close(): Promise<void> {
    this.#closed = new Fault('unreachable', 'the client was closed');
    this.#current = undefined;
    if (this.#attempt) this.#giveUp(this.#attempt, this.#closed);
    // Each task's connection waits for the cancellation before it closes.
    for (const task of this.tasks) void task.cancel();
    for (const wake of this.#whenClosed) wake();
    await Promise.all([this.dialer.settled(), ...Array.from(this.#calls.keys(), (connection) => connection.close())]);
  }

  #dial(timeoutMs: number): ConnectAttempt {
    const controller = new AbortController();
    const { signal } = controller;
    const timer = backgroundTimer(() => this.#giveUp(attempt, notSent('the server did not answer')), timeoutMs);
    const finish = (): void => {
      clearTimeout(timer);
      if (this.#attempt === attempt) this.#attempt = undefined;
    };
    const outcome = new Promise<void>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      const adopt = (connection: Connection): void => {
        finish();
        this.#calls.set(connection, 0);
        if (signal.aborted) this.#closeIfUnused(connection);
        else this.#adopt(connection);
      };
      this.dialer.dial(timeoutMs, signal).then(adopt).then(resolve, reject);
    }).finally(finish);
    const attempt: ConnectAttempt = { outcome, controller, waiters: 0 };
    return attempt;
  }

  #adopt(connection: Connection): void {
    const loss = this.#loss;
    this.#loss = undefined;
    this.#current = connection;
    this.#policy.connected();
    if (loss) this.#policy.reconnected(loss.message);
  }

  #giveUp(attempt: ConnectAttempt, reason: Fault): void {
    if (this.#attempt !== attempt) return;
    this.#attempt = undefined;
    attempt.controller.abort(reason);
  }

  #lose(connection: Connection, fault: Fault): void {
    if (connection !== this.#current) return;
    this.#current = undefined;
    this.#loss = fault;
    this.#closeIfUnused(connection);
  }

  /**
   * Closes a replaced connection once no call uses it. Closing it sooner would cut off replies that may still arrive.
   */
  #closeIfUnused(connection: Connection): void {
    if (connection === this.#current || this.#calls.get(connection) !== 0) return;
    void connection.close().then(() => this.#calls.delete(connection));
  }
}
