/** When `toolbind serve` asks a server for its prompts and resources again, and when it holds back. */
import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { type Archive, archiveServer } from '../support/archive.js';
import { configFlags, connectHost, until } from '../support/index.js';

/** A host whose `serve` has the server `a`, and has listed its prompt `greet`. */
async function stage(t: TestContext, archive: Archive = {}) {
  const a = archiveServer({ prompts: [{ name: 'greet' }], ...archive });
  const host = await connectHost(t, configFlags({ a: a.entry }));
  const prompts = async () => (await host.client.listPrompts()).prompts.map(({ name }) => name).join();
  await until('the first list', async () => (await prompts()) === 'a.greet');
  return { ...host, a, prompts };
}

describe('listing again', { concurrency: 3 }, () => {
  it('a server that is down is tried again when a host lists', async (t) => {
    const { a, prompts, search } = await stage(t, { ttlMs: 1 });
    // The search renews the stale list of tools. Unlike a lost connection, that failure is not retried by itself.
    a.change({ broken: 'tools/list' });
    await until('the failure', async () => (await search({ server: 'a' })).includes('a is down'));
    assert.equal(await prompts(), 'a.greet,a');

    a.change({ prompts: [{ name: 'welcome' }] });
    await until('the recovery', async () => (await prompts()) === 'a.welcome');
  });

  it('a slow list is not fetched for a host that responds to a notification', async (t) => {
    const { a, client, execute, prompts } = await stage(t);
    let [heard, round] = [0, 0];
    client.setNotificationHandler('notifications/prompts/list_changed', () => void heard++);
    // A listing counts as a response for ten seconds. A busy machine may miss that, so one good round is enough.
    await until('a response that causes no request', async () => {
      const [name, heardBefore] = [`edition-${++round}`, heard];
      a.change({ slow: 'prompts/list', prompts: [{ name }] });
      await execute('await a.announce()');
      await until('the notification', () => heard > heardBefore);
      const requests = a.count('prompts/list');
      return (await prompts()) === `a.${name}` && a.count('prompts/list') === requests;
    });
  });

  it('a list that stays the same is fetched for fewer reports than one that changes', async (t) => {
    const a = archiveServer({ prompts: [{ name: 'greet' }], restless: true });
    await connectHost(t, configFlags({ a: a.entry }));
    // Each report is about both lists. Without the back-off they keep in step, and neither leads by more than one.
    await until('the prompts to fall behind', () => {
      const [resources, prompts] = ['resources/list', 'prompts/list'].map(a.count);
      return prompts >= 2 && resources >= prompts + 2;
    });
  });
});
