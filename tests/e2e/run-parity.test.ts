/** One set of scripts gives the same output on Node and in the sandbox. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, before, test } from 'node:test';
import {
  generateSdk,
  PATH,
  runInSandbox,
  runScript,
  startDemo,
  succeed,
  tempDir,
  tsc,
  writeFile,
} from '../support/index.js';
import { referenceServer } from '../support/servers.js';

const notes = tempDir();
writeFile(notes, 'ada.txt', 'wrote programs\nmet Babbage\n');
writeFile(notes, 'émile.txt', 'sent telegrams\n');
const running = [];
let sdk;

before(async () => {
  running.push(await startDemo('docs'));
  sdk = await generateSdk(['--lang', 'ts', '--url', running[0].url]);
  await generateSdk(['--', 'toolbind', 'demo', 'rooms'], sdk);
  await generateSdk(['--name', 'everything', '--', ...referenceServer('everything')], sdk);
  await generateSdk(['--name', 'files', '--', ...referenceServer('filesystem'), notes], sdk);
  const memoryFile = `MEMORY_FILE_PATH=${path.join(tempDir(), 'unused.jsonl')}`;
  await generateSdk(['--name', 'memory', '--env', memoryFile, '--', ...referenceServer('memory')], sdk);
});
after(() => Promise.all(running.map((server) => server.stop())));

const scripts: Record<string, [script: string, expected: string[]]> = {
  'a cursor, followed by hand and by the runtime': [
    `import * as docs from './servers/docs/index.js';
    import { closeMcp } from './client.js';

    let cursor: string | undefined;
    let count = 0;
    do {
      const page = await docs.searchDocs({ query: 'matrix', cursor });
      count += page.hits.length;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);

    for await (const hit of docs.searchDocs.items({ query: 'matrix' })) { /* the same, paged for you */ }
    console.log(\`\${count} pages\`);
    await closeMcp();`,
    ['15 pages'],
  ],
  'pages and items': [
    `import { listRooms } from './servers/rooms/listRooms.js';
    for await (const page of listRooms.pages()) console.log(page.roomIds.length, 'nextCursor' in page);
    const { nextCursor } = await listRooms();
    for await (const id of listRooms.items({ cursor: nextCursor })) {
      console.log(id);
      break;
    }`,
    ['10 true', '10 true', '3 false', 'room-11'],
  ],
  'each way through a loop over items': [
    `import { listRooms } from './servers/rooms/listRooms.js';
    const seen: string[] = [];
    const show = () => console.log(seen.splice(0).join());
    for await (const id of listRooms.items()) {
      if (!id.endsWith('1')) continue;
      seen.push(id);
      if (id === 'room-11') break;
    }
    show();
    rooms: for await (const [, , , , , tens, ones] of listRooms.items()) {
      for await (const other of listRooms.items()) {
        if (ones !== '2') continue rooms;
        if (tens === '2') break rooms;
        if (other === 'room-20') seen.push(tens + ones);
      }
    }
    show();
    const later = [];
    for await (let id of listRooms.items()) later.push(() => id);
    let last;
    for await (last of listRooms.items()) await null;
    console.log(later.length, later[10](), last);
    async function* renamed() {
      for await (const id of listRooms.items()) {
        if (id === 'room-03') return;
        yield id.slice(5);
      }
    }
    for await (const id of renamed()) seen.push(id);
    try {
      for await (const id of listRooms.items()) throw id;
    } catch (id) { seen.push(id); }
    try {
      for await (const id of listRooms.items({ cursor: 'stale' })) seen.push(id);
    } catch (error) { seen.push(error.kind); }
    show();
    const started = listRooms.items();
    await started.next();
    function* own() {
      try { yield Promise.resolve('a'); yield 'b'; yield 'c'; } finally { seen.push('closed'); }
    }
    for (const source of [started, own()]) {
      for await (const id of { items: () => source }.items()) if (seen.push(id) % 2 === 0) break;
    }
    show();`,
    ['room-01,room-11', '02,12', '23 room-11 room-23', '01,02,room-01,tool', 'room-02,room-03,a,b,closed'],
  ],
  'other promises get turns between the items of a page': [
    `import { listRooms } from './servers/rooms/listRooms.js';
    const seen: string[] = [];
    for await (const id of listRooms.items()) {
      if (seen.push(id) > 4) break;
      Promise.resolve().then(() => seen.push('other'));
    }
    console.log(seen.join());`,
    ['room-01,other,room-02,other,room-03'],
  ],
  'each kind of result': [
    `import { callMcpTool, readMcpResource } from './client.js';
    import * as docs from './servers/docs/index.js';
    import * as rooms from './servers/rooms/index.js';
    console.log(await rooms.setVolume({ roomId: 'room-02', level: 15 }));
    console.log((await callMcpTool('rooms', 'get_room_status', { roomId: 'room-02' })).volume);
    console.log((await docs.getPage({ id: 'algebra/matrices' })).split('\\n')[0]);
    const blocks = await rooms.getRoomLogs({ roomId: 'room-02', lines: 1 });
    console.log(blocks.map((block) => block.type));
    for (const resource of [blocks[1], blocks[1].uri]) {
      const [log] = await readMcpResource('rooms', resource);
      console.log(log.uri, log.mimeType, log.text.trimEnd().split('\\n').length);
    }`,
    [
      `{ roomId: 'room-02', level: 15 }`,
      '15',
      '# Matrices',
      `[ 'text', 'resource_link' ]`,
      'rooms://room-02/log text/plain 5000',
      'rooms://room-02/log text/plain 5000',
    ],
  ],
  'raw results': [
    `import * as rooms from './servers/rooms/index.js';
    const done = await rooms.setVolume.raw({ roomId: 'room-02', level: 15 });
    console.log(done.content[0].type, done.structuredContent.level, Boolean(done.isError));
    const refused = await rooms.setVolume.raw({ roomId: 'room-05', level: 15 });
    console.log(refused.isError, refused.content[0].text.split('.')[0]);`,
    ['text 15 false', 'true room-05 is in a call'],
  ],
  errors: [
    `import { McpError, readMcpResource } from './client.js';
    import * as rooms from './servers/rooms/index.js';
    const error = await rooms.setVolume({ roomId: 'room-05', level: 15 }).catch((error) => error);
    console.log(error instanceof McpError, error instanceof Error, error.name, error.raw.isError);
    console.log(error.kind, error.server, error.tool, Object.keys(error).sort().join());
    console.log(error.message);
    for (const failing of [
      () => readMcpResource('rooms', 'rooms://attic/log'),
      () => rooms.listRooms.items({ cursor: 'stale' }).next(),
      () => rooms.getRoomStatus([] as any),
    ]) await failing().catch(({ kind, server, tool, message }) => console.log(kind, server, tool, message.startsWith(\`\${server}.\${tool}: \`)));
    const settled = await Promise.allSettled(['room-01', 'attic'].map((roomId) => rooms.getRoomStatus({ roomId })));
    console.log(settled.map((each) => (each.status === 'rejected' ? each.reason.kind : each.value.roomId)));`,
    [
      'true true McpError true',
      'tool rooms set_volume kind,name,server,tool',
      'rooms.set_volume: room-05 is in a call. Ask the people in it, then call again with duringCall: true.',
      'invalid_arguments rooms resources/read true',
      'tool rooms list_rooms true',
      'invalid_arguments rooms get_room_status true',
      `[ 'room-01', 'tool' ]`,
    ],
  ],
  'progress, signals and deadlines': [
    `import { echo, triggerLongRunningOperation as work } from './servers/everything/index.js';
    await work({ duration: 0.3, steps: 3 }, { onProgress: ({ progress, total }) => progress < 3 && console.log(progress, total) });
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort('enough') };
    console.log(await work({ duration: 3, steps: 30 }, options).catch((reason) => reason));
    console.log(await echo({ message: 'late' }, { signal: AbortSignal.abort() }).catch((error) => error.name));
    console.log(await work({ duration: 3, steps: 1 }, { signal: AbortSignal.timeout(50) }).catch((error) => error.name));
    console.log(await work({ duration: 3, steps: 1 }, { timeoutMs: 50 }).catch((error) => error.kind));
    console.log(await echo({ message: 'still here' }));`,
    ['1 3', '2 3', 'enough', 'AbortError', 'TimeoutError', 'timeout', 'Echo: still here'],
  ],
  'files joined with memory': [
    `import * as files from './servers/files/index.js';
    import * as memory from './servers/memory/index.js';
    const folder = ${JSON.stringify(notes)};
    const listing = await files.listDirectory({ path: folder });
    const names = listing.content.split('\\n').map((line) => line.replace('[FILE] ', '')).sort();
    const entities = await Promise.all(names.map(async (name) => {
      const { content } = await files.readTextFile({ path: \`\${folder}/\${name}\` });
      return { name: name.replace('.txt', ''), entityType: 'person', observations: content.trim().split('\\n') };
    }));
    console.log((await memory.createEntities({ entities })).entities.length);
    for (const query of ['Babbage', 'telegrams']) {
      for (const { name, observations } of (await memory.searchNodes({ query })).entities) console.log(name, observations);
    }`,
    ['2', `ada [ 'wrote programs', 'met Babbage' ]`, `émile [ 'sent telegrams' ]`],
  ],
};

const freshMemory = () => ({ env: { MEMORY_FILE_PATH: path.join(tempDir(), 'memory.jsonl') } });
const typechecked = ['--tsc', tsc];

for (const [name, [script, lines]] of Object.entries(scripts)) {
  test(name, async () => {
    const expected = `${lines.join('\n')}\n`;
    assert.equal(await succeed(runScript(sdk, script, { env: { PATH, ...freshMemory().env } })), expected);
    assert.equal(await succeed(runInSandbox(script, ['--sdk', sdk, ...typechecked], freshMemory())), expected);
  });
}
