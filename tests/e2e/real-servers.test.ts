/** Bindings generated live from servers that others wrote compile in both languages, and make real calls. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { editConfig, generateSdk, runRust, runScript, succeed, tempDir, typecheck } from '../support/index.js';
import { libraryServer, referenceServer, startEverything, startLibrary } from '../support/servers.js';

const SERVERS = ['everything', 'remote', 'files', 'memory', 'library', 'branch'];
/** For each call, and for each program. On a busy machine, Python can take over a minute to start. */
const timeoutMs = 600_000;

const files = tempDir();
const running = [];
let sdk;

before(async () => {
  running.push(await startEverything(), await startLibrary());
  sdk = await generateSdk(['--name', 'everything', '--', ...referenceServer('everything')]);
  await generateSdk(['--name', 'remote', '--url', running[0].url], sdk);
  await generateSdk(['--name', 'files', '--', ...referenceServer('filesystem'), files], sdk);
  const memoryFile = `MEMORY_FILE_PATH=${path.join(files, 'unused.jsonl')}`;
  await generateSdk(['--name', 'memory', '--env', memoryFile, '--', ...referenceServer('memory')], sdk);
  await generateSdk(['--', ...libraryServer], sdk);
  await generateSdk(['--name', 'branch', '--url', running[1].url], sdk);
  editConfig(sdk, { settings: Object.fromEntries(SERVERS.map((name) => [name, { timeoutMs }])) });
  await generateSdk(['--offline'], sdk);
});
after(() => Promise.all(running.map((server) => server.stop())));

const expected = [
  'Echo: hello',
  'The sum of 2 and 5 is 7.',
  'humidity 82',
  'progress 2',
  'image',
  'linked true',
  'Echo: over HTTP',
  'remote progress 2',
  'written: first line',
  'tool',
  'Ada: wrote programs',
  '18 books, 6 of poetry, over HTTP 18',
  'Volume 1, Volume 2',
  'Volume 3 none',
  '{"name":"Anon","born":null}',
  'outcome_unknown, then 18',
];

/** Each language gets files of its own, and must leave exactly one fine in its ledger. */
async function check(language, execute) {
  const at = (name) => path.join(files, `${language}-${name}`);
  const env = { MEMORY_FILE_PATH: at('memory.jsonl'), NOTE: at('note.txt'), LEDGER: at('ledger') };
  assert.deepEqual((await succeed(execute({ env, timeoutMs }))).trimEnd().split('\n'), expected);
  assert.equal(fs.readFileSync(env.LEDGER, 'utf8'), 'fine\n');
}

test('TypeScript', async () => {
  const script = `
    import { closeMcp, McpError, readMcpResource } from './client.js';
    import * as branch from './servers/branch/index.js';
    import * as everything from './servers/everything/index.js';
    import * as files from './servers/files/index.js';
    import * as library from './servers/library/index.js';
    import * as memory from './servers/memory/index.js';
    import * as remote from './servers/remote/index.js';

    const kind = (error: unknown) => (error instanceof McpError ? error.kind : error);
    async function count(items: AsyncIterable<{ id: number }>) {
      const ids = new Set<number>();
      for await (const { id } of items) ids.add(id);
      return ids.size;
    }
    async function progress(server: typeof everything | typeof remote) {
      let seen = 0;
      await server.triggerLongRunningOperation({ duration: 0.2, steps: 2 }, { onProgress: () => seen++ });
      return seen;
    }

    console.log(await everything.echo({ message: 'hello' }));
    console.log(await everything.getSum({ a: 2, b: 5 }));
    console.log('humidity', (await everything.getStructuredContent({ location: 'Chicago' })).humidity);
    console.log('progress', await progress(everything));
    console.log((await everything.getTinyImage())[1].type);
    const [, , link] = (await everything.getResourceLinks.raw({ count: 2 })).content;
    console.log('linked', (await readMcpResource('everything', link!))[0]?.text?.startsWith('Resource 2'));
    console.log(await remote.echo({ message: 'over HTTP' }));
    console.log('remote progress', await progress(remote));

    const path = process.env.NOTE!;
    await files.writeFile({ path, content: 'first line\\nsecond line' });
    console.log('written:', (await files.readTextFile({ path, head: 1 })).content);
    console.log(await files.readTextFile({ path: path + '.gone' }).catch(kind));

    await memory.createEntities({ entities: [{ name: 'Ada', entityType: 'person', observations: ['wrote programs'] }] });
    for (const entity of (await memory.readGraph()).entities) console.log(entity.name + ':', entity.observations[0]);

    const poetry = await count(library.listBooks.items({ genre: 'poetry' }));
    console.log(await library.countBooks(), 'books,', poetry, 'of poetry, over HTTP', await count(branch.listBooks.items()));
    console.log((await library.titles()).join(', '));
    console.log((await library.findBook({ id: 3 }))?.title, (await library.findBook({ id: 99 })) ?? 'none');
    console.log(await library.describe({ author: { name: 'Anon', born: null } }));
    console.log(await library.fineAndCrash({ ledger: process.env.LEDGER! }).catch(kind) + ', then', await library.countBooks());
    await closeMcp();`;
  await check('typescript', (options) => runScript(sdk, script, options));
  await succeed(typecheck(sdk));
});

test('Rust', async () => {
  const program = `
    use std::{collections::HashSet, env::var, sync::{Arc, atomic::{AtomicU32, Ordering}}};

    use futures::TryStreamExt;

    #[tokio::main]
    async fn main() -> Result<(), Box<dyn std::error::Error>> {
        let seen = Arc::new(AtomicU32::new(0));
        let counter = || { let seen = seen.clone(); move |_| { seen.fetch_add(1, Ordering::SeqCst); } };
        {
            use everything_mcp::*;
            let everything = Client::new()?;
            println!("{}", everything.echo(EchoInput::new("hello")).await?.as_str().unwrap());
            println!("{}", everything.get_sum(GetSumInput::new(2.0, 5.0)).decode::<String>().await?);
            println!("humidity {}", everything.get_structured_content(GetStructuredContentInput::new(Location::Chicago)).await?.humidity);
            let slow = TriggerLongRunningOperationInput::new().duration(0.2).steps(2.0);
            everything.trigger_long_running_operation(slow).on_progress(counter()).await?;
            println!("progress {}", seen.swap(0, Ordering::SeqCst));
            println!("{}", everything.get_tiny_image(GetTinyImageInput::new()).await?[1]["type"].as_str().unwrap());
            let links = everything.get_resource_links(GetResourceLinksInput::new().count(2.0)).raw().await?;
            let contents = everything.mcp().read_resource(links.resource_links().nth(1).unwrap()).await?;
            println!("linked {}", contents[0].text.as_ref().unwrap().starts_with("Resource 2"));
        }
        {
            use remote_mcp::*;
            let remote = Client::new()?;
            println!("{}", remote.echo(EchoInput::new("over HTTP")).decode::<String>().await?);
            let slow = TriggerLongRunningOperationInput::new().duration(0.2).steps(2.0);
            remote.trigger_long_running_operation(slow).on_progress(counter()).await?;
            println!("remote progress {}", seen.load(Ordering::SeqCst));
        }
        {
            use files_mcp::*;
            let (files, path) = (Client::new()?, var("NOTE")?);
            files.write_file(WriteFileInput::new(&path, "first line\\nsecond line")).await?;
            println!("written: {}", files.read_text_file(ReadTextFileInput::new(&path).head(1.0)).await?.content);
            println!("{}", files.read_text_file(ReadTextFileInput::new(path + ".gone")).await.unwrap_err().kind());
        }
        {
            use memory_mcp::*;
            let memory = Client::new()?;
            let ada = Entity::new("Ada", "person", vec!["wrote programs".into()]);
            memory.create_entities(CreateEntitiesInput::new(vec![ada])).await?;
            for entity in memory.read_graph(ReadGraphInput::new()).await?.entities {
                println!("{}: {}", entity.name, entity.observations[0]);
            }
        }
        use library_mcp::*;
        let library = Client::new()?;
        let poetry = library.list_books(ListBooksInput::new().genre(Genre::Poetry)).items().map_ok(|book| book.id);
        let remote = branch_mcp::Client::new()?.list_books(branch_mcp::ListBooksInput::new()).items().map_ok(|book| book.id);
        let (poetry, remote): (HashSet<i64>, HashSet<i64>) = (poetry.try_collect().await?, remote.try_collect().await?);
        let total = library.count_books(CountBooksInput::new()).await?;
        println!("{total} books, {} of poetry, over HTTP {}", poetry.len(), remote.len());
        println!("{}", library.titles(TitlesInput::new()).await?.join(", "));
        let (found, missing) = (library.find_book(FindBookInput::new(3)).await?, library.find_book(FindBookInput::new(99)).await?);
        println!("{} {}", found.unwrap().title, missing.map_or("none".to_owned(), |book| book.title));
        println!("{}", library.describe(DescribeInput::new(Author::new("Anon").born(Maybe::Null))).await?);
        let crash = library.fine_and_crash(FineAndCrashInput::new(var("LEDGER")?)).await.unwrap_err();
        println!("{}, then {}", crash.kind(), library.count_books(CountBooksInput::new()).await?);
        Ok(())
    }`;
  await check('rust', (options) => runRust(sdk, SERVERS, program, options));
});
