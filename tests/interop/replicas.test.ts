/** Replicas of `serve --http` that share a real Valkey or Redis server. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, it, type TestContext } from 'node:test';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import {
  configFlags,
  connectHost,
  root,
  run,
  serveMcp,
  startServe,
  succeed,
  tempDir,
  toolbind,
  toolList,
  until,
  writeFile,
} from '../support/index.js';
import { checkApprovals, startLedger } from '../support/ledger.js';
import { startRoundRobin } from './round-robin.js';
import { freePort, newStore, PASSWORD, type Store } from './store.js';

const INN = { command: process.execPath, args: [path.join(root, 'tests/servers/inn.mjs')] };

/** A server whose tools are all writes. `pay` needs approval, and `hang` answers only at `release`. */
async function startBank(t: TestContext) {
  const calls: string[] = [];
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const url = await serveMcp(t, {
    'tools/list': () => toolList('pay', 'note', 'hang'),
    'tools/call': async ({ name, arguments: input }) => {
      calls.push(`${name} ${(input as { n: number }).n}`);
      if (name === 'hang') await released;
      return { content: [{ type: 'text', text: 'done' }] };
    },
  });
  return { calls, release, url, flags: [...configFlags({ bank: { url } }), '--ask', 'bank.pay'] };
}

async function startStore(t: TestContext): Promise<Store> {
  const store = await newStore(t);
  await store.start();
  return store;
}

/** A replica, and a host that talks only to it and can't ask its user. */
async function startReplica(t: TestContext, url: string, flags: string[], env: Record<string, string> = {}) {
  const server = await startServe(t, [...flags, '--store', url], env);
  return { ...server, ...(await connectHost(t, server.url)) };
}

function listening(store: Store, count: number): Promise<void> {
  const heartbeats = async () => (await store.keys()).filter(({ name }) => name.includes(':replica:'));
  return until(`${count} heartbeats`, async () => (await heartbeats()).length === count);
}

async function startPair(t: TestContext, store: Store, flags: string[]) {
  const pair = await Promise.all([startReplica(t, store.url, flags), startReplica(t, store.url, flags)]);
  await listening(store, 2);
  return pair;
}

/** The arguments for `approve` or `wait` that a result ends with. */
function lastLine({ text }: { text: string }): { run: string } {
  const line = text.split('\n').at(-1) as string;
  assert.match(line, /^\{"run"/, text);
  return JSON.parse(line);
}

describe('replicas', { concurrency: 5 }, () => {
  it('behind a round-robin proxy, send no write that was not approved, and none twice', async (t) => {
    const [store, ledger] = await Promise.all([startStore(t), startLedger(t)]);
    const url = await startRoundRobin(t, await startPair(t, store, [...ledger.flags, '--ask-writes']));
    await checkApprovals({ url, ledger, seed: 7 });
  });

  it('send an approved write before they ask about one to another server', async (t) => {
    const [store, { url, writes }] = await Promise.all([startStore(t), startLedger(t)]);
    const replica = await startReplica(t, store.url, [...configFlags({ m: { url }, n: { url } }), '--ask-writes']);
    await listening(store, 1);
    let result = await replica.execute(`await m.read({}); await n.read({});
      await Promise.all([m, n, m, n].map((server, id) => server.write({ id })))`);
    for (const count of [1, 2, 3, 4]) {
      result = await replica.call('approve', lastLine(result));
      await until(`write ${count}`, () => writes.length === count);
    }
    assert.equal(result.isError, false, result.text);
  });

  it('report the run of a replica that hangs, which then drops the approval that it had been sent', async (t) => {
    const [store, bank] = await Promise.all([startStore(t), startBank(t)]);
    const [a, b] = await startPair(t, store, bank.flags);
    const approval = lastLine(await a.execute('await bank.pay({ n: 1 })'));
    process.kill(a.pid, 'SIGSTOP');
    assert.match((await b.call('approve', approval)).text, /is gone.*\nnote: it sent no call/);
    process.kill(a.pid, 'SIGCONT');
    await until('the run to end', async () => (await a.call('wait', { run: approval.run })).isError);
    assert.deepEqual(bank.calls, []);
  });

  it('pass on answers and cancellations in both eras', async (t) => {
    const [store, bank] = await Promise.all([startStore(t), startBank(t)]);
    const pair = await startPair(t, store, [
      ...configFlags({ bank: { url: bank.url }, inn: INN }),
      '--ask',
      'bank.pay',
    ]);
    const url = await startRoundRobin(t, pair);
    for (const modern of [false, true]) {
      const client = new Client(
        { name: 'host', version: '1' },
        { capabilities: { elicitation: { form: {} } }, ...(modern && { versionNegotiation: { mode: 'auto' } }) },
      );
      client.setRequestHandler('elicitation/create', ({ params: { message } }) => {
        if (message.includes('How many nights?')) return { action: 'accept', content: { nights: 3 } };
        return message.includes('202') ? { action: 'decline' } : { action: 'accept', content: {} };
      });
      await client.connect(new StreamableHTTPClientTransport(new URL(url)));
      t.after(() => client.close());
      assert.equal(client.getNegotiatedProtocolVersion() === '2026-07-28', modern);

      const code = `
        const endings = [];
        for (const n of [101, 202, 303]) endings.push(await bank.pay({ n }).catch((error) => error.kind));
        return \`\${endings} \${(await inn.askNights.data({})).content.nights}\``;
      const { content } = await client.callTool({ name: 'execute', arguments: { code } });
      assert.deepEqual(content, [{ type: 'text', text: 'done,denied,done 3' }]);
      assert.deepEqual(bank.calls.splice(0), ['pay 101', 'pay 303']);

      const [abort, n] = [new AbortController(), Number(modern)];
      const hanging = { name: 'execute', arguments: { code: `await bank.hang({ n: ${n} })` } };
      const cancelled = assert.rejects(client.callTool(hanging, { signal: abort.signal }));
      await until('the call', () => bank.calls.splice(0).length > 0);
      abort.abort();
      await cancelled;
      await until('the run to be stopped', () =>
        pair.some((replica) => replica.output().includes(`bank.hang({"n":${n}}): cancelled`)),
      );
    }
  });

  it('share values and large replies, under keys that expire and give no secret away', async (t) => {
    const [store, bank] = await Promise.all([startStore(t), startBank(t)]);
    const [a, b] = await startPair(t, store, bank.flags);
    const handle = (await a.execute(`return toolbind.store({ rows: ['é', 2] })`)).text;
    const load = `return toolbind.load('${handle}')`;
    assert.equal((await b.execute(load)).text, '{"rows":["é",2]}');
    const printed = await succeed(toolbind(['run', '-', ...bank.flags, '--store', store.url], { input: load }));
    assert.deepEqual(JSON.parse(printed), { rows: ['é', 2] });

    const image = `{ type: 'image', mimeType: 'image/png', data: 'AAAA'.repeat(250_000) }`;
    const approval = lastLine(
      await a.execute(`await bank.pay({ n: 1, handle: '${handle}', password: '${PASSWORD}' }); return ${image}`),
    );
    const { content } = await b.call('approve', approval);
    assert.ok(content.some((block) => block.type === 'image' && block.data === 'AAAA'.repeat(250_000)));

    const keys = await store.keys();
    const kinds = new Set(keys.map(({ name }) => /^toolbind:1:(\w+)/.exec(name)?.[1]));
    assert.deepEqual(kinds, new Set(['replica', 'run', 'value', 'values']));
    for (const { name, ttl, contents } of keys) {
      assert.ok(ttl > 0 && ttl <= 86_400, `${name} expires in ${ttl} s`);
      for (const secret of [handle, approval.run, PASSWORD])
        assert.ok(!(name + contents).includes(secret.slice(-16)), name);
    }

    // To fill the store cheaply, the index is told of a newer value that has nearly all the room.
    const [, expiry] =
      /(\d{13})\S*$/.exec(await store.command('ZRANGE', 'toolbind:1:values', '0', '0', 'WITHSCORES')) ?? [];
    await store.command('ZADD', 'toolbind:1:values', String(Number(expiry) + 1), '127999000 toolbind:1:value:large');
    const newest = (await b.execute(`return toolbind.store('x'.repeat(1500))`)).text;
    assert.equal((await a.execute(`return (await toolbind.load('${newest}')).length`)).text, '1500');
    assert.equal((await a.execute(load)).isError, true);

    await store.command('CONFIG', 'SET', 'maxmemory', '1');
    assert.match((await a.execute('return toolbind.store(1)')).text, /unavailable: "OOM"/);
  });

  it('report the writes of a replica that was killed, and never replay them', async (t) => {
    const [store, bank] = await Promise.all([startStore(t), startBank(t)]);
    const [a, b] = await startPair(t, store, bank.flags);
    const idle = lastLine(await a.execute('await bank.pay({ n: 0 })'));
    const code = `await bank.note({ n: 1 }); await bank.pay({ n: 2 }); await bank.hang({ n: 3 }); await bank.note({ n: 4 })`;
    const approval = lastLine(await a.execute(code));
    const approving = b.call('approve', approval);
    await until('the third write', () => bank.calls.length === 3);
    await a.stop();

    const wrongToken = approval.run.replace(/.$/, (digit) => (digit === '0' ? '1' : '0'));
    const [report, ofIdle, ofWrongToken] = await Promise.all([
      approving,
      b.call('approve', idle),
      b.call('wait', { run: wrongToken }),
    ]);
    assert.equal(report.isError, true);
    assert.deepEqual(report.text.split('\n').slice(1), [
      'note: these calls ran, and are not read-only:',
      '  bank.note({"n":1}): ok',
      '  bank.pay({"n":2}): ok',
      'note: these calls may have run:',
      '  bank.hang({"n":3}): outcome_unknown',
    ]);
    assert.match(ofIdle.text, /is gone.*\nnote: it sent no call that is not read-only$/);
    assert.match(ofWrongToken.text, /no record.*unknown/);

    const restarted = await startReplica(t, store.url, bank.flags);
    assert.equal((await restarted.call('approve', approval)).text, report.text);
    assert.equal((await b.call('wait', { run: approval.run })).text, report.text);
    assert.deepEqual(bank.calls, ['note 1', 'pay 2', 'hang 3']);
  });

  it('answer the requests that others have passed on before they stop', async (t) => {
    const [store, bank] = await Promise.all([startStore(t), startBank(t)]);
    const [a, b] = await startPair(t, store, bank.flags);
    const idle = lastLine(await a.execute('await bank.pay({ n: 0 })'));
    const approval = lastLine(await a.execute('await bank.pay({ n: 1 }); return bank.hang({ n: 2 })'));
    const approving = b.call('approve', approval);
    await until('the second write', () => bank.calls.length === 2);
    process.kill(a.pid, 'SIGTERM');
    await until('the idle run to end', async () => (await b.call('wait', { run: idle.run })).isError);
    bank.release();
    assert.equal((await approving).text, 'done');
    await a.exited;
  });

  it('send nothing more for a run that was reported while its replica was cut off', async (t) => {
    const [store, bank] = await Promise.all([startStore(t), startBank(t)]);
    await store.command('ACL', 'SETUSER', 'a', 'on', `>${PASSWORD}`, '~toolbind:*', '&toolbind:*', '+@all');
    const a = await startReplica(t, store.url.replace('//', '//a'), bank.flags);
    const b = await startReplica(t, store.url, bank.flags);
    await listening(store, 2);
    const code = 'await bank.note({ n: 1 }); await bank.pay({ n: 2 })';
    const [reported, unrecorded] = [lastLine(await a.execute(code)), lastLine(await a.execute(code))];

    await store.command('ACL', 'SETUSER', 'a', 'off');
    await store.command('CLIENT', 'KILL', 'USER', 'a');
    const [report, refusal] = await Promise.all([b.call('wait', { run: reported.run }), a.call('approve', unrecorded)]);
    assert.match(report.text, /is gone.*bank\.note\(\{"n":1\}\): ok$/s);
    assert.match(refusal.text, /not called: it could not be recorded/);

    await store.command('ACL', 'SETUSER', 'a', 'on');
    await until('the replica to be back', () => a.output().includes('is back'));
    assert.equal((await a.call('approve', reported)).isError, true);
    assert.deepEqual(bank.calls, ['note 1', 'note 1']);
  });

  it('run plain scripts while the store is down, and recover when it is back', async (t) => {
    const [store, bank] = await Promise.all([newStore(t), startBank(t)]);
    const [a, b] = await Promise.all([startReplica(t, store.url, bank.flags), startReplica(t, store.url, bank.flags)]);
    const plain = async (n: number) => assert.equal((await a.execute(`return bank.note({ n: ${n} })`)).text, 'done');
    await plain(1);
    const { text, isError } = await a.execute('return toolbind.store(1)');
    assert.ok(isError && text.includes('unavailable'), text);
    const first = lastLine(await a.execute('await bank.pay({ n: 2 }); await bank.pay({ n: 4 })'));
    assert.match((await b.call('approve', first)).text, /did not reach the run/);

    await store.start();
    await listening(store, 2);
    const second = lastLine(await b.call('approve', first));
    assert.equal((await a.execute('return toolbind.load(await toolbind.store(7))')).text, '7');

    store.freeze();
    await plain(3);
    await store.kill();
    await store.start();
    await listening(store, 2);
    // The store has started empty, so this report shows that the run's replica has saved the record again.
    await until('the record', async () => (await store.keys()).some(({ name }) => name.includes(':run:')));
    await a.stop();
    assert.match((await b.call('approve', second)).text, /is gone.*\n {2}bank\.pay\(\{"n":2\}\): ok$/s);
    assert.deepEqual(bank.calls, ['note 1', 'pay 2', 'note 3']);
    assert.match(a.output(), new RegExp(`the store at 127.0.0.1:${store.port} is down.*is back`, 's'));
    assert.ok(!(a.output() + text).includes(PASSWORD));
  });

  it('take the URL from a setting with a variable, use TLS, and never show a password', async (t) => {
    const [store, bank, port, dir] = [await newStore(t), await startBank(t), await freePort(), tempDir()];
    const [key, certificate] = [path.join(dir, 'key.pem'), path.join(dir, 'certificate.pem')];
    const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=store -days 1';
    const extensions = ['-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=critical,CA:FALSE'];
    await succeed(run('openssl', [...request.split(' '), ...extensions, '-keyout', key, '-out', certificate]));
    const tls = ['--tls-cert-file', certificate, '--tls-key-file', key, '--tls-auth-clients', 'no'];
    await store.start(['--tls-port', String(port), ...tls]);

    const settings = {
      mcpServers: { bank: { url: bank.url } },
      serve: { store: `rediss://:\${PW}@127.0.0.1:${port}` },
    };
    const args = ['run', '-', '--config', writeFile(dir, 'mcp.json', JSON.stringify(settings))];
    const storeValue = (env: Record<string, string>) => toolbind(args, { env, input: 'return toolbind.store(1)' });
    await succeed(storeValue({ PW: PASSWORD, SSL_CERT_FILE: certificate }));
    assert.ok((await store.keys()).some(({ name }) => name.startsWith('toolbind:1:value:')));

    for (const [env, status, message] of [
      [{ PW: PASSWORD }, 3, /certificate/],
      [{ PW: `${PASSWORD}-wrong`, SSL_CERT_FILE: certificate }, 3, /WRONGPASS|authentication/],
      [{ PW: `${PASSWORD}/` }, 2, /%2F/],
      [{}, 2, /the variable PW is not set/],
    ] as const) {
      const outcome = await storeValue(env);
      assert.match(outcome.stderr, message);
      assert.equal(outcome.status, status);
      assert.ok(!(outcome.stdout + outcome.stderr).includes(PASSWORD), outcome.stderr);
    }
  });
});
