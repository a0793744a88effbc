import { backgroundTimer, MAX_TIMER_MS } from './deadline.js';
import type { SessionLimits } from './options.js';
import type { Session } from './session.js';

const DEFAULT_MAX_SESSIONS = 256;
const DEFAULT_IDLE_MS = 5 * 60_000;
/** Each DELETE gets only a second, which a server could not keep to if hundreds came at once. */
const CLOSED_AT_ONCE = 32;

interface IdleSession {
  since: number;
  timer: ReturnType<typeof setTimeout>;
}

/** All sessions with one server, those of its handles included. It closes tenants' sessions that no call holds. */
export class SessionPool {
  /** The sessions that have a connection or are still closing one, so that `closeMcp` can reach them all. */
  readonly open = new Set<Session>();
  /** Tenants' sessions that are connected or connecting. */
  readonly tenants = new Set<Session>();
  /** Those of them that no call holds, the least recently used first. */
  readonly #idle = new Map<Session, IdleSession>();
  /** Queues of sessions to close, each of which is the promise of its last one. */
  readonly #lanes: Promise<void>[] = [];
  #nextLane = 0;
  #maxSessions = DEFAULT_MAX_SESSIONS;
  #idleMs = DEFAULT_IDLE_MS;

  get maxSessions(): number {
    return this.#maxSessions;
  }

  /** Whether one more session would pass the limit, even if all idle ones were closed. */
  get isFull(): boolean {
    return this.tenants.size - this.#idle.size >= this.#maxSessions;
  }

  /** New limits hold for the sessions that are idle already, too. */
  setLimits({ maxSessions = DEFAULT_MAX_SESSIONS, idleSessionMs = DEFAULT_IDLE_MS }: SessionLimits): void {
    if (maxSessions === this.#maxSessions && idleSessionMs === this.#idleMs) return;
    this.#maxSessions = maxSessions;
    this.#idleMs = idleSessionMs;
    for (const [session, { since, timer }] of this.#idle) {
      clearTimeout(timer);
      this.#startTimer(session, since);
    }
    this.trim();
  }

  addIdle(session: Session): void {
    this.#startTimer(session, performance.now());
    this.trim();
  }

  /** Closes the idle sessions that are over the limit. A handshake that may yet be refused pushes none out. */
  trim(): void {
    if (this.tenants.size <= this.#maxSessions || this.#idle.size === 0) return;
    const excess = [...this.tenants].filter((session) => session.hasConnected).length - this.#maxSessions;
    for (const oldest of [...this.#idle.keys()].slice(0, Math.max(0, excess))) void oldest.close();
  }

  removeIdle(session: Session): void {
    clearTimeout(this.#idle.get(session)?.timer);
    this.#idle.delete(session);
  }

  /** Runs `close` once few enough others are running. */
  inTurn(close: () => Promise<void>): Promise<void> {
    const lane = this.#nextLane;
    this.#nextLane = (lane + 1) % CLOSED_AT_ONCE;
    const closed = (this.#lanes[lane] ?? Promise.resolve()).then(close);
    this.#lanes[lane] = closed;
    return closed;
  }

  /** Closes the sessions of one handle, or all. */
  async close(owner?: object): Promise<void> {
    const chosen = [...this.open].filter((session) => owner === undefined || session.owner === owner);
    await Promise.all(chosen.map((session) => session.close()));
  }

  #startTimer(session: Session, since: number): void {
    const remainingMs = Math.min(Math.max(0, since + this.#idleMs - performance.now()), MAX_TIMER_MS);
    this.#idle.set(session, { since, timer: backgroundTimer(() => void session.close(), remainingMs) });
  }
}
