/** The official clients approve calls and answer servers' questions through `toolbind serve`. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { binary, configFlags, type HttpServer, PATH, root, startServer } from '../support/index.js';
import { python } from '../support/servers.js';
import { type Connection, connectTypeScript, type Host, startPython } from './asking-hosts.js';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const [ACCEPT, DECLINE, CANCEL] = [{ action: 'accept' }, { action: 'decline' }, { action: 'cancel' }] as const;
/** Each has the same two questions. `hotel` is on 2026-07-28; `lodge` (HTTP) and `inn` (stdio) are on an older revision. */
const SERVERS = ['hotel', 'lodge', 'inn'];
const NIGHTS = { type: 'object', properties: { nights: { type: 'integer', minimum: 1 } }, required: ['nights'] };

let hotel: HttpServer;
let gateway: HttpServer;
let pythonClient: ReturnType<typeof startPython>;
let serve: string[];

before(async () => {
  pythonClient = startPython();
  hotel = await startServer(python, [path.join(root, 'tests/servers/hotel.py')]);
  const servers = configFlags({
    hotel: { type: 'http', url: hotel.url },
    lodge: { type: 'http', url: new URL('/older/mcp', hotel.url).href },
    inn: { command: process.execPath, args: [path.join(root, 'tests/servers/inn.mjs')] },
  });
  serve = ['serve', '--ask-writes', ...servers];
  gateway = await startServer(binary, [...serve, '--http', '0']);
});

after(async () => {
  pythonClient.stop();
  await gateway?.stop();
  await hotel?.stop();
});

const CLIENTS: Record<string, (connection: Connection) => Promise<Host>> = {
  TypeScript: connectTypeScript,
  Python: (connection) => pythonClient.connect(connection),
};

const TRANSPORTS: Record<string, () => Connection['server']> = {
  stdio: () => ({ command: binary, args: serve, env: { PATH, TOOLBIND_HOME: process.env.TOOLBIND_HOME as string } }),
  HTTP: () => gateway.url,
};

/** Runs a script while the user gives these answers in turn, and checks that there was a question for each. */
async function execute(host: Host, code: string, answers: ElicitResult[] = []) {
  const questions = [];
  const text = await host.call('execute', { code }, (question) => answers[questions.push(question) - 1] ?? CANCEL);
  assert.equal(questions.length, answers.length, `${JSON.stringify(questions)}\n${text}`);
  return { text, questions };
}

let nextGuest = 0;

/** Guests whom no other test books, and a way to see which of them are in the server's own ledger. */
function newGuests(host: Host, count: number) {
  const guests = Array.from({ length: count }, () => `guest-${nextGuest++}.`);
  async function booked(): Promise<string[]> {
    const { text } = await execute(host, 'return hotel.bookings.data()');
    return JSON.parse(text).filter((guest: string) => guests.includes(guest));
  }
  const code = `const outcomes = [];
    for (const guest of ${JSON.stringify(guests)}) outcomes.push(await hotel.book.text({ guest }).catch((e) => e.kind));
    return outcomes;`;
  return { guests, booked, code };
}

for (const [client, connect] of Object.entries(CLIENTS)) {
  for (const [transport, server] of Object.entries(TRANSPORTS)) {
    for (const revision of REVISIONS) {
      describe(`${client} over ${transport} on ${revision}`, () => {
        let host: Host;
        before(async () => {
          host = await connect({ server: server(), modern: revision === REVISIONS[1], elicits: true });
          assert.equal(host.revision, revision);
        });
        after(() => host.close());

        it('sends the calls that the user accepts, and no others', async () => {
          const { guests, booked, code } = newGuests(host, 4);
          const { text, questions } = await execute(host, code, [ACCEPT, DECLINE, CANCEL, { ...ACCEPT, content: {} }]);
          assert.deepEqual(JSON.parse(text.split('\n')[0]), [
            `booked ${guests[0]}`,
            'denied',
            'denied',
            `booked ${guests[3]}`,
          ]);
          for (const [at, { message }] of questions.entries()) {
            assert.ok(message.includes('hotel.book') && message.includes(guests[at]), message);
          }
          assert.deepEqual(await booked(), [guests[0], guests[3]]);
        });

        it('asks once if the user allows the tool for the rest of the run, and again in the next run', async () => {
          const { guests, booked, code } = newGuests(host, 3);
          let asked = 0;
          await host.call('execute', { code }, ({ requestedSchema }) => {
            asked++;
            return { ...ACCEPT, content: { [Object.keys(requestedSchema.properties)[0]]: true } };
          });
          assert.equal(asked, 1);
          await execute(host, code, [DECLINE, DECLINE, DECLINE]);
          assert.deepEqual(await booked(), guests);
        });

        for (const name of SERVERS) {
          it(`answers, declines and cancels the form of ${name}, and accepts its link`, async () => {
            const answers = [{ ...ACCEPT, content: { nights: 3 } }, DECLINE, CANCEL, ACCEPT];
            const calls = ['askNights', 'askNights', 'askNights', 'askPayment'].map(
              (it) => `await ${name}.${it}.data()`,
            );
            const { text, questions } = await execute(host, `return [${calls}]`, answers);
            assert.deepEqual(JSON.parse(text), answers);
            const [form, , , link] = questions;
            assert.match(form.message, new RegExp(`${name}.*How many nights\\?`, 's'));
            assert.deepEqual(form.requestedSchema, NIGHTS);
            assert.match(link.message, new RegExp(`${name}.*Pay for your stay`, 's'));
            assert.deepEqual([link.mode, link.url], ['url', 'https://hotel.example/pay?stay=1']);
          });
        }

        it('reaches servers of both eras', async () => {
          const { text } = await execute(host, 'return [await lodge.revision.text(), await hotel.revision.text()]');
          assert.deepEqual(JSON.parse(text), REVISIONS);
        });
      });
    }
  }
}

describe('a client without elicitation', () => {
  for (const [client, connect] of Object.entries(CLIENTS)) {
    for (const revision of REVISIONS) {
      it(`${client} on ${revision} gets through two pauses by \`approve\``, async (t) => {
        const host = await connect({ server: gateway.url, modern: revision === REVISIONS[1], elicits: false });
        t.after(() => host.close());
        const { guests, booked, code } = newGuests(host, 2);
        let { text } = await execute(host, code);
        for (const [at, guest] of guests.entries()) {
          const { run, ...call } = JSON.parse(text.split('\n').at(-1));
          assert.deepEqual(call, { tool: 'hotel.book', arguments: { guest } });
          assert.deepEqual(await booked(), guests.slice(0, at));
          text = await host.call('approve', { run, ...call }, () => CANCEL);
        }
        assert.deepEqual(JSON.parse(text), [`booked ${guests[0]}`, `booked ${guests[1]}`]);
        assert.deepEqual(await booked(), guests);
      });
    }
  }
});
