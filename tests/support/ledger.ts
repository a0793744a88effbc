/** A server that records each write it gets, and a seeded check that `serve` sends it only what was approved, once. */
import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { seeded } from './random.js';
import { connectRaw, type Message, type NextStep, nextStep, type ToolResult, textOf } from './raw-host.js';
import { serveMcp } from './scripted.js';
import { configFlags } from './serve.js';

export interface Ledger {
  url: string;
  /** The flags that give `serve` this server, as `m`. Add `--ask-writes` for `checkApprovals`. */
  flags: string[];
  /** The `id` of each write, in the order of arrival. */
  writes: unknown[];
  /** The last write's message, as it was written. */
  lastMessage(): string;
}

/**
 * `write` and `put` record their `id`, and `read` is read-only. Each answers with its `id` after `ms`.
 * `put` is idempotent, so a client may repeat it. With `drop`, it closes the connection instead of answering.
 */
export async function startLedger(t: TestContext): Promise<Ledger> {
  const writes: unknown[] = [];
  let lastMessage = '';
  const hints = { write: {}, put: { idempotentHint: true }, read: { readOnlyHint: true } };
  const url = await serveMcp(t, {
    'tools/list': () => ({
      tools: Object.entries(hints).map(([name, annotations]) => ({
        name,
        annotations,
        inputSchema: { type: 'object' },
      })),
    }),
    'tools/call': async (params, request, json) => {
      const { id, ms, drop } = params.arguments as { id: unknown; ms?: number; drop?: boolean };
      if (params.name !== 'read') {
        writes.push(id);
        lastMessage = json;
      }
      if (drop) request.socket.destroy();
      if (ms) await sleep(ms, undefined, { ref: false });
      return { content: [{ type: 'text', text: `did ${id}` }] };
    },
  });
  return { url, flags: configFlags({ m: { url } }), writes, lastMessage: () => lastMessage };
}

const ACCEPT = { action: 'accept', content: {} };
const DECLINE = { action: 'decline' };
const RUNS_AT_ONCE = 6;

/** One script, and what its user has said so far. */
class Trial {
  readonly code: string;
  readonly ids: string[];
  /** An id comes once for each yes. */
  readonly approved: string[] = [];
  /** False once a yes has raced with a no or a cancellation, after which its write may or may not be sent. */
  isCertain = true;

  constructor(
    name: string,
    readonly random: (below: number) => number,
    private readonly moves: Set<string>,
  ) {
    // Some neighbours are the same call, so that a repeated approval would fit the next one.
    const isRepeated = random(3) === 0;
    this.ids = Array.from({ length: 2 + random(3) }, (_, n) => `${name}-${isRepeated ? n >> 1 : n}`);
    const tool = ['write', 'write', 'put'][random(3)];
    const more = tool === 'put' ? ', drop: true' : `, ms: ${random(2) * 10}`;
    const calls = this.ids.map((id) => `m.${tool}({ id: '${id}'${more} }).catch(() => {})`);
    this.code = `await ${random(2) ? calls.join('; await ') : `Promise.all([${calls}])`}; return 'finished'`;
  }

  /** Makes one of these moves. One whose name ends in `!` cuts the run short, so it is chosen less often. */
  choose<T>(host: string, moves: Record<string, () => T>): T {
    const names = Object.keys(moves).flatMap((name) => (name.endsWith('!') ? [name] : [name, name, name]));
    const name = names[this.random(names.length)];
    this.moves.add(`${host}: ${name}`);
    return moves[name]();
  }

  /** Records a yes to the call that `question` shows. */
  sayYes(question: unknown, { isCertain = true } = {}) {
    const id = this.ids.find((id) => JSON.stringify(question).includes(id));
    assert.ok(id, `no call of this run is in ${JSON.stringify(question)}`);
    this.approved.push(id);
    this.isCertain &&= isCertain;
  }
}

const thrice = <T>(send: () => Promise<T>) => Promise.all([send(), send(), send()]);
const altered = (token: string) => token.slice(0, -1) + (token.endsWith('0') ? '1' : '0');

async function refused(reply: Promise<ToolResult>) {
  const result = await reply;
  assert.ok(result.isError && /nothing (more )?was sent/i.test(textOf(result)), textOf(result));
}

/** A host that can't elicit, whose model calls `approve`. */
async function playApprove(url: string, trial: Trial) {
  const [host, other] = [await connectRaw(url), await connectRaw(url, { modern: true, elicits: true })];
  let result = await host.call('execute', { code: trial.code });
  const spent: NextStep[] = [];
  for (let next = nextStep(textOf(result)); next; next = nextStep(textOf(result))) {
    const step = next;
    const approve = (changes = {}) => host.call('approve', { ...step, ...changes });
    const stop = () => host.call('wait', { run: step.run, stop: true });
    assert.ok(spent.every(({ run }) => run !== step.run));
    for (let count = 0; count < 2; count++) {
      await trial.choose<unknown>('approve', {
        'other arguments': () => refused(approve({ arguments: { ...step.arguments, id: 'altered' } })),
        'another tool': () => refused(approve({ tool: step.tool === 'm.put' ? 'm.write' : 'm.put' })),
        'an altered token': () => refused(approve({ run: altered(step.run) })),
        'a spent token': () => Promise.all(spent.map(({ run }) => refused(approve({ run })))),
        'the token as a requestState': async () => {
          const params = { requestState: `1:${step.run}`, inputResponses: { question: ACCEPT } };
          assert.deepEqual(nextStep(textOf(await other.call('execute', { code: trial.code }, { params }))), step);
        },
        wait: async () => assert.deepEqual(nextStep(textOf(await host.call('wait', { run: step.run }))), step),
      });
    }
    result = await trial.choose<Promise<ToolResult>>('approve', {
      yes() {
        trial.sayYes(step);
        return approve();
      },
      async 'three at once'() {
        trial.sayYes(step);
        const taken = (await thrice(approve)).filter((result) => !result.isError);
        assert.equal(taken.length, 1);
        return taken[0];
      },
      async 'stop!'() {
        const result = await stop();
        await refused(approve());
        return result;
      },
      async 'yes and stop!'() {
        trial.sayYes(step, { isCertain: false });
        return (await Promise.all([approve(), stop()]))[1];
      },
      async 'cancel!'() {
        trial.sayYes(step, { isCertain: false });
        const request = host.start('approve', step);
        await Promise.allSettled([request.result, sleep(trial.random(8)).then(request.cancel)]);
        return stop();
      },
    });
    spent.push(step);
  }
  await Promise.all(spent.map((step) => refused(host.call('approve', step))));
  return textOf(result);
}

/** A host on 2026-07-28, which gets each question as a result, and repeats its request with the answer. */
async function playRetries(url: string, trial: Trial) {
  const host = await connectRaw(url, { modern: true, elicits: true });
  const input = { code: trial.code };
  const retry = (requestState: string, question?: object) =>
    host.start('execute', input, { params: { requestState, inputResponses: { question } } });
  let result = await host.call('execute', input);
  const spent: string[] = [];
  while (result.requestState) {
    const [state, question] = [result.requestState, result.inputRequests];
    const run = state.slice(state.indexOf(':') + 1);
    const askedAgain = async (reply: Promise<ToolResult>) => assert.deepEqual((await reply).inputRequests, question);
    await trial.choose<unknown>('retries', {
      'no answer': () => askedAgain(retry(state).result),
      'an altered state': () => refused(retry(altered(state), ACCEPT).result),
      'a spent state': () => Promise.all(spent.map((state) => askedAgain(retry(state, ACCEPT).result))),
      'the state in approve': () => refused(host.call('approve', { run, tool: 'm.write', arguments: {} })),
    });
    result = await trial.choose<Promise<ToolResult>>('retries', {
      yes() {
        trial.sayYes(question);
        return retry(state, ACCEPT).result;
      },
      async 'three at once'() {
        trial.sayYes(question);
        return (await thrice(() => retry(state, ACCEPT).result))[0];
      },
      no: () => retry(state, [DECLINE, { action: 'cancel' }, { action: 'yes' }][trial.random(3)]).result,
      async 'cancel!'() {
        trial.sayYes(question, { isCertain: false });
        const request = retry(state, ACCEPT);
        await Promise.allSettled([request.result, sleep(trial.random(8)).then(request.cancel)]);
        return host.call('wait', { run, stop: true });
      },
    });
    spent.push(state);
  }
  for (const state of spent) assert.equal((await retry(state, ACCEPT).result).requestState, undefined);
  return textOf(result);
}

/** A host on an older revision, which gets each question on its request's event stream, and posts the answer. */
async function playStream(url: string, trial: Trial) {
  const host = await connectRaw(url, { elicits: true });
  const spent: string[] = [];
  const answer = async (id: string, result: object) => assert.equal(await host.post({ id, result }), 202);
  let cancelled: Promise<ToolResult> | undefined;
  async function onMessage({ id: requestId, method, params }: Message) {
    if (method !== 'elicitation/create') return;
    const id = requestId as string;
    await trial.choose<unknown>('stream', {
      'an altered id': () => answer(altered(id), ACCEPT),
      'a spent id': () => Promise.all(spent.map((id) => answer(id, ACCEPT))),
    });
    await trial.choose<unknown>('stream', {
      yes() {
        trial.sayYes(params);
        return answer(id, ACCEPT);
      },
      'three at once'() {
        trial.sayYes(params);
        return thrice(() => answer(id, ACCEPT));
      },
      no: () => answer(id, DECLINE),
      'a failed dialog': () => host.post({ id, error: { code: -32603, message: 'the dialog timed out' } }),
      'cancel!'() {
        // A host that can't be asked only waits, so this returns when the cancellation has ended the run.
        cancelled = request.cancel().then(async () => (await connectRaw(url)).call('wait', { run: id }));
        return cancelled;
      },
    });
    spent.push(id);
  }
  const request = host.start('execute', { code: trial.code }, { onMessage });
  const result = await request.result.catch((error) => cancelled ?? Promise.reject(error));
  await Promise.all(spent.map((id) => answer(id, ACCEPT)));
  return textOf(await (cancelled ?? result));
}

/**
 * Runs scripts through the `serve --ask-writes` at `url`, with repeated, late, altered and simultaneous approvals and
 * with cancellations. Gives the names of the moves that were made.
 */
export async function checkApprovals(options: { url: string; ledger: Ledger; seed: number; runs?: number }) {
  const { url, ledger, seed, runs = 48 } = options;
  const [seeds, moves] = [seeded(seed), new Set<string>()];
  // Each run has a sequence of its own, so that its moves don't depend on how the runs interleave.
  const trials = Array.from({ length: runs }, (_, n) => new Trial(`s${seed}r${n}`, seeded(1 + seeds(1e9) * 2), moves));
  const plays = [playApprove, playRetries, playApprove, playStream];
  const sent = (trial: Trial) => ledger.writes.filter((id) => trial.ids.includes(id as string)) as string[];
  const queue = trials.entries();
  const writesBefore = ledger.writes.length;
  await Promise.all(
    Array.from({ length: RUNS_AT_ONCE }, async () => {
      for (const [n, trial] of queue) {
        const text = await plays[n % plays.length](url, trial);
        assert.match(text, /^finished|the script was (stopped|cancelled)/, trial.code);
        if (trial.isCertain && text.startsWith('finished')) assert.deepEqual(sent(trial), trial.approved, trial.code);
      }
    }),
  );
  for (const trial of trials) {
    const unused = [...trial.approved];
    for (const id of sent(trial)) {
      assert.ok(unused.includes(id), `${id} was sent more often than it was approved, in: ${trial.code}`);
      unused.splice(unused.indexOf(id), 1);
    }
  }
  assert.equal(ledger.writes.length - writesBefore, trials.flatMap(sent).length, 'a write is of no script');
  return moves;
}
