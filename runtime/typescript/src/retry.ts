import type { RequestOptions } from '@modelcontextprotocol/client';
import type { Connection } from './connection.js';
import { Deadline, MAX_TIMER_MS } from './deadline.js';
import { type ErrorKind, McpError, type Target, unknownToolHelp } from './error.js';
import { type Fault, toFault } from './fault.js';
import type { JsonObject } from './json.js';
import type { Link } from './link.js';
import type { CallOptions, Progress } from './types.js';

/** The waits between a call's five tries. */
const BACKOFF_MS = [100, 300, 900, 2000];
/** A try is not counted if the server has answered other calls since the one before, up to so many times. */
const SPARE_TRIES = 10;
const CHECK_FIRST = 'it may have run: check its effect before you call again';

export interface Job {
  target: Target;
  repeatable: boolean;
  timeoutMs: number;
  send(connection: Connection, options: RequestOptions): Promise<JsonObject>;
}

/** Runs a request to its end. It is sent again only if it provably did not run, or is repeatable. */
export async function run(link: Link, job: Job, { signal, onProgress }: CallOptions): Promise<JsonObject> {
  signal?.throwIfAborted();
  const deadline = new Deadline(job.timeoutMs, signal, link.dialer.elicitor);
  const onprogress = (progress: Progress): void => {
    deadline.restart();
    onProgress?.(progress);
  };
  const options = { signal: deadline.signal, timeout: MAX_TIMER_MS, onprogress };
  let mayHaveRun = false;
  let last: Fault | undefined;
  let [spared, answers] = [0, link.answers];
  try {
    for (let tries = 0; ; tries++) {
      let connection: Connection | undefined;
      let fault: Fault | undefined;
      try {
        if (last) await link.pause(delay(last, tries - 1), deadline);
        connection = link.take() ?? (await link.connect(deadline));
        const result = await job.send(connection, options);
        link.answers++;
        return result;
      } catch (error) {
        if (deadline.expired) throw timedOut(link, job, connection !== undefined || mayHaveRun, last);
        deadline.signal.throwIfAborted();
        fault = connection ? connection.fault(error) : toFault(error);
      } finally {
        if (connection) link.release(connection, fault);
      }
      mayHaveRun ||= fault.kind === 'outcome_unknown';
      if (link.answers !== answers && spared < SPARE_TRIES) spared++;
      answers = link.answers;
      const allowed = fault.traits.transient && (job.repeatable || !mayHaveRun) && tries - spared < BACKOFF_MS.length;
      if (!allowed || (fault.traits.retryAfterMs ?? 0) > Math.max(0, deadline.remainingMs)) {
        throw failed(link, job, fault, mayHaveRun);
      }
      last = fault;
    }
  } finally {
    deadline.dispose();
  }
}

function delay(fault: Fault, retry: number): number {
  const backoff = (BACKOFF_MS[Math.min(retry, BACKOFF_MS.length - 1)] ?? 0) * fault.jitter;
  // `Retry-After: 0` would use up all tries at once.
  return Math.max(backoff, fault.traits.retryAfterMs ?? 0);
}

function failed(link: Link, job: Job, fault: Fault, mayHaveRun: boolean): McpError {
  // `unreachable` promises that the call did not run, on any try.
  const kind = mayHaveRun && fault.kind === 'unreachable' ? 'outcome_unknown' : fault.kind;
  const help = fault.traits.help ?? (kind === 'outcome_unknown' && !job.repeatable ? CHECK_FIRST : undefined);
  if (fault.traits.code === undefined) return explain(link, job, kind, fault.message, help);
  return new McpError(kind, job.target, fault.message, { help: unknownToolHelp(fault.message, job.target.tool) });
}

function timedOut(link: Link, job: Job, sent: boolean, last: Fault | undefined): McpError {
  const cause = last ? `; the last failure: ${last.message}` : '';
  if (sent) {
    const help = `raise \`timeoutMs\`${job.repeatable ? '' : `; ${CHECK_FIRST}`}`;
    return explain(link, job, 'timeout', `no reply within the timeout of ${job.timeoutMs} ms${cause}`, help);
  }
  const help = last?.traits.help ?? 'check the server, or raise `timeoutMs` if it is slow to start';
  return explain(link, job, 'unreachable', `no connection within ${job.timeoutMs} ms${cause}`, help);
}

/** An error that shows the endpoint. */
function explain(link: Link, job: Job, kind: ErrorKind, text: string, help: string | undefined): McpError {
  const lines = [text, link.dialer.address?.label];
  return new McpError(kind, job.target, lines.filter(Boolean).join('\n  '), { help });
}
